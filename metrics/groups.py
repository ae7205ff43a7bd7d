"""Groups: those that several attributes make, and those with too few people to show."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

FEWEST_PEOPLE = 5
"""Nothing that is meant for sending shows the own rates of a group with fewer people, or a value that fewer hold."""


def count_people(
    groups: np.ndarray, size: int, people: np.ndarray | None = None, weights: np.ndarray | None = None
) -> np.ndarray:
    """Return how many people have a row that counts in each of so many groups. A row of weight 0 hides nobody."""
    counted = slice(None) if weights is None else weights > 0
    if people is None:
        return np.bincount(groups[counted], minlength=size)
    members = pd.unique((people.astype(np.int64) * size + groups)[counted])
    return np.bincount(members % size, minlength=size)


def is_too_few(people: np.ndarray) -> np.ndarray:
    """Return which groups have too few people to show."""
    return np.asarray(people < FEWEST_PEOPLE)


def intersect_groups(attributes: Sequence[pd.Series]) -> pd.Series:
    """Return each row's combination of values, as a categorical of the names that occur, in alphabetical order.

    No value may be missing. Rows pair up by position.

    Examples
    --------
    >>> intersect_groups([pd.Series(["m", "f", "f"]), pd.Series([1, 2, 1])]).tolist()
    ['m × 1', 'f × 2', 'f × 1']
    """
    first, *others = attributes
    codes, values = pd.factorize(first)
    names = [str(value) for value in values]
    for attribute in others:
        own_codes, own_values = pd.factorize(attribute)
        width = len(own_values)
        codes, pairs = pd.factorize(codes * width + own_codes)
        names = [f"{names[pair // width]} × {own_values[pair % width]}" for pair in pairs]
    return pd.Series(pd.Categorical(pd.array(names, dtype="str")).take(codes), index=first.index)
