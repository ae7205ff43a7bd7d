"""Figures over seeds."""

from collections.abc import Callable
from operator import attrgetter
from typing import NamedTuple

import numpy as np
import pandas as pd

from evenhand.metrics import METRICS, Counts
from evenhand.metrics.base_rates import base_rate_shifts
from evenhand.metrics.seeds import margin
from evenhand.reports.context import Context


class Entrant(NamedTuple):
    """Whose figure it is."""

    dataset: str
    protected: str
    method: str
    params: str
    classifier: str


ENTRANT = list(Entrant._fields)
COLUMNS = [*ENTRANT, "setting", "seed", "split", "metric", "group", "feature", "value", "note"]
_FIGURE = [name for name in COLUMNS if name not in ("seed", "value", "note")]


_FORMULAS: dict[str, Callable[[Counts], np.ndarray]] = {
    "selection_rate": attrgetter("selection_rate"),
    **{metric.id: metric.formula for metric in METRICS.values() if metric.formula and not metric.of_table},
}


def summarize(tidy: pd.DataFrame, context: Context) -> pd.DataFrame:
    """Return each figure's mean, standard deviation and 95% interval over seeds.

    A figure that any seed lacks has no mean: the seeds that are left would be a biased sample.
    """
    noted = tidy.assign(note=tidy["note"].mask(tidy["note"] == ""))
    summary = noted.groupby(_FIGURE, sort=False, as_index=False).agg(
        mean=("value", "mean"), sd=("value", "std"), seeds=("value", "count"), note=("note", "first")
    )
    seeds = tidy["seed"].nunique()
    partly = summary["seeds"].between(1, seeds - 1)
    lacking = (seeds - summary["seeds"]).astype("str")
    reason = summary["note"].fillna("no result")
    summary["note"] = summary["note"].mask(partly, "in " + lacking + f" of {seeds} seeds, " + reason).fillna("")
    summary.loc[partly, ["mean", "sd"]] = np.nan
    unseen = _from_base_rates(summary, context) if context.test_share else 0
    half_width = margin(summary["sd"].to_numpy(), np.asarray(seeds), context.test_to_train, unseen)
    summary["low"], summary["high"] = summary["mean"] - half_width, summary["mean"] + half_width
    return summary[[*_FIGURE, "mean", "sd", "low", "high", "seeds", "note"]]


def _from_base_rates(summary: pd.DataFrame, context: Context) -> np.ndarray:
    """Return the variance that the table's base rates add to each figure about decisions on real rows."""
    whose = [*ENTRANT, "setting", "split"]
    known = summary[summary["metric"].isin(["fpr", "tpr"]) & summary["setting"].str.endswith("-to-real")]
    variances: dict[tuple[str, ...], float] = {}
    for (name, protected), rows in known.groupby(["dataset", "protected"]):
        table = context.dataset(name, protected).counts
        wide = rows.pivot(index=whose, columns=["group", "metric"], values="mean")
        rates = wide[[(group, rate) for group in table.names for rate in ("fpr", "tpr")]].to_numpy()
        rates = rates.reshape(len(wide), -1, 2)
        for metric, formula in _FORMULAS.items():
            groups = table.names if metric == "selection_rate" else [""]
            found = np.square(base_rate_shifts(formula, table, rates)).sum(axis=0).ravel()
            variances.update(zip(((*key, metric, group) for key in wide.index for group in groups), found, strict=True))
    return np.array([variances.get(tuple(key), 0) for key in summary[[*whose, "metric", "group"]].to_numpy()])
