"""Who each row is about."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from evenhand.datasets.errors import InputError
from evenhand.datasets.reading.cells.missing import without_missing
from evenhand.datasets.reading.options import Options, two_roles_error
from evenhand.datasets.reading.repeated_people import columns_of_repeated_people
from evenhand.datasets.reading.repeats import value_codes
from evenhand.datasets.reading.table import RawTable, take_rows


def find_people(table: RawTable, options: Options, groups: pd.Series, used: Collection[str]) -> pd.Series | None:
    """Return a whole number for each row's person, or None if every row is another person.

    ``groups`` is indexed by the positions of the rows in use, and ``used`` are the columns that have another role.
    Unless the options name a person column or say that there is none, evidence of repeated people is refused.
    """
    if options.person is None:
        for name, is_code in columns_of_repeated_people(table, groups, used):
            example = f"--person {name!r}" if is_code else "--person COL"
            raise InputError(
                f"People seem to have several rows: the values of {name!r} repeat, each within one group. Rows of "
                f"one person are not independent, so results would look surer and better than they are. Say who a "
                f"row is about with {example}, or say --person none if every row is another person."
            )
    if options.person_column is None:
        return None
    name = table.find(options.person_column)
    if name in used:
        raise two_roles_error(name)
    column = without_missing(take_rows(table.column(name), groups.index), options.missing)
    codes = value_codes(column, keep_markers="" in options.missing)
    if (codes < 0).all():
        raise InputError(f"Column {name!r} is empty, so it cannot say who a row is about. See --person.")
    codes = np.where(codes < 0, len(codes) + np.arange(len(codes)), codes)  # Unknown people are not one person.
    return pd.Series(pd.factorize(codes)[0], index=groups.index, name=name)
