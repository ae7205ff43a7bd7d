"""From a user's labels and decisions to 0 and 1, with every value accounted for."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from pandas.api.types import is_float_dtype

from evenhand.datasets.errors import LISTED_AT_MOST, InputError, listed
from evenhand.datasets.reading.spelling import value_key


def code_outcomes(table: pd.DataFrame, favorable: Sequence[object], unfavorable: Sequence[object]) -> pd.DataFrame:
    """Return 1 for each favorable cell and 0 for the others. The first column is the label, and needs both.

    Where the columns hold two values between them, naming the favorable one is enough.

    Examples
    --------
    >>> code_outcomes(pd.DataFrame({"paid": [1, 2, 2]}), favorable=["2"], unfavorable=[])["paid"].tolist()
    [0, 1, 1]
    """
    good, bad = ({value_key(value): value for value in values} for values in (favorable, unfavorable))
    if both := [value for key, value in good.items() if key in bad]:
        raise InputError(f"{listed(both)} cannot be both favorable and unfavorable.")
    factors = {name: pd.factorize(column) for name, column in table.items()}
    for name, (_, values) in factors.items():
        if is_float_dtype(values) and len(values) > max(LISTED_AT_MOST, len(good) + len(bad)):
            raise InputError(
                f"Column {name!r} holds {len(values):,} different numbers ({listed(values[:3])} and so on). "
                "These look like scores or amounts, not outcomes or decisions. Apply your threshold first."
            )
    keys = {name: [value_key(value) for value in values] for name, (_, values) in factors.items()}
    label = table.columns[0]
    labels, held = set(keys[label]), listed(factors[label][1])
    if labels.isdisjoint(good):
        raise InputError(f"Column {label!r} never holds {listed(favorable)}. It holds {held}.")
    if labels <= set(good):
        raise InputError(f"Column {label!r} has only one class: every row is favorable ({held}). It needs both.")
    named = set(good | bad) | (labels if len(labels) == 2 and not bad else set())
    for name, (_, values) in factors.items():
        if others := [value for value, key in zip(values, keys[name], strict=True) if key not in named]:
            raise InputError(
                f"Column {name!r} has {len(values):,} values ({listed(sorted(values, key=str))}), and the meaning of "
                f"{listed(others)} is not given. Name each value with --favorable or --unfavorable."
            )
    coded = {name: np.array([key in good for key in keys[name]])[codes] for name, (codes, _) in factors.items()}
    return pd.DataFrame(coded, index=table.index, dtype="int64")
