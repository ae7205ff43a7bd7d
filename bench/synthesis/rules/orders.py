"""One column never exceeds another."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from evenhand.datasets.dataset import as_days
from evenhand.datasets.forms import DAY, from_days
from evenhand.datasets.layout import Layout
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


@dataclass(frozen=True, eq=False)
class OrderOfDays:
    """An order between the days on which two times fall, as between a time of sending and a due date."""

    order: Order
    layout: Layout

    def __str__(self) -> str:
        return f"{self.order}, by the day"

    @property
    def is_telling(self) -> bool:
        return self.order.is_telling

    def holds(self, table: pd.DataFrame) -> np.ndarray:
        return self.order.holds(self._days(table))

    def mend(self, table: pd.DataFrame) -> dict[str, pd.Series]:
        """Swap the two days. Each column keeps its time of day."""
        days = self._days(table)
        return {name: table[name] + (swapped - days[name]) for name, swapped in self.order.mend(days).items()}

    def _days(self, table: pd.DataFrame) -> pd.DataFrame:
        return _local_days(table[[self.order.low, self.order.high]], self.layout)


def find_orders(table: pd.DataFrame, one_each: pd.DataFrame, layout: Layout) -> list[Order | OrderOfDays]:
    """Return the orders among a table's times, and those among its other numbers. ``one_each`` has a row a person."""
    times = [name for name in table if name in layout.times]
    numbers = [name for name in table.select_dtypes("number") if name not in times]
    orders = [*_orders_among(times, table, one_each, times=True), *_orders_among(numbers, table, one_each, times=False)]
    days = (_local_days(rows[times], layout) for rows in (table, one_each))
    exact = {(order.low, order.high) for order in orders}
    by_day = [  # A strict order of days says more than that of the times, unless those are whole days anyway.
        order
        for order in _orders_among(times, *days, times=True)
        if (order.low, order.high) not in exact
        or (order.is_strict and min(layout.steps[order.low], layout.steps[order.high]) < DAY)
    ]
    return [*orders, *(OrderOfDays(order, layout) for order in by_day)]


def _local_days(times: pd.DataFrame, layout: Layout) -> pd.DataFrame:
    """Return the day that each time falls on in its own zone."""
    days = times.copy()
    for name, column in times.items():
        dtype = layout.dtypes[name]
        moments = from_days(column, dtype, layout.steps[name])
        local = moments.dt.tz_convert(dtype.tz).dt.tz_localize(None) if moments.dt.tz else moments
        days[name] = as_days(local.dt.normalize())
    return days


def _orders_among(names: Sequence[str], table: pd.DataFrame, one_each: pd.DataFrame, *, times: bool) -> Iterator[Order]:
    """Yield the orders that hold among these columns, unless their ranges alone ensure it.

    Between ``times``, an order with no tie is always strict.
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
