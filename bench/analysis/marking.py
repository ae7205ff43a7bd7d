"""What a reader must know beside each value: its noise floor, its flags, whether it won, and what a paper found."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from evenhand.bench.analysis.winner import at_tightest_budget
from evenhand.metrics.catalog import NEAR_CONSTANT
from evenhand.metrics.registry import noise_floor_id
from evenhand.reports.context import Context
from evenhand.reports.findings import Leaderboard, LeaderboardRow
from evenhand.reports.labels import classifiers_in, merge_settings
from evenhand.reports.run_info import SETTING_ID, PublishedValue, parameters

RARE = 0.2
"""A label with a smaller share of the rows is rare."""
LITTLE = 0.1
"""Putting right a smaller share of the constant rule's errors leaves nothing to compare."""
_ENTRY_SETTING = ["title", *SETTING_ID]
_WHOSE = [*_ENTRY_SETTING, "setting"]
_AS_PUBLISHED = ["dataset", "method", "classifier", "setting", "metric", "feature"]


def marked_values(summary: pd.DataFrame, context: Context, leaderboards: Sequence[Leaderboard] = ()) -> pd.DataFrame:
    """Return a summary with titles as ``Findings.every_setting`` describes it. The first criterion names winners."""
    values = summary[summary["split"].isin(["test", ""])].reset_index(drop=True)
    leaderboards = [one for one in leaderboards if one.criterion == context.ranked_criteria[0]]
    won = {}
    for dataset in context.datasets:
        leaderboard = at_tightest_budget(one for one in leaderboards if one.dataset == dataset)
        if leaderboard and leaderboard.best:
            won[_entry_setting(leaderboard.best, context)] = leaderboard.title
    lowering = {_entry_setting(row, context) for one in leaderboards for row in one.rows if row.levels_down}
    settings = _rows_as_tuples(values, _ENTRY_SETTING)
    on_real_rows = values["setting"].str.endswith("-to-real")
    return values.assign(
        floor=_noise_floors(values, context),
        published=_published(values, context) if context.published else np.nan,
        difference=lambda marked: marked["mean"] - marked["published"],
        near_constant=_is_near_constant(values),
        uses_group=_uses_group(values, context),
        best=np.where(on_real_rows, [won.get(setting, "") for setting in settings], ""),
        levels_down=on_real_rows & np.array([setting in lowering for setting in settings], dtype=bool),
    )


def rare_label(leaderboard: Leaderboard, context: Context) -> float | None:
    """Return the share of favorable labels, if one label is so rare that accurate rules hardly beat a constant."""
    groups = [group for group in leaderboard.dataset.groups.values() if group.base_rate is not None]
    rows = [row for row in leaderboard.rows if row.classifier or not context.methods[row.method].control]
    if context.objective.id != "accuracy" or not groups or not rows:
        return None
    favorable = float(np.average([group.base_rate or 0 for group in groups], weights=[group.rows for group in groups]))
    rarer = min(favorable, 1 - favorable)
    leads_little = not any(row.over_constant.value > LITTLE * rarer for row in rows)
    most_collapse = 2 * sum(row.near_constant for row in rows) > len(rows)
    return favorable if rarer < RARE and (leads_little or most_collapse) else None


def _noise_floors(values: pd.DataFrame, context: Context) -> pd.Series:
    gaps = {noise_floor_id(metric): metric.id for metric in context.registry.declared if metric.gap}
    floors = values[values["metric"].isin(gaps)]
    floors = floors[_WHOSE].assign(metric=floors["metric"].map(gaps).astype("str"), floor=floors["mean"])
    return values[[*_WHOSE, "metric"]].merge(floors, how="left", on=[*_WHOSE, "metric"])["floor"]


def _published(values: pd.DataFrame, context: Context) -> list[float]:
    candidates: dict[tuple[str, ...], list[PublishedValue]] = {}
    for theirs in sorted(context.published, key=lambda theirs: -len(theirs.params)):  # The closest match first.
        candidates.setdefault(tuple(getattr(theirs, name) for name in _AS_PUBLISHED), []).append(theirs)
    found = []
    for *key, protected, params, group in _rows_as_tuples(values, [*_AS_PUBLISHED, "protected", "params", "group"]):
        matches = [
            theirs.value
            for theirs in candidates.get(tuple(key), [])
            if theirs.params.items() <= parameters(params).items() and theirs.protected in ("", protected) and not group
        ]
        found.append(matches[0] if matches else np.nan)
    return found


def _is_near_constant(values: pd.DataFrame) -> np.ndarray:
    """A method's own verdict has the setting ``data``. A generator's holds for each classifier that it teaches."""
    flagged = set(_rows_as_tuples(values[(values["metric"] == NEAR_CONSTANT.id) & (values["mean"] > 0)], _WHOSE))
    flags = [
        not flagged.isdisjoint([(*whose, classifier, setting), (*whose, classifier, "data"), (*whose, "", "data")])
        for *whose, classifier, setting in _rows_as_tuples(values, _WHOSE)
    ]
    return np.array(flags, dtype=bool)


def _uses_group(values: pd.DataFrame, context: Context) -> np.ndarray:
    """Where seeds chose different classifiers, it is enough that one of them does."""
    keys = _rows_as_tuples(values, ["dataset", "protected", "method", "classifier"])
    uses: dict[tuple[str, ...], bool] = {
        (name, protected, method, merged): any(
            context.uses_group(method, classifier, [context.dataset(name, protected)])
            for classifier in classifiers_in(merged, context)
        )
        for name, protected, method, merged in set(keys)
    }
    return np.array([uses[key] for key in keys], dtype=bool)


def _entry_setting(row: LeaderboardRow, context: Context) -> tuple[str, ...]:
    return row.title, *merge_settings(row.chosen, context)


def _rows_as_tuples(values: pd.DataFrame, columns: Sequence[str]) -> list[tuple[str, ...]]:
    return list(zip(*(values[name].tolist() for name in columns), strict=True))
