"""The values that repeat in a column, and what else their rows have in common."""

import numpy as np
import pandas as pd
from pandas.api.types import is_any_real_numeric_dtype

from evenhand.datasets.reading.cells.missing import MARKERS
from evenhand.datasets.reading.spelling import fold_all

_ROWS_OF_A_PERSON = 50


class Repeats:
    """The values of a column that occur in more than one row."""

    def __init__(self, column: pd.Series) -> None:
        codes = value_codes(column)
        sizes = np.bincount(codes + 1)
        sizes[0] = 0
        self.column = column
        self.share = (sizes > 1).sum() / max((sizes > 0).sum(), 1)
        self.sizes = sizes[sizes > 1]
        self.rows = np.flatnonzero(sizes[codes + 1] > 1)
        self.codes = (np.cumsum(sizes > 1) - 1)[codes[self.rows] + 1]
        self.examples = np.zeros(len(self.sizes), dtype=np.intp)  # One row of each value.
        self.examples[self.codes] = self.rows

    @property
    def are_few_rows(self) -> bool:
        """Whether a typical value has no more rows than a person might."""
        return bool(np.median(self.sizes) <= _ROWS_OF_A_PERSON)

    def share_constant(self, other: np.ndarray) -> float:
        """Return the share of the values whose rows all agree in another column."""
        differs = other[self.rows] != other[self.examples][self.codes]
        return float(np.mean(np.bincount(self.codes, differs) == 0))

    def determine(self, other: np.ndarray, *, leniently: bool = False) -> bool:
        """Whether nearly every value has one code of another column, and chance does not explain that."""
        shares = np.bincount(other) / len(other)
        sizes, counts = np.unique(self.sizes, return_counts=True)
        chance = np.average([(shares**size).sum() for size in sizes], weights=counts)
        found, chance = np.clip([self.share_constant(other), chance], 1e-9, 1 - 1e-9)
        # Chernoff's bound: chance gets this far with a probability under exp(-surprise).
        divergence = found * np.log(found / chance) + (1 - found) * np.log((1 - found) / (1 - chance))
        surprise = len(self.sizes) * divergence
        agreement = (found - chance) / (1 - chance)
        return bool(agreement >= 0.5 and surprise >= 5 if leniently else agreement >= 0.8 and surprise >= 10)


def value_codes(column: pd.Series, *, keep_markers: bool = False) -> np.ndarray:
    """Number a column's values, whatever their case and spacing. Empty cells and markers get -1."""
    if is_any_real_numeric_dtype(column) and column.dtype != object:
        return np.asarray(pd.factorize(column)[0])
    codes, distinct = pd.factorize(column.map(ascii, na_action="ignore").str.strip("'") if _is_odd(column) else column)
    texts = pd.Series(distinct).astype("str")
    keys = fold_all(texts)
    is_unknown = keys.isin([""] if keep_markers else ["", *MARKERS])
    if not is_unknown.any() and keys.equals(texts):  # Numbering a million values again would be slow.
        return np.asarray(codes)
    return np.asarray(np.append(pd.factorize(keys.mask(is_unknown))[0], -1)[codes])


def _is_odd(column: pd.Series) -> bool:
    """Whether a column may hold what cannot be hashed or encoded, such as lists."""
    return column.notna().any() and (column.dtype == object or isinstance(column.dtype, pd.ArrowDtype))
