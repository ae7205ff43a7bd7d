"""All that the analysis hands to a report."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import pandas as pd

from evenhand.metrics.criteria import Criterion
from evenhand.reports.context import Context, DatasetInfo
from evenhand.reports.labels import merge_settings
from evenhand.reports.leaderboard import Leaderboard
from evenhand.reports.ranking import Ranking
from evenhand.reports.summary import SETTING_ID, SettingId, summarize

_NAME = [*SETTING_ID, "score"]


class Choice(NamedTuple):
    """The one setting that each seed chose for a method on a dataset. Each entry with a ``title`` has its own."""

    title: str
    by_seed: dict[int, SettingId]


class Score(NamedTuple):
    """Under which name and metric the results have the trade-off score of a method, or of its entry with a title."""

    name: SettingId
    metric: str
    title: str


@dataclass(frozen=True, kw_only=True)
class Findings:
    """A run's values and verdicts.

    Attributes
    ----------
    tidy, summary : DataFrame
        As in ``results.csv`` and ``summary.csv``.
    times : DataFrame
        Rows like those of ``tidy`` for the times that the study names.
    settings_by_method : list of Choice
        Where there are sweeps, the one setting that each seed chose for a method on a dataset.
    contenders : dict
        By setting and entry's title, the parameters and the classifier of its contender. They leave out what
        validation rows choose.
    scores : list of Score
    uncounted : list
        Each dataset and criterion whose trade-off scores mean little, with the reason.
    anchors : dict
        Each dataset's best plain classifier on validation rows.
    """

    context: Context
    tidy: pd.DataFrame
    times: pd.DataFrame
    summary: pd.DataFrame
    leaderboards: list[Leaderboard]
    rankings: list[Ranking]
    settings_by_method: list[Choice]
    contenders: dict[tuple[SettingId, str], tuple[str, str]]
    scores: list[Score]
    uncounted: list[tuple[DatasetInfo, Criterion, str]]
    anchors: dict[tuple[str, str], str]

    @cached_property
    def titled_summary(self) -> pd.DataFrame:
        """The summary with the times, and a column ``title``. A setting that two entries share is there for each."""
        summary = self.summary if self.times.empty else pd.concat([self.summary, summarize(self.times)])
        if not self.context.entries:
            return summary.assign(title="").reset_index(drop=True)
        # A training table's values are stored without the classifier.
        owners = dict.fromkeys(
            (*one, "", title)
            for setting, title in self.contenders
            for one in (setting, setting._replace(classifier=""))
        )
        owners |= dict.fromkeys((*score.name, score.metric, score.title) for score in self.scores)
        titles = pd.DataFrame(list(owners), columns=[*_NAME, "title"])
        return self._with_score_column(summary).merge(titles, how="left", on=_NAME).fillna({"title": ""})

    @cached_property
    def summary_of_choices(self) -> pd.DataFrame:
        """The titled summary in which all that the seeds chose for a method counts as one setting."""
        scores: dict[tuple[SettingId, str], list[Score]] = {}
        for score in self.scores:
            scores.setdefault((score.name._replace(params=""), score.title), []).append(score)
        rows = []
        for title, by_seed in self.settings_by_method:
            merged = merge_settings(list(by_seed.values()), self.context)
            for seed, setting in by_seed.items():
                _, untuned = self.contenders[setting, title]
                own_scores = scores.get((setting._replace(params="", classifier=untuned), title), [])
                names = [(*setting, ""), *((*score.name, score.metric) for score in own_scores)]
                rows += [(*name, seed, title, merged.params, merged.classifier) for name in names]
                if setting.classifier:
                    rows.append((*setting._replace(classifier=""), "", seed, title, merged.params, ""))
        chosen = pd.DataFrame(rows, columns=[*_NAME, "seed", "title", "merged_params", "merged_classifier"])
        values = self.tidy if self.times.empty else pd.concat([self.tidy, self.times])
        found = chosen.merge(self._with_score_column(values), on=[*_NAME, "seed"])
        merged_names = found.assign(params=found["merged_params"], classifier=found["merged_classifier"])
        return summarize(merged_names, apart=["title"])

    def test_values(self, dataset: DatasetInfo) -> pd.DataFrame:
        """Return a task's part of the titled summary, for real test rows and training tables."""
        return self._test_values.get((dataset.name, dataset.protected), self.titled_summary.iloc[:0])

    def tidy_of(self, dataset: DatasetInfo) -> pd.DataFrame:
        """Return a task's rows of ``tidy``."""
        return self.tidy[(self.tidy["dataset"] == dataset.name) & (self.tidy["protected"] == dataset.protected)]

    @cached_property
    def _test_values(self) -> dict[object, pd.DataFrame]:
        summary = self.titled_summary
        shown = summary[summary["split"].isin(["test", ""]) & (summary["setting"] != "syn-to-syn")]
        return dict(iter(shown.groupby(["dataset", "protected"], sort=False)))

    def _with_score_column(self, values: pd.DataFrame) -> pd.DataFrame:
        """A score can have the name of a setting and belong to another entry, so ``score`` tells the two apart."""
        is_score = values["metric"].isin({score.metric for score in self.scores})
        return values.assign(score=values["metric"].where(is_score, ""))
