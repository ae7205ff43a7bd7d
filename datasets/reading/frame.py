"""A Dataset from a user's file or DataFrame and the roles of its columns."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from evenhand.datasets.dataset import Dataset, as_features
from evenhand.datasets.errors import InputError, listed
from evenhand.datasets.layout import Layout
from evenhand.datasets.limits import check_limit
from evenhand.datasets.reading.column_types import infer_types, tidy_table
from evenhand.datasets.reading.files import declares_types, read_table
from evenhand.datasets.reading.notes import describe_dataset, describe_people
from evenhand.datasets.reading.roles import People, Roles, as_list
from evenhand.datasets.reading.screening import why_no_feature
from evenhand.datasets.reading.spelling import find


def from_frame(
    table: pd.DataFrame,
    *,
    label: str,
    favorable: object,
    unfavorable: object = (),
    protected: str | Sequence[str],
    privileged: object = None,
    drop: str | Sequence[str] = (),
    name: str = "data",
) -> Dataset:
    """Return the Dataset of a table. Its ``notes`` say how the table was understood.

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
    drop : str or list of str
        Columns that are no features. Identifiers are left out without being named.
    name : str
        What results call the data.

    Examples
    --------
    >>> table = pd.DataFrame({"age": [22, 40, 31], "debt": [3, 0, 5], "loan": ["no", "yes", "no"]})
    >>> data = from_frame(table, label="loan", favorable="yes", protected="age>25")
    >>> list(data.X), data.y.tolist(), data.group_names
    (['debt'], [0, 1, 0], ('age<=25', 'age>25'))
    """
    return _understand(table, Roles.of([label], favorable, unfavorable, protected, privileged), drop, name, True)


def from_file(
    path: str | Path,
    *,
    label: str,
    favorable: object,
    unfavorable: object = (),
    protected: str | Sequence[str],
    privileged: object = None,
    drop: str | Sequence[str] = (),
    name: str | None = None,
) -> Dataset:
    """Return the Dataset of a CSV, TSV, Parquet or xlsx file, named after it. See ``from_frame`` for the keywords."""
    path, roles = Path(path), Roles.of([label], favorable, unfavorable, protected, privileged)
    table = read_table(path, roles.named)
    return _understand(table, roles, drop, name or path.stem, declares_types(path))


def from_trusted_frame(
    table: pd.DataFrame,
    *,
    label: str,
    favorable: object,
    protected: Sequence[str],
    privileged: str | None,
    name: str,
    person: str | None = None,
    weight: str | None = None,
    extras: Sequence[str] = (),
    only_protected: Sequence[str] = (),
) -> Dataset:
    """Return the Dataset of a table that a recipe of ours has typed and cleaned. Nothing is guessed or screened.

    ``extras`` are kept for splits to go by. Like ``only_protected``, they are never features.
    """
    table = table.reset_index(drop=True)
    roles = Roles.of([label], favorable, (), protected, privileged)
    in_roles = roles.columns(table)
    table = table.dropna(subset=in_roles)
    no_features = [column for column in [person, weight, *extras, *only_protected] if column and column not in in_roles]
    data = assemble(People.of(table.drop(columns=no_features), roles), name)
    positions = pd.Series(table.index)
    table = table.reset_index(drop=True)
    return replace(
        data,
        positions=positions,
        people=None if person is None else pd.Series(pd.factorize(table[person])[0]),
        weights=None if weight is None else table[weight].astype("float64"),
        extras=table[list(extras)] if extras else None,
    )


def assemble(people: People, name: str) -> Dataset:
    """Return the Dataset in which every column but the label and the protected ones is a feature."""
    label = people.outcomes.columns[0]
    y = people.outcomes[label]
    return Dataset(
        X=as_features(people.table.drop(columns=[label, *people.sources])),
        y=y,
        groups=people.groups,
        privileged=people.privileged,
        name=name,
        protected=str(people.groups.name),
        layout=Layout.of(people.table, y, people.groups, people.sources),
    )


def _understand(table: pd.DataFrame, roles: Roles, drop: str | Sequence[str], name: str, declared: bool) -> Dataset:
    table = tidy_table(table)
    in_roles = roles.columns(table)
    dropped = {find("column", column, table): "as asked" for column in as_list(drop)}
    if needed := [column for column in dropped if column in in_roles]:
        raise InputError(f"Cannot drop {listed(needed)}. The label and the protected columns are never features.")
    check_limit("encoded columns", table.shape[1] - len(in_roles) - len(dropped), "Leave some out with --drop.")
    is_person = table[in_roles].notna().any(axis="columns")  # A row of totals or units must not decide a type.
    for column in table.select_dtypes("str"):
        table[column] = table[column].where(is_person)
    table, readings = infer_types(table.drop(columns=list(dropped)), declared=declared)
    reasons = {column: why_no_feature(table[column]) for column in table if column not in in_roles}
    dropped |= {column: reason for column, reason in reasons.items() if reason}
    people = People.of(table[[column for column in table if column not in dropped]], roles)
    data = assemble(people, name)
    _check_width(data.X, dropped)
    notes = (*describe_people(people), *describe_dataset(data, people, roles.protected, dropped))
    return replace(data, notes=(*notes, *(note for column, note in readings.items() if column not in dropped)))


def _check_width(X: pd.DataFrame, dropped: dict[str, str]) -> None:
    if X.columns.empty:
        reasons = "".join(f" {column!r} is left out: {reason}." for column, reason in dropped.items())
        raise InputError(f"The table has no feature to learn from, beside the label and the groups.{reasons}")
    widths = {
        name: (column.nunique() if column.dtype == "category" else 1) + column.hasnans for name, column in X.items()
    }
    widest = max(widths, key=widths.__getitem__)
    way_out = (
        f"Each category is one, and {widest!r} makes {widths[widest]:,}. Leave it out with --drop, or join values."
    )
    check_limit("encoded columns", sum(widths.values()), way_out)
