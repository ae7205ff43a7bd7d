"""A Dataset from a user's file or DataFrame and the roles of its columns."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import pandas as pd

from evenhand.datasets.dataset import Dataset, as_features, label_sides
from evenhand.datasets.errors import InputError
from evenhand.datasets.forms import Form
from evenhand.datasets.layout import Layout
from evenhand.datasets.reading import notes
from evenhand.datasets.reading.cells.cleaning import as_text
from evenhand.datasets.reading.cells.column_types import TypedColumn, type_column
from evenhand.datasets.reading.features import check_width, pool_rare, read_features
from evenhand.datasets.reading.files.formats import file_of, table_name
from evenhand.datasets.reading.groups import CUTS, form_groups, parse_attribute, privileged_group
from evenhand.datasets.reading.leaks import check_leaks
from evenhand.datasets.reading.left_out import groups_and_left_out, warn_of_left_out
from evenhand.datasets.reading.options import Options
from evenhand.datasets.reading.outcomes import read_label
from evenhand.datasets.reading.people import find_people, value_codes
from evenhand.datasets.reading.questions import ask_once
from evenhand.datasets.reading.rows import open_table, read_weights, select_rows
from evenhand.datasets.reading.spelling import are_alike
from evenhand.datasets.reading.table import RawTable
from evenhand.metrics.outcome import Outcome

_SOURCES: WeakKeyDictionary[Dataset, tuple[str, Any, Options]] = WeakKeyDictionary()
"""Each Dataset's digest and what it was read from. As a field, the raw table would go with every copy and pickle."""


def from_frame(
    table: Any,
    *,
    label: str,
    favorable: object = None,
    protected: str | Sequence[str],
    name: str = "data",
    **options: Any,
) -> Dataset:
    """Return the Dataset of a pandas, polars or Arrow table. Its ``notes`` say how the table was understood.

    Parameters
    ----------
    label : str
        The column with the true outcome, or a cut such as ``"salary>50000"`` that the favorable rows meet.
    favorable, unfavorable : value or list of values
        What each label value means. With two values, ``favorable`` is enough. For a column of numbers, or
        for ``label="log(salary)"``, ``"high"`` or ``"low"`` makes a numeric label.
    protected : str or list of str
        A column (``"race"``), one value against the rest (``"race=White"``) or a cut (``"age>25"``).
        Several form their intersections. These columns leave the features.
    privileged : optional
        Of two groups, the one that comes first in signed differences.
    person : str, optional
        The column that says who a row is about, or ``"none"`` if every row is another person.
    weight : str, optional
        The column with each row's weight.
    drop : str or list of str
        Columns that are no features. Identifiers are left out without being named.
    keep : str or list of str
        Columns that are features though they look like identifiers or give the label or the group away.
    extras : str or list of str
        Columns for a split to go by, in ``Dataset.extras``. They are no features unless ``keep`` names them.
    missing : value or list of values
        What stands for a missing value, in any column or, as ``"age=999"``, in one. With ``""``, nothing else does.
    type : dict, optional
        By column: ``"number"``, ``"category"``, ``"date"`` or a pattern such as ``"date:%d/%m/%Y"``.
    decimal : str, optional
        The decimal mark of numbers that are written as text.
    name : str
        What results call the data.

    Examples
    --------
    >>> table = pd.DataFrame({"age": [22, 40, 31], "debt": [3, 0, 5], "loan": ["no", "yes", "no"]})
    >>> data = from_frame(table, label="loan", favorable="yes", protected="age>25")
    >>> list(data.X), data.y.tolist(), data.group_names
    (['debt'], [0, 1, 0], ('age<=25', 'age>25'))
    """
    return _read_dataset(table, Options.of(label=label, favorable=favorable, protected=protected, **options), name)


def from_file(
    path: str | Path,
    *,
    label: str,
    favorable: object = None,
    protected: str | Sequence[str],
    name: str | None = None,
    **options: Any,
) -> Dataset:
    """Return the Dataset of a file, named after it. ``"-"`` is standard input.

    The keywords are those of ``from_frame``, and ``encoding`` overrules the guess at a text file's encoding.
    With ``no_header=True``, the first row is data and the columns are named 1, 2, 3 and so on.
    """
    said = Options.of(label=label, favorable=favorable, protected=protected, **options)
    return _read_dataset(path, said, name or table_name(path))


def source_of(data: Dataset) -> tuple[Any, Options] | None:
    """Return the frame or file that this very Dataset was read from, and how. None if it has changed since."""
    if data not in _SOURCES:
        return None
    digest, source, options = _SOURCES[data]
    return (source, options) if digest == data.digest() else None


def _read_dataset(source: Any, options: Options, name: str) -> Dataset:
    if options.label is None:
        raise InputError("Name the column with the true outcome as the label.")
    table = open_table(source, options, [options.label])
    data = ask_once(lambda answered: _understand(table, answered, name), options)
    assert data.layout is not None
    file = file_of(source)
    data = replace(data, layout=replace(data.layout, file=file))
    kept = source.copy(deep=False) if isinstance(source, pd.DataFrame) else file or source
    _SOURCES[data] = data.digest(), kept, options
    return data


def _understand(table: RawTable, options: Options, name: str) -> Dataset:
    rows = select_rows(table, options, [str(options.label)])
    used = label, *_ = list(rows.typed)
    groups, sources, left_out = groups_and_left_out(rows.columns, label, options.protected)
    columns = rows.columns.loc[groups.index]
    y, outcome = read_label(columns[label], options)
    sides = label_sides(y, outcome)
    privileged = privileged_group(groups, options.privileged)
    people = find_people(table, options, groups, used, sides)
    weights = read_weights(table, options, groups, used if people is None else [*used, str(people.name)])
    features, dropped = read_features(table, options, groups, people, used, sides)
    typed = {name: _role_column(rows.typed[name], y.index, table, options, people) for name in used} | features
    extras = {name: type_column(table, name, options, y.index).values for name in map(table.find, options.extras)}
    unpooled = {name: column.unpooled for name, column in features.items() if column.unpooled is not None}
    data = assemble_dataset(
        pd.DataFrame({name: typed[name].values for name in table.names if name in typed}),
        y,
        groups,
        sources,
        outcome,
        name=name,
        privileged=privileged,
        people=people,
        weights=weights,
        extras=pd.DataFrame(extras) if extras else None,
        unpooled=as_features(pd.DataFrame(unpooled)) if unpooled else None,
        left_out=left_out,
    )
    check_width(data.X)
    attributes = [form_groups(columns, [attribute])[0] for attribute in options.protected]
    warnings, revealing = check_leaks(data, attributes, kept=[table.find(name) for name in options.keep])
    sentences = (
        notes.describe_rows(data),
        *notes.describe_roles(columns, {} if outcome.is_number else {"Label": y}, people, options.label),
        *notes.describe_number(outcome),
        *notes.describe_groups(groups, privileged, attributes),
        *notes.describe_dataset(data, attributes, dropped),
        *(column.note for column in typed.values() if column.note),
        *table.describe(),
    )
    return replace(
        data,
        layout=_with_origin(data, table, options, typed, dropped),
        notes=sentences,
        warnings=(*warn_of_left_out(left_out, groups), *warnings),
        gives_group_away=tuple(revealing),
        column_table=tuple(notes.tabulate_columns(data, dropped)),
    )


def _role_column(
    column: TypedColumn, rows: pd.Index, table: RawTable, options: Options, people: pd.Series | None
) -> TypedColumn:
    """Return a label or protected column in the rows in use. Behind ``race=White``, other rare values are pooled."""
    values = column.values.reindex(rows)
    if values.dtype == "Int64" and not table.declares_types:  # Its gaps were in rows that are left out.
        values = values.astype("int64")
    rules = [parse_attribute(text, table.names) for text in [str(options.label), *options.protected]]
    own = [(sign, value) for name, sign, value in rules if name == values.name]
    if any(sign != "=" or value == "*" for sign, value in own):
        return replace(column, values=values)
    named = [str(cell) for cell in values.unique() if any(are_alike(cell, value) for _, value in own)]
    return pool_rare(replace(column, values=values), people, spared=named)


def _with_origin(
    data: Dataset, table: RawTable, options: Options, typed: Mapping[str, TypedColumn], dropped: Mapping[str, str]
) -> Layout:
    """Return the layout with what it takes to write rows like the table's, and to read new ones."""
    assert data.layout is not None
    rows = data.layout.originals.index
    cells = {name: table.given(name).reindex(rows) for name in table.names if name in dropped}
    codes = pd.DataFrame({name: value_codes(column) for name, column in cells.items()}, index=rows)
    in_other_roles = [table.find(name) for name in [options.weight, *options.extras] if name is not None]
    keys = [name for name in cells if name not in in_other_roles and _is_key(cells[name], codes[name])]
    person = [] if options.person_column is None else [table.find(options.person_column)]
    pooled = [name for name, column in typed.items() if column.unpooled is not None]
    return replace(
        data.layout,
        forms={name: column.form for name, column in typed.items() if column.form != Form()},
        library=table.library and table.library.after_pooling(pooled, kept=typed),
        reading={key: getattr(options, key) for key in ("missing", "decimal", "encoding", "no_header")},
        names=tuple(table.names),
        identifiers=tuple(dict.fromkeys([*person, *keys[:1]])),
        dropped_codes=codes,
        label_is_cut=parse_attribute(str(options.label), table.names)[1] in CUTS,
    )


def _is_key(cells: pd.Series, codes: pd.Series) -> bool:
    """Whether every row has a code of its own. Names, notes and numbers with decimals are no codes."""
    texts = as_text(cells.head(1000)).str.strip().str.removesuffix(".0")
    return codes.is_unique and codes.min() >= 0 and not texts.str.contains(r"\s|^-?\d*[.,]\d+$").any()


def assemble_dataset(
    table: pd.DataFrame, y: pd.Series, groups: pd.Series, sources: list[str], outcome: Outcome, **fields: Any
) -> Dataset:
    """Return the Dataset of rows that are indexed by position. All but the label and ``sources`` are features."""
    by_row = {"y": y, "groups": groups} | {name: fields.pop(name) for name in ("people", "weights", "extras")}
    return Dataset(
        X=as_features(table.drop(columns=[y.name, *sources])),
        protected=str(groups.name),
        layout=Layout.of(table, label_sides(y, outcome), groups, sources),
        outcome=outcome,
        positions=pd.Series(table.index, dtype="int64"),
        **{name: part.reset_index(drop=True) for name, part in by_row.items() if part is not None},
        **fields,
    )
