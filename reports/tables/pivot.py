"""Laying figures out as a table's declaration asks."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd

from evenhand.metrics import METRICS
from evenhand.reports.context import Context
from evenhand.reports.formats.files import file_stem
from evenhand.reports.labels import classifier_label, method_label, metric_label, parameter_label
from evenhand.reports.tables.annotations import caption, general_notes, row_marks
from evenhand.reports.tables.spec import DIMENSIONS, TableSpec
from evenhand.reports.tables.table import Note, Notes, Section, Table, TableCell, number
from evenhand.reports.tables.values import beside_published, chosen

Key = tuple[str, ...]
_COMPARED = "Published against measured."


def pivot(spec: TableSpec, figures: pd.DataFrame, context: Context) -> Iterator[tuple[pd.DataFrame, Table]]:
    """Yield each table of a declaration, with the figures that it shows, from those of ``shown.annotated``."""
    figures = chosen(spec, figures)
    if figures.empty:
        return
    labels = _labels(figures, spec, context)
    each = [name for name in spec.each if name not in [*spec.rows, *spec.columns]]
    for _, part in labels.groupby(each, sort=False) if each else [((), labels)]:
        shown = figures.loc[part.index]
        name = _name(spec, {dimension: part[dimension].iloc[0] for dimension in each}, shown.iloc[0], context)
        named = spec.model_copy(update={"caption": spec.caption.replace("{name}", name)})
        yield shown, _table(named, name, shown, context)
        if spec.compare and not (compared := beside_published(shown, context)).empty:
            along = {spec.compare: [*getattr(spec, spec.compare), "source"], "caption": f"{named.caption} {_COMPARED}"}
            yield shown, _table(spec.model_copy(update=along), f"{name}-published", compared, context)


def _name(spec: TableSpec, each: dict[str, str], first: pd.Series, context: Context) -> str:
    dataset = context.dataset(first["dataset"], first["protected"])
    if isinstance(spec.name, str):
        parts = [spec.name, *([context.stem(dataset)] if "dataset" in each else [])]
    else:
        has_twin = sum(data.name == dataset.name for data in context.datasets) > 1
        parts = [spec.name.get(dataset.name, dataset.name), *([dataset.protected] if has_twin else [])]
    return file_stem("-".join([*parts, *(label for dimension, label in each.items() if dimension != "dataset")]))


def _held_fixed(figures: pd.DataFrame, spec: TableSpec, context: Context) -> dict[str, Any]:
    """Return changed parameters that would only repeat in a table's labels. The caption has them instead."""
    fewest = 4 if set(spec.rows + spec.columns) <= set(DIMENSIONS) else 1
    values: dict[str, list[Any]] = {}
    changed = set()
    for method, params in figures[["method", "params"]].drop_duplicates().to_numpy():
        for name, value in json.loads(params).items():
            values.setdefault(name, []).append(value)
            changed |= {name} if value != context.methods[method].defaults.get(name) else set()
    changed -= {*spec.rows, *spec.columns, *spec.each}
    return {
        name: found[0]
        for name, found in values.items()
        if name in changed and found.count(found[0]) == len(found) >= fewest
    }


def _labels(figures: pd.DataFrame, spec: TableSpec, context: Context) -> pd.DataFrame:
    """Return each figure's label along every dimension."""
    parameters = [name for name in [*spec.rows, *spec.columns, *spec.each] if name not in DIMENSIONS]
    settings = list(zip(figures["method"], figures["params"], strict=True))
    left_out = [*parameters, *_held_fixed(figures, spec, context)]
    tried: dict[str, list[str]] = {}
    for method, params in set(settings):
        tried.setdefault(method, []).append(params)
    methods = {
        (method, params): method_label(context.methods[method], params, without=left_out, among=tried[method])
        for method, params in set(settings)
    }
    datasets = {(data.name, data.protected): data.label for data in context.datasets}
    labels = figures[["classifier", "setting", "group", "feature", "source"]].assign(
        dataset=[datasets[names] for names in zip(figures["dataset"], figures["protected"], strict=True)],
        method=[methods[setting] for setting in settings],
        metric=figures["metric"].map(metric_label),
    )
    for name in parameters:
        labels[name] = [
            parameter_label(name, values[name]) if name in values else ""
            for values in map(json.loads, figures["params"])
        ]
    return labels


def _table(spec: TableSpec, name: str, figures: pd.DataFrame, context: Context) -> Table:
    if not (figures["sd"] > 1e-12).any():  # Nothing in it depends on the seed.
        figures = figures.assign(sd=np.nan)
    labels = _labels(figures, spec, context)
    rows = list(spec.rows)
    for dimension in DIMENSIONS:
        if dimension not in [*rows, *spec.columns] and _tells_apart(labels, dimension, [*rows, *spec.columns]):
            rows.append(dimension)
    row_keys = list(labels[rows].itertuples(index=False, name=None))
    column_keys = list(labels[spec.columns].itertuples(index=False, name=None))
    by_place: dict[Key, dict[Key, Any]] = {}
    for row, column, figure in zip(row_keys, column_keys, figures.itertuples(), strict=True):
        by_place.setdefault(row, {})[column] = figure
    columns = _in_order(column_keys)

    notes = Notes()
    sections: dict[bool, list[list[TableCell]]] = {False: [], True: []}
    for row in _in_order(row_keys):
        found = by_place[row]
        method = context.methods[next(iter(found.values())).method]
        stub = {dimension: TableCell(label) for dimension, label in zip(rows, row, strict=True)}
        is_control = method.control and "method" in rows
        if "method" in rows:
            stub["method"] = TableCell(stub["method"].text, marks=row_marks(found.values(), context, notes))
        if "classifier" in rows and any(figure.setting != "data" for figure in found.values()):
            stub["classifier"] = TableCell(classifier_label(stub["classifier"].text, method))
        cells = {column: _cell(figure, spec, notes) for column, figure in found.items()}
        for column, cell in cells.items() if "method" not in rows else ():
            marks = filter(None, [cell.marks, row_marks([found[column]], context, notes)])
            cells[column] = replace(cell, marks=",".join(marks))
        sections[is_control].append([*stub.values(), *(cells.get(column, TableCell()) for column in columns)])
    fixed = [f"With {parameter_label(*setting)}." for setting in _held_fixed(figures, spec, context).items()]
    both = all(sections.values())
    return Table(
        name=name,
        caption=" ".join([caption(spec, figures, labels, [*rows, *spec.columns], context), *fixed]),
        header=_header(rows, columns),
        sections=[Section("Controls" if apart and both else "", body) for apart, body in sections.items() if body],
        stub=len(rows),
        title=spec.title,
        notes=[*notes, *map(Note, general_notes(spec, figures, context))],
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


def _header(rows: Sequence[str], columns: Sequence[Key]) -> list[list[TableCell]]:
    header = []
    for level in range(len(columns[0])):
        last = level == len(columns[0]) - 1
        line = [TableCell(name.capitalize() if last and name in DIMENSIONS else "") for name in rows]
        for start, run in groupby(column[: level + 1] for column in columns):
            span = len(list(run))
            line += [TableCell(start[-1], span=span)] if start[-1] else [TableCell()] * span
        header.append(line)
    return header


def _cell(figure: Any, spec: TableSpec, notes: Notes) -> TableCell:
    if np.isnan(figure.mean):
        return notes.figure(figure.mean, 0, figure.note)
    digits = METRICS[figure.metric].digits if spec.digits is None else spec.digits
    spread = "" if np.isnan(figure.sd) else number(figure.sd, digits)
    return TableCell(number(figure.mean, digits), spread, bold=bool(figure.best) and figure.metric == "accuracy")
