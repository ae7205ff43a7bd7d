"""How much each row counts."""

from collections.abc import Collection

import pandas as pd
from pandas.api.types import is_any_real_numeric_dtype

from evenhand.datasets.errors import InputError, listed
from evenhand.datasets.reading.cells.column_types import type_column
from evenhand.datasets.reading.options import Options, two_roles_error
from evenhand.datasets.reading.table import RawTable


def read_weights(table: RawTable, options: Options, groups: pd.Series, used: Collection[str]) -> pd.Series | None:
    """Return the weight of each row of ``groups``, or None if the options name no weight column."""
    if options.weight is None:
        return None
    name = table.find(options.weight)
    if name in used:
        raise two_roles_error(name)
    weights = type_column(table, name, options, groups.index, kind="number").values
    if weights.hasnans:
        raise InputError(
            f"Column {name!r} has no weight in {weights.isna().sum():,} of the rows, first in row "
            f"{weights.isna().idxmax() + 1:,} under the header. --weight needs a number, 0 or more, in each."
        )
    if not is_any_real_numeric_dtype(weights):
        raise InputError(f"--weight needs numbers, but --type gives column {name!r} another type.")
    weights = weights.astype("float64")
    if (weights < 0).any():
        raise InputError(f"Column {name!r} holds the negative weight {weights.min():g}. --weight needs 0 or more.")
    if weights.max() > 1e100:
        raise InputError(f"Column {name!r} holds the weight {weights.max():g}, too large to add up. Scale it down.")
    totals = weights.groupby(groups, observed=True).sum()
    if (totals == 0).any():
        raise InputError(f"In column {name!r}, every weight of {listed(totals.index[totals == 0])} is 0. See --weight.")
    return weights
