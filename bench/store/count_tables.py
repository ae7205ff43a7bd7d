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
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from pydantic import BaseModel

from evenhand.bench.store.archives import UNREADABLE
from evenhand.bench.store.manifest import ContenderId
from evenhand.bench.store.record import Record
from evenhand.datasets import InputError
from evenhand.reports.run_info import DatasetInfo, RunInfo

ARENA = "arena"
ARENA_FILE = Path(__file__).parent / "files" / "arena.npz"
SPLITS = ("validation", "test")


class CountedSetting(BaseModel):
    """A setting with one classifier. Every task has the same ones."""

    method: str
    params: str
    classifier: str
    contenders: list[ContenderId]


class Rebuild(BaseModel):
    """The commit, and the hardware and versions, that made one method's rows."""

    commit: str
    environment: dict[str, str]


class About(BaseModel):
    """What made the counts.

    ``commit`` and the context's environment made all rows but those of the methods that were ``rebuilt`` since.
    ``uncounted`` has, for each task, why it does not count for a criterion. That takes rows to decide.
    ``seconds`` is each method's time on all tasks and seeds.
    """

    commit: str
    context: RunInfo
    seeds: list[int]
    settings: list[CountedSetting]
    uncounted: list[dict[str, str]]
    seconds: dict[str, float]
    rebuilt: dict[str, Rebuild] = {}

    @property
    def commits(self) -> str:
        """Which commit made which rows, as in ``commit 13494ec (hsic, laftr: commit 1a2b3c4)``."""
        methods: dict[str, list[str]] = {}
        for method, rebuild in self.rebuilt.items():
            methods.setdefault(rebuild.commit, []).append(method)
        later = "; ".join(f"{', '.join(names)}: commit {commit}" for commit, names in methods.items())
        return f"commit {self.commit} ({later})" if later else f"commit {self.commit}"

    def updated(self, new: "About", settings: list[CountedSetting]) -> Self:
        """Return the description of ``settings``, of which a later run made some methods'."""
        old_tasks, new_tasks = (
            [(data.name, data.protected, data.sha256, data.splits_hash) for data in one.context.datasets]
            for one in (self, new)
        )
        if (old_tasks, self.context.criteria) != (new_tasks, new.context.criteria):
            raise InputError("The tasks, splits or criteria are no longer the shipped ones. Rebuild the whole arena.")
        parts = {name: getattr(self.context, name) | getattr(new.context, name) for name in ("methods", "classifiers")}
        rebuild = Rebuild(commit=new.commit, environment=new.context.environment)
        has_plain = any(method.is_plain for method in new.context.methods.values())
        changes = {
            "context": self.context.model_copy(update=parts),
            "settings": settings,
            "uncounted": new.uncounted if has_plain else self.uncounted,  # The plain classifier alone decides that.
            "seconds": self.seconds | new.seconds,
            "rebuilt": self.rebuilt | dict.fromkeys(new.context.methods, rebuild),
        }
        return self.model_copy(update=changes)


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

    def updated(self, new: "CountTables", methods: Sequence[str]) -> Self:
        """Return the rows of ``methods`` in that order: from a later run if it has the method, and else from here."""
        both = [*self.about.settings, *new.about.settings]
        first_new = len(self.about.settings)
        rows = [
            row
            for method in dict.fromkeys(methods)
            for row, setting in enumerate(both)
            if setting.method == method and (row >= first_new or method not in new.about.context.methods)
        ]
        about = self.about.updated(new.about, [both[row] for row in rows])
        by_setting = [name for name in self.arrays if name.endswith(("/counts", "/useless"))]
        joined = {name: np.concatenate([self.arrays[name], new.arrays[name]])[rows] for name in by_setting}
        return self.of(about, self.arrays | joined)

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
