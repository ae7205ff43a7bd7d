"""Drawing a column's numbers anew, so that none which only a few people hold is handed out."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

SHARED_BY = 10
"""A number is handed out as it is only when at least this many training people hold it."""


def count_holders(codes: np.ndarray, people: np.ndarray | None) -> np.ndarray:
    """Return how many people hold each code from 0 up. Without ``people``, every row is another person.

    Examples
    --------
    >>> count_holders(np.array([0, 0, 1, 1]), people=np.array([7, 7, 7, 8]))
    array([1, 2])
    """
    if people is not None:
        codes = codes[~pd.DataFrame({"code": codes, "person": people}).duplicated()]
    return np.bincount(codes)


class NumberCurve:
    """A quantile function that rests on no fewer than ``SHARED_BY`` people anywhere.

    It is flat over a shared value's ranks. Rare values count only through the means of runs of them.

    Attributes
    ----------
    edges : array
        The rank at which each distinct value starts, and then the number of rows that have a value.
    is_shared : array
        For each distinct value, whether enough people hold it.
    """

    def __init__(self, column: pd.Series, people: np.ndarray | None = None) -> None:
        is_known = column.notna().to_numpy()
        numbers = column[is_known].to_numpy(dtype=float)
        people = None if people is None else people[is_known]
        values, codes, counts = np.unique(numbers, return_inverse=True, return_counts=True)
        self.edges = np.append(0, counts.cumsum())
        self.is_shared = count_holders(codes, people) >= SHARED_BY

        owners = None if people is None else people[np.argsort(codes, kind="stable")]
        self.ranks, self.heights = self._knots(values.repeat(counts), owners)
        if not len(self.ranks):  # With too few values to average, a column with gaps is left empty.
            self.ranks, self.heights = np.zeros(1), np.array([np.nan if column.hasnans else values.mean()])
        # A column that mostly repeats a few values keeps that few, since boosting bins it more coarsely otherwise.
        self.is_discrete = 2 * counts[self.is_shared].sum() > counts.sum()
        self.decimals = _decimals(values, column.dtype)

    def at(self, ranks: np.ndarray) -> np.ndarray:
        """Return the numbers at these ranks, which need not be whole."""
        if self.is_discrete:
            value = np.searchsorted(self.edges[1:-1], ranks, side="right")
            ranks = (self.edges[value] + self.edges[value + 1]) / 2
        numbers = np.interp(ranks, self.ranks, self.heights)
        return np.asarray(numbers if self.decimals is None else numbers.round(self.decimals))

    def _knots(self, ordered: np.ndarray, owners: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
        starts, ends = self.edges[:-1][self.is_shared], self.edges[1:][self.is_shared]
        flats = np.column_stack([starts, ends]).ravel()
        ranks, heights = [flats], [ordered[starts].repeat(2)]
        between_flats = np.r_[0, flats, len(ordered)].reshape(-1, 2)
        for start, end in between_flats[np.diff(between_flats)[:, 0] >= SHARED_BY]:
            if owners is None:
                edges = np.linspace(start, end, (end - start) // SHARED_BY + 1).astype(int) - start
                means = np.add.reduceat(ordered[start:end], edges[:-1]) / np.diff(edges)
            else:
                edges, means = _runs_of_people(ordered[start:end], owners[start:end])
            ranks.append(start + (edges[:-1] + edges[1:]) / 2)
            heights.append(means)
        return np.sort(np.concatenate(ranks)), np.sort(np.concatenate(heights))


def _runs_of_people(numbers: np.ndarray, owners: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the edges and the means of runs that ``SHARED_BY`` people have a part in. Each counts once in a mean."""
    edges, seen = [0], set()
    for end, owner in enumerate(owners.tolist(), start=1):
        seen.add(owner)
        if len(seen) == SHARED_BY:
            edges.append(end)
            seen = set()
    if len(edges) == 1:
        return np.zeros(1), np.zeros(0)
    edges[-1] = len(numbers)
    runs = np.arange(len(edges) - 1).repeat(np.diff(edges))
    by_person = pd.Series(numbers).groupby([runs, owners]).mean()
    return np.array(edges), by_person.groupby(level=0).mean().to_numpy()


@dataclass(frozen=True)
class Step:
    """The grid that a column's numbers lie on, apart from its zeros: ``origin`` plus a multiple of ``size``.

    Examples
    --------
    >>> Step.of(pd.Series([0, *range(150, 2000, 50)])).round(np.array([0.0, 171.3, 980.0])).tolist()
    [0.0, 150.0, 1000.0]
    """

    size: float = 0
    origin: float = 0
    decimals: int | None = None

    @classmethod
    def of(cls, column: pd.Series, people: np.ndarray | None = None) -> Self:
        """Return the coarsest such grid. A few rare numbers show none, since it would spell them out."""
        is_known = column.notna().to_numpy()
        values, codes = np.unique(column[is_known].to_numpy(dtype=float), return_inverse=True)
        decimals = _decimals(values, column.dtype)
        if decimals is None or np.abs(values).max(initial=0) * 10**decimals >= 2**53:
            return cls(decimals=decimals)
        units = (values * 10**decimals).round().astype(np.int64)
        is_shared = count_holders(codes, None if people is None else people[is_known]) >= SHARED_BY
        evidence = units[(units != 0) & (is_shared | (len(units) >= SHARED_BY))]
        size = int(np.gcd.reduce(np.diff(evidence)))
        if not size or ((units[units != 0] - evidence[0]) % size).any():
            return cls(decimals=decimals)
        return cls(size / 10**decimals, int(evidence[0]) % size / 10**decimals, decimals)

    def round(self, numbers: np.ndarray) -> np.ndarray:
        """Return the nearest numbers on the grid. Zeros stay, and no number crosses zero."""
        if self.size:
            nearest = self.origin + self.size * np.round((numbers - self.origin) / self.size)
            numbers = np.where(np.sign(nearest) == np.sign(numbers), nearest, 0 * np.abs(numbers))
        return numbers if self.decimals is None else numbers.round(self.decimals)


def _decimals(values: np.ndarray, dtype: np.dtype) -> int | None:
    """Return how many decimal places the values have, or None if that is ten or more."""
    return next((places for places in range(10) if (values.round(places).astype(dtype) == values).all()), None)
