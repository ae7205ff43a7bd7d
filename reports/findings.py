"""All that the analysis hands to a report."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from evenhand.metrics.criteria import Criterion
from evenhand.reports.context import Context
from evenhand.reports.leaderboard import Leaderboard
from evenhand.reports.ranking import Ranking
from evenhand.reports.run_info import DatasetInfo, SettingId


@dataclass(frozen=True, kw_only=True)
class Findings:
    """A run's values and verdicts.

    Attributes
    ----------
    tidy : DataFrame
        As in ``results.csv``.
    every_setting : DataFrame
        As in ``summary.csv``, with the times, and a column ``title``. A setting that two entries share is there twice.
    chosen_settings : DataFrame or None
        Where there are sweeps, the same with each method once. All that its seeds chose counts as one setting.
    contenders : dict
        By setting and entry's title, the parameters and the classifier of its contender. They leave out what
        validation rows choose.
    uncounted : list
        Each dataset and criterion whose trade-off scores mean little, with the reason.
    anchors : dict
        Each dataset's best plain classifier on validation rows.
    """

    context: Context
    tidy: pd.DataFrame
    every_setting: pd.DataFrame
    chosen_settings: pd.DataFrame | None
    leaderboards: list[Leaderboard]
    rankings: list[Ranking]
    contenders: dict[tuple[SettingId, str], tuple[str, str]]
    uncounted: list[tuple[DatasetInfo, Criterion, str]]
    anchors: dict[tuple[str, str], str]

    def test_values(self, dataset: DatasetInfo) -> pd.DataFrame:
        """Return a task's part of ``every_setting``, for real test rows and training tables."""
        return self._test_values.get((dataset.name, dataset.protected), self.every_setting.iloc[:0])

    def tidy_of(self, dataset: DatasetInfo) -> pd.DataFrame:
        """Return a task's rows of ``tidy``."""
        return self.tidy[(self.tidy["dataset"] == dataset.name) & (self.tidy["protected"] == dataset.protected)]

    @cached_property
    def _test_values(self) -> dict[object, pd.DataFrame]:
        summary = self.every_setting
        shown = summary[summary["split"].isin(["test", ""]) & (summary["setting"] != "syn-to-syn")]
        return dict(iter(shown.groupby(["dataset", "protected"], sort=False)))
