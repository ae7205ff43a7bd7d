"""A study's results as tables of counts: small enough to ship, and enough to score and rank every method.

The file is a compressed NumPy archive without pickles. Its array ``about`` is JSON, and the others belong to the
n-th task:

- ``n/counts``, of shape (settings, seeds, 2, groups, 2, 2), counts the validation rows and then the test rows by
  group, label and decision. It is 0 throughout where a setting has no result. For a numeric label, one axis of
  values takes the place of the last three: see ``metrics/summaries.py``.
- ``n/useless``, of shape (settings, seeds), is a method's own verdict that its rule is near-constant.
- ``n/seconds``, of the same shape, is the time to fit. The files of release 0.2 lack it.
- ``n/commits`` has the commit that made each setting's counts, and last that of the frontiers.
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
from evenhand.reports.run_info import DatasetInfo, RunInfo

ARENA = "arena"
ARENAS = (ARENA, "arena-numeric")
"""The studies whose results ship."""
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

    ``commit`` made most rows, in the context's environment. ``other_commits`` has the environment of each other.
    ``uncounted`` has, for each task, why it does not count for a criterion. That takes rows to decide.
    """

    commit: str
    context: RunInfo
    other_commits: dict[str, dict[str, str]] = {}
    seeds: list[int]
    settings: list[CountedSetting]
    uncounted: list[dict[str, str]]

    @property
    def environments(self) -> dict[str, dict[str, str]]:
        """The hardware and the versions, by commit."""
        return {self.commit: self.context.environment, **self.other_commits}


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
    def commits(self) -> str:
        """Which commit made which rows, as in ``commit 13494ec (hsic, laftr: commit 1a2b3c4)``."""
        others = "; ".join(f"{self._made_by(commit)}: commit {commit}" for commit in self.about.other_commits)
        return f"commit {self.about.commit} ({others})" if others else f"commit {self.about.commit}"

    @property
    def file_name(self) -> str:
        """Where a result folder keeps its copy, so that it shows the same when a later release ships other results."""
        return f"store/arena-{hashlib.sha256(self.content).hexdigest()[:16]}.npz"

    def position(self, dataset: DatasetInfo) -> int:
        """Return the number of a task."""
        tasks = [(data.name, data.protected) for data in self.about.context.datasets]
        return tasks.index((dataset.name, dataset.protected))

    def has_task(self, run: RunInfo, dataset: DatasetInfo) -> bool:
        """Return whether there are results for a run's task: for its very rows and splits, objective and criteria."""
        ours = self.about.context
        tasks = [(data.name, data.protected, data.sha256, data.splits_hash) for data in ours.datasets]
        is_judged_alike = (ours.objective, ours.criteria) == (run.objective, run.criteria)
        return is_judged_alike and (dataset.name, dataset.protected, dataset.sha256, dataset.splits_hash) in tasks

    def task_arrays(self, position: int) -> dict[str, np.ndarray]:
        """Return the arrays of a task, without its number in their names."""
        settings, seeds = len(self.about.settings), len(self.about.seeds)
        lacking = {"commits": np.full(settings + 1, self.about.commit), "seconds": np.full((settings, seeds), np.nan)}
        return lacking | self._under(f"{position}/")

    def frontier(self, dataset: DatasetInfo, seed: int) -> Record:
        """Return the record of a task's frontiers."""
        return Record(self._under(f"{self.position(dataset)}/{seed}/"))

    def _under(self, start: str) -> dict[str, np.ndarray]:
        return {name.removeprefix(start): one for name, one in self.arrays.items() if name.startswith(start)}

    def _made_by(self, commit: str) -> str:
        """Name the methods and the tasks that are wholly a commit's, and say if it made any other rows."""
        tasks = np.array([data.label for data in self.about.context.datasets])
        methods = np.array([*(setting.method for setting in self.about.settings), "frontier"])
        is_own = np.array([self.task_arrays(position)["commits"] == commit for position in range(len(tasks))])
        whole_methods = [name for name in dict.fromkeys(methods) if is_own[:, methods == name].all()]
        is_whole_task = is_own.all(axis=1)
        has_more = is_own[~is_whole_task][:, ~np.isin(methods, whole_methods)].any()
        return ", ".join([*whole_methods, *tasks[is_whole_task], *(["some settings"] if has_more else [])])


def shipped_arena(name: str = ARENA) -> CountTables:
    """Return the results of one of the ``ARENAS`` that came with this release."""
    return CountTables.read(ARENA_FILE if name == ARENA else ARENA_FILE.with_stem(name))
