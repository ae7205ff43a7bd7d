"""The columns that a scan searches, each cut into a few levels, and the words for a set of levels."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd
from pandas.api.types import is_any_real_numeric_dtype

from evenhand.datasets.number_curve import count_holders
from evenhand.datasets.reading.groups import SMALL_GROUP
from evenhand.metrics.groups import FEWEST_PEOPLE

_SHARES = np.array([0.01, *np.arange(0.025, 1, 0.05), 0.99])
"""A quantity is cut once between each two of these quantiles, at the roundest number there."""

_MOST_CATEGORIES = 60


@dataclass(frozen=True, eq=False)
class LeveledColumn:
    """Each row's level. The last level holds a quantity's missing values, or the categories too rare to name.

    ``labels`` are a quantity's cuts, of which level ``i`` is over ``i − 1`` and at most ``i``, or else the categories.
    """

    name: str
    codes: np.ndarray
    labels: list[str]
    is_quantity: bool = False
    is_date: bool = False

    @property
    def levels(self) -> int:
        return len(self.labels) + (2 if self.is_quantity else 1)

    def describe(self, chosen: np.ndarray) -> str:
        """Return words for the rows whose level is in a mask, such as ``age is over 50``."""
        if not self.is_quantity:
            is_negated = chosen[-1]
            named = [label for label, is_chosen in zip(self.labels, chosen, strict=False) if is_chosen != is_negated]
            return f"{self.name} is {'not ' if is_negated else ''}{' or '.join(named)}"
        if chosen[-1]:
            return f"{self.name} is missing"
        first, last = np.flatnonzero(chosen)[[0, -1]]
        over, at_most = ("after", "on or before") if self.is_date else ("over", "at most")
        ends = [f"{over} {self.labels[first - 1]}"] if first else []
        ends += [f"{at_most} {self.labels[last]}"] if last < len(self.labels) else []
        return f"{self.name} is {' but '.join(ends) or 'known'}"


def cut_into_levels(values: pd.Series, people: np.ndarray | None) -> LeveledColumn:
    """Return a typed column as levels. No label is a value that only a few people have."""
    name = str(values.name)
    if values.dtype.kind == "M":
        days = (values.dt.tz_localize(None) - pd.Timestamp(0)).dt.days
        codes, cuts = _cut(days.to_numpy(dtype=float, na_value=np.nan), whole=True)
        return LeveledColumn(
            name, codes, [str(np.datetime64(int(cut), "D")) for cut in cuts], is_quantity=True, is_date=True
        )
    if values.dtype.kind == "m":
        name, values = f"{name} in seconds", values.dt.total_seconds()
    if is_any_real_numeric_dtype(values) and values.nunique() > 2:
        numbers = values.to_numpy(dtype=float, na_value=np.nan)
        codes, cuts = _cut(numbers, whole=values.dtype.kind in "iu")
        return LeveledColumn(name, codes, [f"{cut:z.12g}" for cut in cuts], is_quantity=True)
    codes, distinct = pd.factorize(values, use_na_sentinel=False)
    rows = np.bincount(codes)
    holders = count_holders(codes, people)
    common = np.flatnonzero((rows >= SMALL_GROUP) & (holders >= FEWEST_PEOPLE))
    common = common[np.argsort(-rows[common], kind="stable")][:_MOST_CATEGORIES]
    level = np.full(len(rows), len(common))
    level[common] = np.arange(len(common))
    return LeveledColumn(
        name, level[codes], ["missing" if pd.isna(value) else str(value) for value in distinct[common]]
    )


def _cut(numbers: np.ndarray, *, whole: bool) -> tuple[np.ndarray, np.ndarray]:
    known = numbers[~np.isnan(numbers)]
    quantiles = np.quantile(known, _SHARES, method="lower")
    cuts = np.unique([_roundest(low, high, whole) for low, high in pairwise(quantiles)])
    cuts = cuts[cuts < known.max()]
    return np.where(np.isnan(numbers), len(cuts) + 1, np.searchsorted(cuts, numbers)), cuts


def _roundest(low: float, high: float, whole: bool) -> float:
    """Return the number from ``low`` to ``high`` with the fewest digits.

    Examples
    --------
    >>> _roundest(48, 53, True), _roundest(0.231, 0.27, False)
    (50.0, 0.25)
    """
    if low < high:
        coarsest = int(np.ceil(np.log10(high - low))) + 2
        for power in range(coarsest, coarsest - 5, -1):
            for step in (10.0**power, 10.0**power / 2):
                multiple = float(f"{np.ceil(low / step) * step:.12g}")
                if multiple <= high and (step >= 1 or not whole):
                    return multiple
    return float(low)
