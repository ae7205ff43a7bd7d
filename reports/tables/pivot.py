"""Picking values and laying them out, as a table's declaration asks."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from textwrap import shorten
from typing import Any

import numpy as np
import pandas as pd

from evenhand.reports.context import Context
from evenhand.reports.formats.files import file_stem
from evenhand.reports.formats.markup import as_typed
from evenhand.reports.formats.plain import plain
from evenhand.reports.labels import (
    classifier_label,
    classifier_title,
    merge_classifiers,
    method_label,
    metric_label,
    parameter_label,
    symbol,
    task_stem,
)
from evenhand.reports.run_info import SETTING_ID, parameters
from evenhand.reports.tables.annotations import SECTIONS, caption, general_notes, row_marks, small_print
from evenhand.reports.tables.spec import DIMENSIONS, VARIANTS, TableSpec
from evenhand.reports.tables.table import Note, Notes, Section, Table, TableCell, number

Key = tuple[str, ...]
_WHOSE = ["title", *SETTING_ID, "setting"]
_WITHOUT_CLASSIFIER = [name for name in _WHOSE if name not in ("classifier", "setting")]
_COMPARED = "Published against measured."


def pivot(spec: TableSpec, values: pd.DataFrame, context: Context) -> Iterator[tuple[pd.DataFrame, Table]]:
    """Yield each table of a declaration, with the values that it shows, from those of ``Findings``."""
    values = _select_values(spec, values, context)
    if values.empty:
        return
    labels = _labels(values, spec, context)
    each = [name for name in spec.each if name not in [*spec.rows, *spec.columns]]
    for _, part in labels.groupby(each, sort=False) if each else [((), labels)]:
        shown = values.loc[part.index]
        name = _name(spec, {dimension: part[dimension].iloc[0] for dimension in each}, shown.iloc[0], context)
        named = spec.model_copy(update={"caption": spec.caption.replace("{name}", name)})
        title = _title(named, [part[dimension].iloc[0] for dimension in each if dimension != "dataset"], context)
        yield shown, replace(_table(named, name, shown, context), title=title)
        if spec.compare and not (compared := _beside_published(shown)).empty:
            along = {spec.compare: [*getattr(spec, spec.compare), "source"], "caption": f"{named.caption} {_COMPARED}"}
            table = _table(spec.model_copy(update=along), f"{name}-published", compared, context)
            yield shown, replace(table, title=f"{title}, published against measured")


def _title(spec: TableSpec, each: Sequence[str], context: Context) -> str:
    """Return the declared title, or else the caption's first sentence or the metrics, with what it is one of."""
    sentence = plain(spec.caption).partition(". ")[0].removesuffix(".")
    metrics = ", ".join(context.shown(name).title for name in spec.metrics)
    return ", ".join(filter(None, [spec.title or shorten(sentence or metrics, 100, placeholder="…"), *each]))


def _name(spec: TableSpec, each: dict[str, str], first: pd.Series, context: Context) -> str:
    dataset = context.dataset(first["dataset"], first["protected"])
    if isinstance(spec.name, str):
        parts = [spec.name, *([task_stem(dataset, context, spec.placed)] if "dataset" in each else [])]
    else:
        has_twin = sum(data.name == dataset.name for data in context.datasets) > 1
        variant = dataset.name_without(spec.placed).removeprefix(dataset.id)
        parts = [spec.name.get(dataset.id, dataset.id) + variant, *([dataset.protected] if has_twin else [])]
    return file_stem("-".join([*parts, *(label for dimension, label in each.items() if dimension != "dataset")]))


def _held_fixed(values: pd.DataFrame, spec: TableSpec, context: Context) -> dict[str, Any]:
    """Return changed parameters that would only repeat in a table's labels. The caption has them instead."""
    fewest = 4 if set(spec.rows + spec.columns) <= set(DIMENSIONS) else 1
    tried_values: dict[str, list[Any]] = {}
    changed = set()
    for method_id, title, params in values[["method", "title", "params"]].drop_duplicates().to_numpy():
        method = context.method(method_id, title)
        for name, value in parameters(params).items():
            tried_values.setdefault(name, []).append(value)
            changed |= {name} if value != method.defaults.get(name) and name not in method.fixed else set()
    changed -= set(spec.placed)
    return {
        name: found[0]
        for name, found in tried_values.items()
        if name in changed and found.count(found[0]) == len(found) >= fewest
    }


def _labels(values: pd.DataFrame, spec: TableSpec, context: Context) -> pd.DataFrame:
    """Return each value's label along every dimension."""
    placed = [name for name in spec.placed if name not in DIMENSIONS]
    settings = list(zip(values["method"], values["title"], values["params"], strict=True))
    left_out = [*placed, *_held_fixed(values, spec, context)]
    tried: dict[tuple[str, str], list[str]] = {}
    for method, title, params in set(settings):
        tried.setdefault((method, title), []).append(params)
    methods = {
        (method, title, params): method_label(
            context.method(method, title), params, without=left_out, among=tried[method, title]
        )
        for method, title, params in set(settings)
    }
    by_name = {(data.name, data.protected): data for data in context.datasets}
    datasets = [by_name[names] for names in zip(values["dataset"], values["protected"], strict=True)]
    shows_test_set, shows_rate = (name in spec.placed for name in VARIANTS)
    labels = values[["setting", "group", "feature", "source"]].assign(
        classifier=values["classifier"].map(
            {name: classifier_title(name, context) for name in set(values["classifier"])}
        ),
        dataset=[data.label_without(spec.placed) for data in datasets],
        tested_on=[data.tested_on if shows_test_set else "" for data in datasets],
        bias_rate=[f"bias {data.bias_rate:g}" if shows_rate and data.bias else "" for data in datasets],
        method=[methods[setting] for setting in settings],
        metric=values["metric"].map({name: metric_label(context.shown(name)) for name in spec.metrics}),
    )
    for name in placed:
        labels[name] = [
            parameter_label(name, own[name]) if name in own else "" for own in map(parameters, values["params"])
        ]
    return labels


def _table(spec: TableSpec, name: str, values: pd.DataFrame, context: Context) -> Table:
    if not (values["sd"] > 1e-12).any():  # Nothing in it depends on the seed.
        values = values.assign(sd=np.nan)
    labels = _labels(values, spec, context)
    rows = list(spec.rows)
    for dimension in DIMENSIONS:
        if dimension not in [*rows, *spec.columns] and _tells_apart(labels, dimension, [*rows, *spec.columns]):
            rows.append(dimension)
    row_keys = list(labels[rows].itertuples(index=False, name=None))
    column_keys = list(labels[spec.columns].itertuples(index=False, name=None))
    by_place: dict[Key, dict[Key, Any]] = {}
    for row, column, value in zip(row_keys, column_keys, values.itertuples(), strict=True):
        by_place.setdefault(row, {})[column] = value
    columns = _in_order(column_keys)

    notes = Notes()
    meanings = {metric_label(metric): metric.meaning for metric in map(context.shown, spec.metrics)}
    sections: dict[str, list[list[TableCell]]] = {title: [] for title in ("", *SECTIONS)}
    shows_budget = spec.chosen and spec.is_by_task and "method" in rows and bool(values["within_budget"].any())
    for row in _in_order(row_keys):
        found = by_place[row]
        method_id = next(iter(found.values())).method
        method = context.methods[method_id]
        stub = {dimension: TableCell(label) for dimension, label in zip(rows, row, strict=True)}
        if "metric" in rows:
            stub["metric"] = TableCell(stub["metric"].text, meaning=meanings[stub["metric"].text])
        is_control = method.control and "method" in rows
        if "method" in rows:
            flags = row_marks(found.values(), notes, context)
            stub["method"] = TableCell(stub["method"].text, marks=flags, method=method_id)
        if "classifier" in rows and any(value.setting != "data" for value in found.values()):
            stub["classifier"] = TableCell(stub["classifier"].text or classifier_label("", method, context))
        cells = {column: _cell(value, spec, notes, context) for column, value in found.items()}
        for column, cell in cells.items() if "method" not in rows else ():
            marks = filter(None, [cell.marks, row_marks([found[column]], notes, context)])
            cells[column] = replace(cell, marks=",".join(marks))
        standing = SECTIONS[not next(iter(found.values())).within_budget] if shows_budget else ""
        sections[SECTIONS[2] if is_control else standing].append(
            [*stub.values(), *(cells.get(column, TableCell()) for column in columns)]
        )
    fixed = [f"With {parameter_label(*setting)}." for setting in _held_fixed(values, spec, context).items()]
    is_divided = shows_budget or sum(map(bool, sections.values())) > 1
    return Table(
        name=name,
        caption=" ".join([caption(spec, values, labels, [*rows, *spec.columns], context), *fixed]),
        header=_header(rows, columns, meanings),
        sections=[Section(title * is_divided, body) for title, body in sections.items() if body],
        stub=len(rows),
        is_bare=spec.bare,
        notes=[*notes, *small_print(spec, values, context), *map(Note, general_notes(spec, values, context))],
    )


def _tells_apart(labels: pd.DataFrame, dimension: str, placed: Sequence[str]) -> bool:
    if dimension == "setting" and "syn-to-syn" not in set(labels["setting"]):  # The others follow from the method.
        return bool((labels.groupby(list(placed))[dimension].nunique() > 1).any())
    return len(set(labels[dimension]) - {""}) > 1


def _in_order(keys: Sequence[Key]) -> list[Key]:
    """Return distinct keys as they first come, with those that start alike next to each other."""
    first_seen: dict[Key, int] = {}
    for key in keys:
        for end in range(1, len(key) + 1):
            first_seen.setdefault(key[:end], len(first_seen))
    return sorted(set(keys), key=lambda key: [first_seen[key[:end]] for end in range(1, len(key) + 1)])


def _header(rows: Sequence[str], columns: Sequence[Key], meanings: Mapping[str, str]) -> list[list[TableCell]]:
    header = []
    titles = [name.replace("_", " ").capitalize() if name in DIMENSIONS else symbol(name) for name in rows]
    for level in range(len(columns[0])):
        last = level == len(columns[0]) - 1
        line = [TableCell(title if last else "") for title in titles]
        for start, run in groupby(column[: level + 1] for column in columns):
            span = len(list(run))
            line += (
                [TableCell(start[-1], span=span, meaning=meanings.get(start[-1], ""))]
                if start[-1]
                else [TableCell()] * span
            )
        header.append(line)
    return header


def _cell(value: Any, spec: TableSpec, notes: Notes, context: Context) -> TableCell:
    if np.isnan(value.mean):
        return notes.figure(value.mean, 0, value.note)
    digits = context.registry[value.metric].digits if spec.digits is None else spec.digits
    spread = "" if np.isnan(value.sd) else number(value.sd, digits)
    caution = value.note if context.registry[value.metric].of_table else ""  # It is there if any seed has it.
    cell = notes.figure(value.mean, digits, caution)
    return replace(cell, spread=spread, bold=bool(value.best) and value.metric == context.objective.id)


def _select_values(spec: TableSpec, values: pd.DataFrame, context: Context) -> pd.DataFrame:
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


def _beside_published(values: pd.DataFrame) -> pd.DataFrame:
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
