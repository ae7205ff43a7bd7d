"""Values over seeds."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from evenhand.metrics.intervals import LEVEL
from evenhand.reports.context import Context
from evenhand.reports.labels import merge_settings
from evenhand.reports.run_info import SETTING_ID, SettingId

COLUMNS = [*SETTING_ID, "setting", "seed", "split", "metric", "group", "feature", "value", "note"]
_WITH_INTERVAL = [*SETTING_ID, "setting", "split", "metric", "group"]
INTERVAL_COLUMNS = [*_WITH_INTERVAL, "low", "high"]
_VALUE = [*_WITH_INTERVAL, "feature"]
_NAME = [*SETTING_ID, "score"]


def summarize(tidy: pd.DataFrame, intervals: pd.DataFrame | None = None, *, apart: Sequence[str] = ()) -> pd.DataFrame:
    """Return each value's mean, standard deviation and 95% interval over seeds.

    A value that any seed lacks has no mean: the seeds that are left would be a biased sample. ``intervals`` has those
    that come from rows. Any other value is taken to be as uncertain as one seed's, since seeds share their rows.
    ``apart`` names further columns that tell values apart.
    """
    noted = tidy.assign(note=tidy["note"].mask(tidy["note"] == ""))
    summary = noted.groupby([*_VALUE, *apart], sort=False, as_index=False).agg(
        mean=("value", "mean"), sd=("value", "std"), seeds=("value", "count"), note=("note", "first")
    )
    seeds = tidy["seed"].nunique()
    partly = summary["seeds"].between(1, seeds - 1)
    lacking = (seeds - summary["seeds"]).astype("str")
    reason = summary["note"].astype("str").fillna("no result")
    summary["note"] = reason.where(summary["note"].notna(), "").mask(
        partly, "in " + lacking + f" of {seeds} seeds, " + reason
    )
    summary.loc[partly, ["mean", "sd"]] = np.nan

    margin = stdtrit(seeds - 1, (1 + LEVEL) / 2) * summary["sd"]
    ends = pd.DataFrame({"low": summary["mean"] - margin, "high": summary["mean"] + margin})
    if intervals is not None and len(intervals):
        from_rows = summary[_WITH_INTERVAL].merge(intervals, how="left", on=_WITH_INTERVAL, validate="m:1")
        ends = from_rows[["low", "high"]].fillna(ends)
    summary[["low", "high"]] = ends.where(summary["mean"].notna(), axis="index")
    return summary[[*_VALUE, "mean", "sd", "low", "high", "seeds", "note", *apart]]


class ScoreId(NamedTuple):
    """Under which name and metric the results have the trade-off score of a method, or of its entry with a title."""

    name: SettingId
    metric: str
    title: str


Contenders = Mapping[tuple[SettingId, str], tuple[str, str]]
"""As in ``Findings``."""


def with_titles(summary: pd.DataFrame, contenders: Contenders, scores: Sequence[ScoreId]) -> pd.DataFrame:
    """Return a summary with a column ``title``. A setting that two entries share is there for each."""
    if not any(title for _, title in contenders):
        return summary.assign(title="").reset_index(drop=True)
    # A training table's values are stored without the classifier.
    owners = dict.fromkeys(
        (*one, "", title) for setting, title in contenders for one in (setting, setting._replace(classifier=""))
    )
    owners |= dict.fromkeys((*score.name, score.metric, score.title) for score in scores)
    titles = pd.DataFrame(list(owners), columns=[*_NAME, "title"])
    return _with_score_column(summary, scores).merge(titles, how="left", on=_NAME).fillna({"title": ""})


def summarize_choices(
    tidy: pd.DataFrame,
    choices: Sequence[tuple[str, Mapping[int, SettingId]]],
    contenders: Contenders,
    scores: Sequence[ScoreId],
    context: Context,
) -> pd.DataFrame:
    """Return a summary with titles, in which all that the seeds chose for a method counts as one setting."""
    by_contender: dict[tuple[SettingId, str], list[ScoreId]] = {}
    for score in scores:
        by_contender.setdefault((score.name._replace(params=""), score.title), []).append(score)
    rows = []
    for title, by_seed in choices:
        merged = merge_settings(list(by_seed.values()), context)
        for seed, setting in by_seed.items():
            _, untuned = contenders[setting, title]
            own_scores = by_contender.get((setting._replace(params="", classifier=untuned), title), [])
            names = [(*setting, ""), *((*score.name, score.metric) for score in own_scores)]
            rows += [(*name, seed, title, merged.params, merged.classifier, False) for name in names]
            if setting.classifier:
                rows.append((*setting._replace(classifier=""), "", seed, title, merged.params, "", True))
    chosen = pd.DataFrame(rows, columns=[*_NAME, "seed", "title", "merged_params", "merged_classifier", "of_table"])
    found = chosen.merge(_with_score_column(tidy, scores), on=[*_NAME, "seed"])
    # A training table has no classifier, and nor have the same method's decisions with its own model.
    found = found[~found["of_table"] | ~found["setting"].str.contains("-to-")]
    merged_names = found.assign(params=found["merged_params"], classifier=found["merged_classifier"])
    return summarize(merged_names, apart=["title"])


def _with_score_column(values: pd.DataFrame, scores: Sequence[ScoreId]) -> pd.DataFrame:
    """A score can have the name of a setting and belong to another entry, so ``score`` tells the two apart."""
    is_score = values["metric"].isin({score.metric for score in scores})
    return values.assign(score=values["metric"].where(is_score, ""))
