"""A Dataset from a user's file or DataFrame and the roles of its columns."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from evenhand.datasets.dataset import Dataset, as_features
from evenhand.datasets.errors import InputError
from evenhand.datasets.forms import Form
from evenhand.datasets.layout import Layout
from evenhand.datasets.reading.cells.column_types import type_column
from evenhand.datasets.reading.features import check_width, read_features
from evenhand.datasets.reading.files.formats import STANDARD_INPUT, table_name
from evenhand.datasets.reading.groups import form_groups, privileged_group
from evenhand.datasets.reading.leaks import check_leaks
from evenhand.datasets.reading.notes import describe_dataset, describe_groups, describe_roles, describe_rows
from evenhand.datasets.reading.options import Options
from evenhand.datasets.reading.outcomes import code_outcomes
from evenhand.datasets.reading.person_column import find_people
from evenhand.datasets.reading.rows import open_table, select_rows
from evenhand.datasets.reading.weight_column import read_weights


def from_frame(
    table: Any, *, label: str, favorable: object, protected: str | Sequence[str], name: str = "data", **options: Any
) -> Dataset:
    """Return the Dataset of a pandas, polars or Arrow table. Its ``notes`` say how the table was understood.

    Parameters
    ----------
    label : str
        The column with the true outcome.
    favorable, unfavorable : value or list of values
        What each label value means. With two values, ``favorable`` is enough.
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
        Columns that are features though they look like identifiers or give the label away.
    extras : str or list of str
        Columns for a split to go by, in ``Dataset.extras``. They are no features unless ``keep`` names them.
    missing : value or list of values
        What stands for a missing value, in any column. With ``""`` among them, nothing else does.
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
    favorable: object,
    protected: str | Sequence[str],
    name: str | None = None,
    **options: Any,
) -> Dataset:
    """Return the Dataset of a file, named after it. ``"-"`` is standard input.

    The keywords are those of ``from_frame``, and ``encoding`` overrules the guess at a text file's encoding.
    """
    said = Options.of(label=label, favorable=favorable, protected=protected, **options)
    return _read_dataset(path, said, name or table_name(path))


def _read_dataset(source: Any, options: Options, name: str) -> Dataset:
    if options.label is None:
        raise InputError("Name the column with the true outcome as the label.")
    table = open_table(source, options, [options.label])
    rows = select_rows(table, options, [options.label])
    columns, used = rows.columns, list(rows.typed)
    y = code_outcomes(columns[used[:1]], options.favorable, options.unfavorable)[used[0]]
    groups, sources = form_groups(columns, options.protected)
    privileged = privileged_group(groups, options.privileged)
    people = find_people(table, options, groups, used)
    weights = read_weights(table, options, groups, used if people is None else [*used, str(people.name)])
    features, dropped = read_features(table, options, groups, people, used)
    typed = rows.typed | features
    extras = {name: type_column(table, name, options, y.index).values for name in map(table.find, options.extras)}
    data = assemble_dataset(
        pd.DataFrame({name: typed[name].values for name in table.names if name in typed}),
        y,
        groups,
        sources,
        name=name,
        privileged=privileged,
        people=people,
        weights=weights,
        extras=pd.DataFrame(extras) if extras else None,
    )
    check_width(data.X)
    warnings = check_leaks(data, kept=[table.find(name) for name in options.keep])
    attributes = [form_groups(columns, [attribute])[0] for attribute in options.protected]
    notes = (
        describe_rows(rows),
        *describe_roles(columns, {"Label": y}, people),
        *describe_groups(groups, privileged, attributes),
        *describe_dataset(data, attributes, dropped),
        *(column.note for column in typed.values() if column.note),
        *table.notes,
    )
    assert data.layout is not None
    forms = {name: column.form for name, column in typed.items() if column.form != Form()}
    is_file = isinstance(source, str | Path) and str(source) != STANDARD_INPUT
    file = Path(source).expanduser().absolute() if is_file else None
    reading = {"missing": options.missing, "decimal": options.decimal, "encoding": options.encoding}
    layout = replace(data.layout, forms=forms, library=table.library, file=file, reading=reading)
    return replace(data, layout=layout, notes=notes, warnings=tuple(warnings))


def assemble_dataset(
    table: pd.DataFrame, y: pd.Series, groups: pd.Series, sources: list[str], **fields: Any
) -> Dataset:
    """Return the Dataset of rows that are indexed by position. All but the label and ``sources`` are features."""
    by_row = {"y": y, "groups": groups} | {name: fields.pop(name) for name in ("people", "weights", "extras")}
    return Dataset(
        X=as_features(table.drop(columns=[y.name, *sources])),
        protected=str(groups.name),
        layout=Layout.of(table, y, groups, sources),
        positions=pd.Series(table.index, dtype="int64"),
        **{name: part.reset_index(drop=True) for name, part in by_row.items() if part is not None},
        **fields,
    )
