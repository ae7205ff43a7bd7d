"""Values over seeds."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from evenhand.metrics.intervals import LEVEL


class SettingId(NamedTuple):
    """Whose value it is: a method with all of its parameters and one classifier, on one dataset."""

    dataset: str
    protected: str
    method: str
    params: str
    classifier: str


SETTING_ID = list(SettingId._fields)
COLUMNS = [*SETTING_ID, "setting", "seed", "split", "metric", "group", "feature", "value", "note"]
_WITH_INTERVAL = [*SETTING_ID, "setting", "split", "metric", "group"]
INTERVAL_COLUMNS = [*_WITH_INTERVAL, "low", "high"]
_VALUE = [*_WITH_INTERVAL, "feature"]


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
