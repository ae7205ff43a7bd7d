"""The range that a number lies in determines another column, as an income does its bracket or a date its year."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from evenhand.bench.synthesis.rules.lookups import EVIDENCE, as_codes, surprise_of
from evenhand.bench.synthesis.rules.rule import cells_agree
from evenhand.metrics.groups import FEWEST_PEOPLE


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
        return np.asarray(keys.isna() | (is_inside & cells_agree(found, wanted)))

    def mend(self, table: pd.DataFrame) -> dict[str, pd.Series]:
        wanted = self.values.iloc[self._bands(table)].set_axis(table.index)
        return {self.value: wanted.where(table[self.key].notna(), table[self.value])}

    def _bands(self, table: pd.DataFrame) -> np.ndarray:
        return np.asarray(np.searchsorted(self.lows[1:], table[self.key], side="right"))


def find_bands(table: pd.DataFrame, one_each: pd.DataFrame, safe: pd.DataFrame) -> Iterator[Bands]:
    """Yield the bands that hold in a table. The arguments are those of ``find_lookups``.

    Each band but the outermost must hold several people. One whose value is rare is left out, and its rows with it.
    """
    codes, own = as_codes(table), as_codes(one_each)
    surprise = surprise_of(own)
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
