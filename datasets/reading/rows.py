"""The rows of a table that have an outcome and a group. Studies and audits start from these."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from evenhand.datasets.errors import InputError, listed
from evenhand.datasets.reading.cells.column_types import TypedColumn, type_column
from evenhand.datasets.reading.cells.missing import check_markers, without_missing
from evenhand.datasets.reading.files.formats import read_table
from evenhand.datasets.reading.groups import CUTS, parse_attribute
from evenhand.datasets.reading.options import Options, as_list, two_roles_error
from evenhand.datasets.reading.table import RawTable


@dataclass(frozen=True, eq=False)
class SelectedRows:
    """The rows in use.

    Attributes
    ----------
    typed : dict
        The outcome columns, in the order in which they were asked for, and then the protected ones.
    left_out : int
        How many rows lack a value that is needed. Empty rows do not count.
    missing_by_column : dict
        How many rows lack each needed column.
    """

    typed: dict[str, TypedColumn]
    left_out: int
    missing_by_column: dict[str, int]

    @property
    def columns(self) -> pd.DataFrame:
        """The typed columns, indexed by each row's position in the user's table."""
        return pd.DataFrame({name: column.values for name, column in self.typed.items()})


def open_table(source: Any, options: Options, outcomes: Sequence[str]) -> RawTable:
    """Return the table in a frame or a file. A file's header holds the ``outcomes`` and the protected columns."""
    if isinstance(source, str | PathLike):
        return read_table(Path(source), [*map(str, outcomes), *options.protected], options.encoding)
    return RawTable.of(source)


def select_rows(
    table: RawTable,
    options: Options,
    outcomes: Sequence[str],
    *,
    optional: Collection[str] = (),
    named_outcomes: Iterable[object] = (),
    named_groups: Iterable[object] = (),
) -> SelectedRows:
    """Return the rows that have a value in each outcome column and each protected column.

    Parameters
    ----------
    outcomes : list of str
        The columns of labels, decisions or scores.
    optional : list of str
        Those of these columns, or of the protected ones, in which a row may have no value.
    named_outcomes, named_groups : list
        Values that options other than ``options`` name, so that they are no markers for missing ones.
    """
    attributes = [parse_attribute(attribute, table.names) for attribute in options.protected]
    kinds = {name: "as written" for name, _, _ in attributes}
    kinds |= {name: "" for name, sign, _ in attributes if sign in CUTS}
    names = [*map(table.find, outcomes), *kinds]
    for name in names:
        if names.count(name) > 1:
            raise two_roles_error(name)
    cells = pd.DataFrame({name: table.column(name) for name in names})
    empty_rows = len(table.empty_among(cells.index[cells.isna().all(axis="columns")]))
    if empty_rows == len(cells):
        raise InputError("The table has no rows.")
    cells = pd.DataFrame({name: without_missing(cells[name], options.missing) for name in names})
    needed = [name for name in names if name not in set(map(table.find, optional))]
    named_outcomes = [*named_outcomes, *options.favorable, *options.unfavorable]
    named_groups = [part for group in [*named_groups, *as_list(options.privileged)] for part in str(group).split(" × ")]
    for name in names:
        in_groups = [*named_groups, *(value for column, _, value in attributes if column == name)]
        check_markers(cells[name], options.missing, in_groups if name in kinds else named_outcomes)
        if name in needed:
            _check_for_blanks(table.column(name), empty_rows)
    rows = cells.dropna(subset=needed).index
    typed = {name: type_column(table, name, options, rows, kind=kinds.get(name, "")) for name in names}
    # Only a number's type shows that -999.0 is the -999 which the user calls missing.
    is_lacking = pd.DataFrame({name: typed[name].values.reindex(rows).isna() for name in needed}, index=rows)
    lacking = {name: int(cells[name].isna().sum() + is_lacking[name].sum()) - empty_rows for name in needed}
    if is_lacking.any(axis=None):
        rows = rows[~is_lacking.any(axis="columns")]
        typed = {name: type_column(table, name, options, rows, kind=kinds.get(name, "")) for name in names}
    if rows.empty:
        raise InputError(f"No row has a value in each of the columns {listed(needed)}.")
    missing_by_column = {name: count for name, count in lacking.items() if count}
    return SelectedRows(typed, left_out=len(cells) - empty_rows - len(rows), missing_by_column=missing_by_column)


def _check_for_blanks(column: pd.Series, empty_rows: int) -> None:
    if column.isna().sum() > empty_rows and len(values := column.dropna().unique()) == 1:
        raise InputError(
            f"Column {column.name!r} holds only {listed(values)} and empty cells. If an empty cell stands for "
            "another value, write that value."
        )
