"""The values that a table shows, with what its notes and marks need to know about each."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from evenhand.metrics.catalog import NEAR_CONSTANT
from evenhand.metrics.registry import noise_floor_id
from evenhand.reports.context import Context
from evenhand.reports.formats.markup import as_typed
from evenhand.reports.labels import merge_classifiers, merge_settings, task_stem, uses_group
from evenhand.reports.leaderboard import Leaderboard, LeaderboardRow
from evenhand.reports.run_info import SETTING_ID
from evenhand.reports.tables.spec import TableSpec

_ENTRY_SETTING = ["title", *SETTING_ID]
_WHOSE = [*_ENTRY_SETTING, "setting"]
_WITHOUT_CLASSIFIER = [name for name in _ENTRY_SETTING if name != "classifier"]


def table_values(summary: pd.DataFrame, context: Context, leaderboards: Sequence[Leaderboard] = ()) -> pd.DataFrame:
    """Return the values of test rows and training tables from a titled summary, with further columns.

    ``floor`` is the noise floor, ``uses_group``, ``near_constant`` and ``levels_down`` are flags, and ``best`` says why
    it is bold. ``untuned`` is the classifier as the study names it.
    """
    shown = [name for name, method in context.methods.items() if method.kind != "reference"]
    values = summary[summary["split"].isin(["test", ""]) & summary["method"].isin(shown)].reset_index(drop=True)
    of_first_criterion = [one for one in leaderboards if one.criterion == context.ranked_criteria[0]]
    bold, lowering = _bold_settings(of_first_criterion, context), _lowering_settings(of_first_criterion, context)
    settings = _rows_as_tuples(values, _ENTRY_SETTING)
    pairs = _rows_as_tuples(values, ["method", "classifier"])
    use_the_group = {(method, name) for method, name in set(pairs) if uses_group(method, name, context)}
    untuned = {name: known.untuned for name, known in context.classifiers.items()}
    on_real_rows = values["setting"].str.endswith("-to-real")
    return values.assign(
        floor=_noise_floors(values, context),
        near_constant=_is_near_constant(values),
        source="",
        untuned=[untuned.get(classifier, classifier) for _, classifier in pairs],
        uses_group=np.array([pair in use_the_group for pair in pairs], dtype=bool),
        best=np.where(on_real_rows, [bold.get(setting, "") for setting in settings], ""),
        levels_down=on_real_rows & np.array([setting in lowering for setting in settings], dtype=bool),
    )


def select_values(spec: TableSpec, values: pd.DataFrame, context: Context) -> pd.DataFrame:
    """Return the values that a declaration asks for, in the order of its metrics and of its methods."""
    values = values[values["metric"].isin(spec.metrics) & values["setting"].isin(["data", *spec.settings])]
    if spec.datasets is not None:
        names = [data.name for data in context.datasets if {data.name, data.id} & set(spec.datasets)]
        values = values[values["dataset"].isin(names)]
    if spec.classifiers is not None:
        wanted = set(map(as_typed, spec.classifiers))
        titled = [
            name for name, known in context.classifiers.items() if known.title and as_typed(known.title) in wanted
        ]
        values = values[values["untuned"].isin(["", *wanted, *titled])]
    values = _tables_beside_classifiers(values)
    if context.entries:  # Two entries may share a setting, and each one's rows stay together.
        values = values.iloc[np.argsort(values.groupby(["method", "title"], sort=False).ngroup(), kind="stable")]
    if spec.methods is not None:
        places = {as_typed(name): place for place, name in enumerate(spec.methods)}
        by_title = values["title"].map({entry.title: places.get(as_typed(entry.title)) for entry in context.entries})
        place = by_title.astype(float).fillna(values["method"].map(places))
        values = values.loc[place.dropna().sort_values(kind="stable").index]
    if spec.chosen:  # A title stands for whatever was chosen.
        values = values.assign(params=values["params"].where(values["title"] == "", "{}"))
        values = values if spec.is_by_task else _without_settings(values, context)
    return values.sort_values("metric", key=lambda ids: ids.map(spec.metrics.index), kind="stable")


def _without_settings(values: pd.DataFrame, context: Context) -> pd.DataFrame:
    """Each task chooses for itself, so in a table of several a method is named without what it chose."""
    by_entry = values.groupby(["method", "title"])["classifier"]
    return values.assign(params="{}", classifier=by_entry.transform(lambda names: merge_classifiers(names, context)))


def _tables_beside_classifiers(values: pd.DataFrame) -> pd.DataFrame:
    """A training table's values stand beside those of each classifier that was trained on it."""
    of_table = values["setting"] == "data"
    if of_table.all() or not of_table.any():
        return values
    trained = values.loc[~of_table, _WHOSE].drop_duplicates()
    beside = values[of_table].drop(columns=["classifier", "setting"]).merge(trained, on=_WITHOUT_CLASSIFIER)
    return pd.concat([beside, values[~of_table]], ignore_index=True)


def _noise_floors(values: pd.DataFrame, context: Context) -> pd.Series:
    gaps = {noise_floor_id(metric): metric.id for metric in context.registry.declared if metric.gap}
    floors = values[values["metric"].isin(gaps)]
    floors = floors[_WHOSE].assign(metric=floors["metric"].map(gaps).astype("str"), floor=floors["mean"])
    return values[[*_WHOSE, "metric"]].merge(floors, how="left", on=[*_WHOSE, "metric"])["floor"]


def _is_near_constant(values: pd.DataFrame) -> list[bool]:
    """A method's own verdict has the setting ``data``. A generator's holds for each classifier that it teaches."""
    flagged = set(_rows_as_tuples(values[(values["metric"] == NEAR_CONSTANT.id) & (values["mean"] > 0)], _WHOSE))
    return [
        not flagged.isdisjoint([(*whose, classifier, setting), (*whose, classifier, "data"), (*whose, "", "data")])
        for *whose, classifier, setting in _rows_as_tuples(values, _WHOSE)
    ]


def _bold_settings(leaderboards: Sequence[Leaderboard], context: Context) -> dict[tuple[str, ...], str]:
    """Return each dataset's winner at the tightest budget that has one, with the note that says so."""
    bold: dict[str, tuple[tuple[str, ...], str]] = {}
    for leaderboard in sorted(leaderboards, key=lambda one: float(one.criterion.unfairness(one.budget))):
        if leaderboard.best:
            why = f"Bold: the best in {context.objective.title} with {leaderboard.title} on validation rows."
            bold.setdefault(task_stem(leaderboard.dataset, context), (_entry_setting(leaderboard.best, context), why))
    return dict(bold.values())


def _lowering_settings(leaderboards: Sequence[Leaderboard], context: Context) -> set[tuple[str, ...]]:
    return {_entry_setting(row, context) for one in leaderboards for row in one.rows if row.levels_down}


def _entry_setting(row: LeaderboardRow, context: Context) -> tuple[str, ...]:
    return row.title, *merge_settings(row.chosen, context)


def _rows_as_tuples(values: pd.DataFrame, columns: Sequence[str]) -> list[tuple[str, ...]]:
    return list(zip(*(values[name].tolist() for name in columns), strict=True))
