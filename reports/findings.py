"""All that the analysis hands to a report."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import pandas as pd

from evenhand.metrics.criteria import Criterion
from evenhand.reports.context import DatasetInfo
from evenhand.reports.labels import merge_settings
from evenhand.reports.leaderboard import Leaderboard
from evenhand.reports.ranking import Ranking
from evenhand.reports.summary import SETTING_ID, SettingId, summarize


class Choice(NamedTuple):
    """The one setting that each seed chose for a method on a dataset. Each entry with a ``title`` has its own."""

    title: str
    by_seed: dict[int, SettingId]


@dataclass(frozen=True, kw_only=True)
class Findings:
    """A run's values and verdicts.

    Attributes
    ----------
    tidy, summary : DataFrame
        As in ``results.csv`` and ``summary.csv``.
    settings_by_method : list of Choice
        Where there are sweeps, the one setting that each seed chose for a method on a dataset.
    contenders : dict
        The parameters and the classifier of each setting's contender, which leave out what validation rows choose.
    uncounted : list
        Each dataset and criterion whose trade-off scores mean little, with the reason.
    anchors : dict
        Each dataset's best plain classifier on validation rows.
    """

    tidy: pd.DataFrame
    summary: pd.DataFrame
    leaderboards: list[Leaderboard]
    rankings: list[Ranking]
    settings_by_method: list[Choice]
    contenders: dict[SettingId, tuple[str, str]]
    uncounted: list[tuple[DatasetInfo, Criterion, str]]
    anchors: dict[tuple[str, str], str]

    @cached_property
    def summary_of_choices(self) -> pd.DataFrame:
        """The summary in which all that the seeds chose for a method counts as one setting."""
        rows = []
        for _, by_seed in self.settings_by_method:
            merged = merge_settings(list(by_seed.values()))
            for seed, setting in by_seed.items():
                rows.append((*setting, seed, merged.params, merged.classifier))
                if setting.classifier:  # Its training table's values are stored without the classifier.
                    rows.append((*setting._replace(classifier=""), seed, merged.params, ""))
        chosen = pd.DataFrame(rows, columns=[*SETTING_ID, "seed", "merged_params", "merged_classifier"])
        found = chosen.merge(self.tidy, on=[*SETTING_ID, "seed"])
        return summarize(found.assign(params=found["merged_params"], classifier=found["merged_classifier"]))
