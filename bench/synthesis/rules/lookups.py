"""One column determines another: by its value, as a town does its region, or by its range, as a date its year."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from evenhand.metrics.groups import FEWEST_PEOPLE

FIRST_LOOK = 2000  # So many rows rule out most pairs.
EVIDENCE = 20  # The chance that independent columns would agree as well must be below e to the minus this.


@dataclass(frozen=True, eq=False)
class Lookup:
    """Each value of ``key`` goes with one value of ``value``. An empty cell counts as a value.

    Attributes
    ----------
    pairs : DataFrame
        The two columns, with each key once, in order. It holds only values that may be handed out.
    """

    key: str
    value: str
    pairs: pd.DataFrame

    def __str__(self) -> str:
        return f"{self.key} determines {self.value}"

    def holds(self, table: pd.DataFrame) -> np.ndarray:
        found, wanted = table[self.value], self._pair_of_each_row(table)[self.value]
        return np.asarray(_cells_agree(found, wanted))

    def mend(self, table: pd.DataFrame) -> dict[str, pd.Series]:
        return {self.value: self._pair_of_each_row(table)[self.value]}

    def _pair_of_each_row(self, table: pd.DataFrame) -> pd.DataFrame:
        """A number that is no key goes with the nearest one."""
        keys, found = _as_numbers(self.pairs[self.key]), _as_numbers(table[self.key])
        known = keys[~np.isnan(keys)]
        nearest = np.searchsorted((known[:-1] + known[1:]) / 2, found)
        return self.pairs.iloc[np.where(np.isnan(found), len(keys) - 1, nearest)].set_axis(table.index)


@dataclass(frozen=True, eq=False)
class Bands:
    """Each band of ``key``, from its lowest to its highest real value, goes with one of ``values``.

    A key between two bands breaks the rule, since either could be right.
    """

    key: str
    value: str
    lows: np.ndarray
    highs: np.ndarray
    values: pd.Series

    def __str__(self) -> str:
        return f"{self.key} determines {self.value}"

    def holds(self, table: pd.DataFrame) -> np.ndarray:
        keys, found, wanted = table[self.key], table[self.value], self.mend(table)[self.value]
        bands = self._bands(table)
        is_inside = keys.between(self.lows[bands], self.highs[bands])
        return np.asarray(keys.isna() | (is_inside & _cells_agree(found, wanted)))

    def mend(self, table: pd.DataFrame) -> dict[str, pd.Series]:
        wanted = self.values.iloc[self._bands(table)].set_axis(table.index)
        return {self.value: wanted.where(table[self.key].notna(), table[self.value])}

    def _bands(self, table: pd.DataFrame) -> np.ndarray:
        return np.asarray(np.searchsorted(self.lows[1:], table[self.key], side="right"))


def find_lookups(table: pd.DataFrame, one_each: pd.DataFrame, safe: pd.DataFrame) -> Iterator[Lookup]:
    """Yield the lookups that hold in a table.

    ``one_each`` has one row of each person, and ``safe`` is the table with a stand-in for each rare number and without
    its rare categories. Most keys must be common, or the lookup would be a list of people.
    """
    codes, own = (_as_codes(rows) for rows in (table, one_each))
    surprise = _surprise_of(own)
    for position, key in enumerate(table):
        holders = np.bincount(own[:, position])
        if 2 * holders[holders >= FEWEST_PEOPLE].sum() < len(one_each):
            continue
        first = _first_with_the_same(codes[:, position])
        is_repeat = _first_with_the_same(own[:, position]) < np.arange(len(one_each))
        for other in np.flatnonzero((codes[first[:FIRST_LOOK]] == codes[:FIRST_LOOK]).all(axis=0)):
            is_telling = other != position and surprise[is_repeat, other].sum() > EVIDENCE
            if is_telling and np.array_equal(codes[first, other], codes[:, other]):
                value = table.columns[other]
                is_kept = (safe[[key, value]].notna() | table[[key, value]].isna()).all(axis="columns")
                pairs = safe.loc[is_kept, [key, value]].drop_duplicates(key)
                if len(pairs):
                    yield Lookup(key, value, pairs.sort_values(key, key=lambda keys: pd.Series(_as_numbers(keys))))


def find_bands(table: pd.DataFrame, one_each: pd.DataFrame, safe: pd.DataFrame) -> Iterator[Bands]:
    """Yield the bands that hold in a table. The arguments are those of ``find_lookups``.

    Each band but the outermost must hold several people. One whose value is rare is left out, and its rows with it.
    """
    codes, own = _as_codes(table), _as_codes(one_each)
    surprise = _surprise_of(own)
    for key, column in table.select_dtypes("number").items():
        order = np.argsort(one_each[key].to_numpy(dtype=float), kind="stable")[: one_each[key].count()]
        continues = own[order[1:]] == own[order[:-1]]
        evidence = (surprise[order[1:]] * continues).sum(axis=0) - (~continues).sum(axis=0) * np.log(len(one_each))
        for other in np.flatnonzero((evidence > EVIDENCE) & (table.columns != key) & (~continues).any(axis=0)):
            rows = np.argsort(column.to_numpy(dtype=float), kind="stable")[: column.count()]
            starts = np.flatnonzero(np.diff(codes[rows, other], prepend=-1))
            keys, value = column.to_numpy()[rows], table.columns[other]
            lows, highs = keys[starts], keys[np.append(starts[1:], len(rows)) - 1]
            holders = np.bincount(np.searchsorted(lows[1:], one_each[key].dropna(), side="right"), minlength=len(lows))
            if (highs[:-1] < lows[1:]).all() and (holders[1:-1] >= FEWEST_PEOPLE).all():
                values = safe[value].iloc[rows[starts]]
                is_kept = (values.notna() | table[value].iloc[rows[starts]].isna()).to_numpy()
                yield Bands(key, value, lows[is_kept], highs[is_kept], values[is_kept])


def _cells_agree(first: pd.Series, second: pd.Series) -> pd.Series:
    """Return where two columns hold the same value, or are both empty."""
    return (first == second) | (first.isna() & second.isna())


def _as_codes(table: pd.DataFrame) -> np.ndarray:
    """Number each column's values from 0, the empty cell among them."""
    return np.column_stack([pd.factorize(column, use_na_sentinel=False)[0] for _, column in table.items()])


def _surprise_of(codes: np.ndarray) -> np.ndarray:
    """Return minus the logarithm of the share that each cell's value has in its column."""
    return np.column_stack([-np.log(np.bincount(column)[column] / len(column)) for column in codes.T])


def _first_with_the_same(codes: np.ndarray) -> np.ndarray:
    return np.asarray(np.unique(codes, return_index=True)[1][codes])


def _as_numbers(column: pd.Series) -> np.ndarray:
    return np.asarray(column.cat.codes if column.dtype == "category" else column, dtype=float)
