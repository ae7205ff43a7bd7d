"""A study's results as tables of counts: small enough to ship, and enough to score and rank every method.

The file is a compressed NumPy archive without pickles. Its array ``about`` is JSON, and the others belong to the
n-th task:

- ``n/counts``, of shape (settings, seeds, 2, groups, 2, 2), counts the validation rows and then the test rows by
  group, label and decision. It is 0 throughout where a setting has no result.
- ``n/useless``, of shape (settings, seeds), is a method's own verdict that its rule is near-constant.
- ``n/SEED/frontier/…`` are the arrays of a frontier's record.
"""

import hashlib
import io
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from pydantic import BaseModel

from evenhand.bench.store.archives import UNREADABLE
from evenhand.bench.store.manifest import ContenderId
from evenhand.bench.store.record import Record
from evenhand.datasets import InputError
from evenhand.reports.context import Context, DatasetInfo

ARENA = "arena"
ARENA_FILE = Path(__file__).parent / "files" / "arena.npz"
SPLITS = ("validation", "test")


class CountedSetting(BaseModel):
    """A setting with one classifier. Every task has the same ones."""

    method: str
    params: str
    classifier: str
    contenders: list[ContenderId]


class About(BaseModel):
    """What made the counts.

    ``uncounted`` has, for each task, why it does not count for a criterion. That takes rows to decide.
    ``seconds`` is each method's time on all tasks and seeds.
    """

    commit: str
    context: Context
    seeds: list[int]
    settings: list[CountedSetting]
    uncounted: list[dict[str, str]]
    seconds: dict[str, float]


@dataclass(frozen=True, eq=False)
class CountTables:
    """The contents of one file. ``content`` is the file itself."""

    about: About
    arrays: dict[str, np.ndarray]
    content: bytes

    @classmethod
    def of(cls, about: About, arrays: dict[str, np.ndarray]) -> Self:
        file = io.BytesIO()
        described = np.frombuffer(about.model_dump_json().encode(), np.uint8)
        np.savez_compressed(file, allow_pickle=False, about=described, **arrays)
        return cls(about, arrays, file.getvalue())

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            content = path.read_bytes()
            arrays = dict(np.load(io.BytesIO(content)))
            return cls(About.model_validate_json(arrays.pop("about").tobytes()), arrays, content)
        except UNREADABLE:
            raise InputError(
                f"{path}, which holds the arena's results, is damaged or missing. Nothing was changed. Run the "
                "command that made the folder again: it trains nothing anew."
            ) from None

    @property
    def file_name(self) -> str:
        """Where a result folder keeps its copy, so that it shows the same when a later release ships other results."""
        return f"store/arena-{hashlib.sha256(self.content).hexdigest()[:16]}.npz"

    def position(self, dataset: DatasetInfo) -> int:
        """Return the number of a task."""
        tasks = [(data.name, data.protected) for data in self.about.context.datasets]
        return tasks.index((dataset.name, dataset.protected))

    def frontier(self, dataset: DatasetInfo, seed: int) -> Record:
        """Return the record of a task's frontiers."""
        start = f"{self.position(dataset)}/{seed}/"
        return Record({name.removeprefix(start): one for name, one in self.arrays.items() if name.startswith(start)})


def shipped_arena() -> CountTables:
    """Return the arena's results that came with this release."""
    return CountTables.read(ARENA_FILE)
