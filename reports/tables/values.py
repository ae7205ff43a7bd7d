"""Picking the values that a table shows."""

import numpy as np
import pandas as pd

from evenhand.reports.context import Context
from evenhand.reports.formats.markup import as_typed
from evenhand.reports.labels import merge_classifiers
from evenhand.reports.run_info import SETTING_ID
from evenhand.reports.tables.spec import TableSpec

_WHOSE = ["title", *SETTING_ID, "setting"]
_WITHOUT_CLASSIFIER = [name for name in _WHOSE if name not in ("classifier", "setting")]


def select_values(spec: TableSpec, values: pd.DataFrame, context: Context) -> pd.DataFrame:
    """Return the values that a declaration asks for, in the order of its metrics and of its methods."""
    values = values[values["metric"].isin(spec.metrics) & values["setting"].isin(["data", *spec.settings])]
    references = [name for name, method in context.methods.items() if method.kind == "reference"]
    values = values[~values["method"].isin(references)].assign(source="")
    if spec.datasets is not None:
        names = [data.name for data in context.datasets if {data.name, data.id} & set(spec.datasets)]
        values = values[values["dataset"].isin(names)]
    if spec.classifiers is not None:
        wanted = set(map(as_typed, spec.classifiers))
        wanted |= {
            name for name, known in context.classifiers.items() if known.title and as_typed(known.title) in wanted
        }
        wanted |= {name for name, known in context.classifiers.items() if known.untuned in wanted}
        values = values[values["classifier"].isin(["", *wanted])]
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


def beside_published(values: pd.DataFrame) -> pd.DataFrame:
    """Return each value three times, by ``source``: as published, as measured, and their difference."""
    theirs = values.dropna(subset="published").assign(sd=np.nan)
    if theirs.empty:
        return theirs
    parts = [
        theirs.assign(source="Published", mean=theirs["published"]),
        values.assign(source="Measured"),
        theirs.assign(source="Difference", mean=theirs["difference"]),
    ]
    placed = [part.assign(place=values.index.get_indexer(part.index)) for part in parts]
    return pd.concat(placed).sort_values("place", kind="stable", ignore_index=True)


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
