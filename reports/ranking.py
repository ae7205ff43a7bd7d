"""A ranking across datasets, before it becomes tables, a figure or sentences."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from evenhand.metrics.criteria import Criterion
from evenhand.metrics.intervals import LEVEL
from evenhand.metrics.intervals.spread import Estimate
from evenhand.reports.run_info import DatasetInfo

FEWEST_DATASETS = 5
"""Fewer say too little about the spread between datasets to rule any method out."""


@dataclass(frozen=True, eq=False, kw_only=True)
class RankingRow:
    """A method, or its entry with a ``title``, with one classifier.

    ``by_task`` has NaN where it has no result, which counts as 0.
    """

    method: str
    classifier: str
    title: str = ""
    by_task: list[float]
    score: Estimate
    mean_rank: float
    could_be_best: bool

    @property
    def tasks(self) -> int:
        """On how many of the tasks that count it ran."""
        return int(np.count_nonzero(~np.isnan(self.by_task)))


class Wins(NamedTuple):
    """On how many datasets the row with the higher mean score is above the other, and below it."""

    ahead: RankingRow
    behind: RankingRow
    wins: int
    losses: int
    p_value: float
    p_holm: float

    @property
    def significant(self) -> bool:
        return self.p_holm < 1 - LEVEL


class RankedMethods(NamedTuple):
    """Rows by falling score, ranked among themselves. ``suffix`` and ``which`` are for names and captions."""

    rows: list[RankingRow]
    wins: list[Wins]
    suffix: str = ""
    which: str = "all methods"


@dataclass(frozen=True, kw_only=True)
class Ranking:
    """One criterion's ranking on the ``datasets`` that count. Those ``left_out`` come with the reason."""

    criterion: Criterion
    datasets: list[DatasetInfo]
    left_out: list[tuple[DatasetInfo, str]]
    everyone: RankedMethods
    without_group: RankedMethods

    @property
    def subsets(self) -> list[RankedMethods]:
        """All methods, and those without the group if that is another set."""
        if not self.datasets or not self.everyone.rows:
            return []
        differs = 0 < len(self.without_group.rows) < len(self.everyone.rows)
        return [self.everyone, self.without_group] if differs else [self.everyone]

    @property
    def independent_datasets(self) -> int:
        return len({dataset.id for dataset in self.datasets})

    @property
    def omissions(self) -> list[str]:
        """A sentence for each reason that tasks do not count."""
        by_reason: dict[str, list[str]] = {}
        for dataset, reason in self.left_out:
            by_reason.setdefault(reason, []).append(dataset.label)
        return [f"Not counted: {'; '.join(labels)}, because {reason}." for reason, labels in by_reason.items()]
