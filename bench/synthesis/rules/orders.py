"""One column never exceeds another."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from evenhand.datasets.number_curve import SHARED_BY

FIRST_LOOK = 200  # So many rows rule out most pairs.
TELLING = 0.01  # A rule is telling if this share of rows would break it, were its columns independent.
STRICT_AFTER = 5  # It is strict if so many rows would then tie, and none does.


@dataclass(frozen=True)
class Order:
    """``low`` is at most ``high``, or below it if the rule is strict.

    One that is not telling holds by little more than the columns' ranges, as between an age and an income.
    """

    low: str
    high: str
    is_strict: bool
    is_telling: bool

    def __str__(self) -> str:
        return f"{self.low} {'<' if self.is_strict else '≤'} {self.high}"

    def holds(self, table: pd.DataFrame) -> np.ndarray:
        low, high = table[self.low], table[self.high]
        return np.asarray(~(low >= high if self.is_strict else low > high))

    def mend(self, table: pd.DataFrame) -> dict[str, pd.Series]:
        """Swap the two values. Drawing again would thin out the rows in which they lie close together."""
        low, high = table[self.low].astype(float), table[self.high].astype(float)
        swapped = {self.low: low.mask(low > high, high), self.high: high.mask(low > high, low)}
        return swapped if self.is_telling else {}


def find_orders(table: pd.DataFrame, one_each: pd.DataFrame, names: Sequence[str], *, times: bool) -> Iterator[Order]:
    """Yield the orders that hold among these columns, unless their ranges alone ensure it.

    ``one_each`` has one row of each person. Between ``times``, an order with no tie is always strict.
    """
    numbers = table[list(names)].to_numpy(dtype=float)
    for position, low in enumerate(names):
        may_be_higher = ~(numbers[:FIRST_LOOK, [position]] > numbers[:FIRST_LOOK]).any(axis=0)
        for high in (name for name, may in zip(names, may_be_higher, strict=True) if may and name != low):
            if table[low].max() < table[high].min() or (table[low] > table[high]).any():
                continue
            pairs = one_each[[low, high]].dropna()
            if len(pairs) < SHARED_BY:
                continue
            highs = np.sort(pairs[high])
            below, at_most = (np.searchsorted(highs, pairs[low], side=side).mean() for side in ("left", "right"))
            is_strict = not (table[low] == table[high]).any() and (times or at_most - below >= STRICT_AFTER)
            if is_strict or table[low].max() > table[high].min():
                yield Order(low, high, bool(is_strict), (at_most if is_strict else below) >= TELLING * len(pairs))
