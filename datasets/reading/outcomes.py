"""From a user's labels and decisions to 0 and 1, with every value accounted for."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from pandas.api.types import is_float_dtype

from evenhand.datasets.errors import LISTED_AT_MOST, InputError, listed
from evenhand.datasets.reading.spelling import value_key


def code_outcomes(table: pd.DataFrame, favorable: Sequence[object], unfavorable: Sequence[object]) -> pd.DataFrame:
    """Return 1 for each favorable cell and 0 for the others. The first column is the label, and needs both.

    Where the columns hold two values between them, naming the favorable one is enough. A missing cell stays
    missing, in a column of floats.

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
        _check_for_scores(name, values, named=len(good) + len(bad))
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
    coded = {name: _by_row([key in good for key in keys[name]], codes) for name, (codes, _) in factors.items()}
    return pd.DataFrame(coded, index=table.index)


def code_decisions(column: pd.Series, selected: Sequence[object]) -> pd.Series:
    """Return 1 for each decision that is among the ``selected`` values and 0 for the others, which may be all.

    Examples
    --------
    >>> code_decisions(pd.Series(["Low", "High", "Medium"]), selected=["low"]).tolist()
    [1, 0, 0]
    """
    codes, values = pd.factorize(column)
    _check_for_scores(column.name, values, named=len(selected))
    keys = [value_key(value) for value in values]
    if len(keys) > 1 and (absent := [value for value in selected if value_key(value) not in keys]):
        raise InputError(f"Column {column.name!r} never holds {listed(absent)}. It holds {listed(values)}.")
    good = set(map(value_key, selected))
    return pd.Series(_by_row([key in good for key in keys], codes), index=column.index, name=column.name)


def _check_for_scores(name: object, values: pd.Index, named: int) -> None:
    if is_float_dtype(values) and len(values) > max(LISTED_AT_MOST, named):
        raise InputError(
            f"Column {name!r} holds {len(values):,} different numbers ({listed(values[:3])} and so on). "
            "These look like scores or amounts, not outcomes or decisions. Apply your threshold first."
        )


def _by_row(is_good: list[bool], codes: np.ndarray) -> np.ndarray:
    coded: np.ndarray = np.array([*is_good, np.nan])[codes]
    return coded if (codes < 0).any() else coded.astype("int64")
