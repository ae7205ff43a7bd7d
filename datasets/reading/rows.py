"""The rows of a table that are about people, with their outcomes, groups and weights. Studies and audits start here."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd
from pandas.api.types import is_any_real_numeric_dtype

from evenhand.datasets.errors import InputError, listed
from evenhand.datasets.reading.cells.column_types import TypedColumn, type_column
from evenhand.datasets.reading.cells.missing import check_markers, check_placeholders, without_missing
from evenhand.datasets.reading.files.formats import read_table
from evenhand.datasets.reading.groups import CUTS, column_of, parse_attribute
from evenhand.datasets.reading.options import Options, as_list, two_roles_error
from evenhand.datasets.reading.table import RawTable


@dataclass(frozen=True, eq=False)
class SelectedRows:
    """The outcome columns, in the order in which they were asked for, and then the protected ones."""

    typed: dict[str, TypedColumn]

    @property
    def columns(self) -> pd.DataFrame:
        """The typed columns, indexed by each row's position in the user's table."""
        return pd.DataFrame({name: column.values for name, column in self.typed.items()})


def open_table(source: Any, options: Options, outcomes: Sequence[str]) -> RawTable:
    """Return the table in a frame or a file. A file's header holds the ``outcomes`` and the protected columns."""
    if isinstance(source, str | PathLike):
        return read_table(Path(source), [*map(str, outcomes), *options.protected], options.encoding, options.no_header)
    if options.no_header:
        raise InputError("A frame's columns have names. Leave out no_header, which is for text files and workbooks.")
    return RawTable.of(source)


def select_rows(
    table: RawTable,
    options: Options,
    outcomes: Sequence[str],
    *,
    named_outcomes: Iterable[object] = (),
    named_groups: Iterable[object] = (),
) -> SelectedRows:
    """Return the outcome columns and the protected ones, in all rows that are about a person. Values may be missing.

    Parameters
    ----------
    outcomes : list of str
        The columns of labels, decisions or scores. A label may be a cut.
    named_outcomes, named_groups : list
        Values that options other than ``options`` name, so that they are no markers for missing ones.
    """
    attributes = [parse_attribute(attribute, table.names) for attribute in options.protected]
    kinds = {name: "as written" for name, _, _ in attributes}
    kinds |= {name: "" for name, sign, _ in attributes if sign in CUTS}
    names = [*(column_of(str(outcome), table.names) for outcome in outcomes), *kinds]
    for name in names:
        if names.count(name) > 1:
            raise two_roles_error(name)
    cells = pd.DataFrame({name: table.column(name) for name in names})
    rows = cells.index.difference(table.empty_among(cells.index[cells.isna().all(axis="columns")]))
    if rows.empty:
        raise InputError("The table has no rows.")
    named_outcomes = [*named_outcomes, *options.favorable, *options.unfavorable]
    named_groups = [part for group in [*named_groups, *as_list(options.privileged)] for part in str(group).split(" × ")]
    typed = {}
    for name in names:
        in_groups = [*named_groups, *(value for column, sign, value in attributes if (column, sign) == (name, "="))]
        named = in_groups if name in kinds else named_outcomes
        check_markers(without_missing(cells[name], options.missing), options.missing, named)
        typed[name] = type_column(table, name, options, rows, kind=kinds.get(name, ""))
        check_placeholders(typed[name].values, options.missing, named)
    outcome = cells[names[len(outcomes) - 1]].reindex(rows)
    if outcome.hasnans and len(values := outcome.dropna().unique()) == 1:
        raise InputError(
            f"Column {outcome.name!r} holds only {listed(values)} and empty cells. If an empty cell stands for "
            "another value, write that value."
        )
    return SelectedRows(typed)


def read_weights(table: RawTable, options: Options, groups: pd.Series, used: Collection[str]) -> pd.Series | None:
    """Return the weight of each row of ``groups``, or None if the options name no weight column."""
    if options.weight is None:
        return None
    name = table.find(options.weight)
    if name in used:
        raise two_roles_error(name)
    weights = type_column(table, name, options, groups.index, kind="number").values
    if not is_any_real_numeric_dtype(weights):
        raise InputError(f"--weight needs numbers, but --type gives column {name!r} another type.")
    weights = weights.astype("float64")
    if len(unfit := weights[~weights.between(0, 1e100)]):  # Larger ones cannot be added up.
        raise InputError(
            f"--weight needs a number from 0 to 1e100 in each row, but {len(unfit):,} rows of {name!r} have none. "
            f"Row {unfit.index[0] + 1:,} under the header holds {unfit.iloc[0]:g}."
        )
    totals = weights.groupby(groups, observed=True).sum()
    if (totals == 0).any():
        raise InputError(f"In column {name!r}, every weight of {listed(totals.index[totals == 0])} is 0. See --weight.")
    return weights
