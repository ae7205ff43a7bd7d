"""Keeping rare categories and extreme numbers out of a synthetic table. ``NumberCurve`` sees to other rare numbers.

Rarity counts people.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from evenhand.datasets import Dataset
from evenhand.datasets.number_curve import SHARED_BY, count_holders
from evenhand.metrics.groups import FEWEST_PEOPLE


def without_rare_values(train: Dataset, rng: np.random.Generator) -> tuple[Dataset, list[str]]:
    """Return the rows with common categories for rare ones and with extreme numbers capped, and notes on that."""
    X, people, notes = train.X.copy(), train.person_codes, []
    for name, column in train.X.select_dtypes("number").items():
        X[name] = cap_extremes(column, people)
        if capped := ((X[name] != column) & column.notna()).sum():
            notes.append(
                f"In {name!r}, extreme numbers that fewer than {SHARED_BY} training people reach are capped "
                f"({capped:,} of {len(column):,} rows)."
            )
    for name, column in train.X.select_dtypes("category").items():
        rare = is_rare(column, people)
        if rare.any():
            X[name] = replace_by_common(column, rare, rng)
            notes.append(
                f"In {name!r}, categories that fewer than {FEWEST_PEOPLE} training people hold are not written "
                f"({rare.sum():,} of {len(rare):,} rows)."
            )
    notes += [
        f"Group {name!r} has under {SHARED_BY} training people, so its synthetic rows may point to real ones."
        for name, size in zip(train.group_names, count_holders(train.group_codes, people), strict=False)
        if size < SHARED_BY
    ]
    return replace(train, X=X), notes


def cap_extremes(column: pd.Series, people: np.ndarray) -> pd.Series:
    """Return numbers that lie at most twice as far from the median as ``SHARED_BY`` people reach on that side.

    Rare numbers are drawn from means of ten, and a mean would show even one far outlier at a tenth of its size.

    Examples
    --------
    >>> cap_extremes(pd.Series([*range(100), 10**9]), people=np.arange(101)).tail(2).tolist()
    [99, 132]
    """
    by_person = column.dropna().groupby(people[column.notna()])
    if by_person.ngroups < 2 * FEWEST_PEOPLE:
        return column
    middle, reach = by_person.median().median(), min(SHARED_BY, by_person.ngroups // 2)
    low, high = by_person.min().nsmallest(reach).max(), by_person.max().nlargest(reach).min()
    lowest, highest = low - (middle - low), high + (high - middle)
    if (column.dropna() % 1 == 0).all():
        lowest, highest = np.ceil(lowest), np.floor(highest)
    return column.astype("float64").clip(lowest, highest).astype(column.dtype)


def is_rare(column: pd.Series, people: np.ndarray) -> np.ndarray:
    """Return which cells hold a value that too few people have. An empty cell does not."""
    codes = pd.factorize(column)[0] + 1
    return np.asarray((codes > 0) & (count_holders(codes, people)[codes] < FEWEST_PEOPLE))


def replace_by_common(column: pd.Series, rare: np.ndarray, rng: np.random.Generator) -> pd.Series:
    """Return a column with another cell's value in each rare cell, or with none if no value is common."""
    rows, is_common = np.arange(len(column)), ~rare & column.notna()
    if not is_common.any():
        return column.mask(rare)
    rows[rare] = rng.choice(rows[is_common], rare.sum())
    return column.iloc[rows].set_axis(column.index)
