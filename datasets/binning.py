"""Every column as a few numbered bins, and the way back to valid values. Generators model the bins."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from evenhand.datasets.encoding import category_codes, seen_categories
from evenhand.datasets.number_curve import SHARED_BY, NumberCurve

MOST_CATEGORIES = 128
"""The most bins of a categorical column. A network's size grows with the square of all bins."""


def even_draws(counts: np.ndarray, rows: int, rng: np.random.Generator) -> np.ndarray:
    """Return bin numbers in random order, each at its share of ``counts`` to within one row, however small it is."""
    return rng.permutation(np.searchsorted((counts / counts.sum()).cumsum()[:-1], (np.arange(rows) + 0.5) / rows))


class Binning:
    """Bins for each column of a training table. Missing values have a bin of their own.

    Parameters
    ----------
    people : array, optional
        Who each row is about, as in ``Dataset.people``. A number comes back as it is only if ten people hold it.

    Attributes
    ----------
    sizes : list of int
        The number of bins of each column.

    Examples
    --------
    >>> X = pd.DataFrame({"gain": [0] * 60 + list(range(100, 140))})
    >>> binning = Binning(X, bins=4)
    >>> np.bincount(binning.encode(X)[:, 0])
    array([60, 10, 10, 10, 10])
    """

    def __init__(self, X: pd.DataFrame, *, bins: int, people: ArrayLike | None = None) -> None:
        owners = None if people is None else np.asarray(people)
        self.columns = {
            name: _Categories(column) if column.dtype == "category" else _Numbers(column, bins, owners)
            for name, column in X.items()
        }
        self.sizes = [column.size for column in self.columns.values()]

    def encode(self, X: pd.DataFrame) -> np.ndarray:
        """Return each cell's bin. A value for which training made no bin gets one outside ``range(size)``."""
        return np.column_stack([column.encode(X[name]) for name, column in self.columns.items()])

    def decode(self, codes: np.ndarray, rng: np.random.Generator) -> pd.DataFrame:
        """Return a table of the training table's types, with each number drawn within its bin."""
        pairs = zip(self.columns.items(), codes.T, strict=True)
        return pd.DataFrame({name: column.decode(bins, rng) for (name, column), bins in pairs})


class _Categories:
    """A bin for each category. Beyond ``MOST_CATEGORIES``, the least common share the last one."""

    def __init__(self, column: pd.Series) -> None:
        self.dtype = column.dtype
        self.categories = seen_categories(column)
        counts = np.bincount(category_codes(column.dropna(), self.categories))
        if len(counts) > MOST_CATEGORIES:
            self.categories = self.categories[np.argsort(-counts, kind="stable")]
        self.pooled = np.sort(counts)[::-1][MOST_CATEGORIES - 1 :] if len(counts) > MOST_CATEGORIES else None
        self.known = min(len(counts), MOST_CATEGORIES)
        self.size = self.known + column.hasnans

    def encode(self, column: pd.Series) -> np.ndarray:
        codes = category_codes(column, self.categories)
        return np.where(codes == len(self.categories), self.known, codes.clip(max=MOST_CATEGORIES - 1))

    def decode(self, bins: np.ndarray, rng: np.random.Generator) -> pd.Series:
        codes = np.where(bins == self.known, -1, bins)
        if self.pooled is not None:
            last = codes == MOST_CATEGORIES - 1
            codes[last] += rng.choice(len(self.pooled), last.sum(), p=self.pooled / self.pooled.sum())
        lookup = np.append(self.dtype.categories.get_indexer(self.categories), -1)
        return pd.Series(pd.Categorical.from_codes(lookup[codes], dtype=self.dtype))


class _Numbers:
    """Quantile bins, and a bin of its own for a value that would fill one (a capital gain of 0)."""

    def __init__(self, column: pd.Series, bins: int, people: np.ndarray | None) -> None:
        self.dtype = column.dtype
        self.curve = NumberCurve(column, people)
        values, counts = np.unique(column.dropna().to_numpy(dtype=float), return_counts=True)
        alone = self.curve.is_shared & ((counts >= counts.sum() / bins) | (len(values) <= 2 * bins))
        light = np.where(alone, 0, counts)
        quantile = (light.cumsum() - light) // max(light.sum() / bins, SHARED_BY)
        opens_bin = (np.diff(quantile, prepend=-1) > 0) | alone | np.roll(alone, 1)
        self.lowest = values[opens_bin]
        self.ranks = np.append(self.curve.edges[:-1][opens_bin], counts.sum())
        self.size = len(self.lowest) + column.hasnans

    def encode(self, column: pd.Series) -> np.ndarray:
        numbers = column.to_numpy(dtype=float)
        return np.where(np.isnan(numbers), len(self.lowest), np.searchsorted(self.lowest[1:], numbers, side="right"))

    def decode(self, bins: np.ndarray, rng: np.random.Generator) -> pd.Series:
        numbers = np.full(len(bins), np.nan)
        known = bins < len(self.lowest)
        if known.any():
            ranks = rng.uniform(self.ranks[bins[known]], self.ranks[bins[known] + 1])
            numbers[known] = self.curve.at(ranks)
        return pd.Series(numbers).astype(self.dtype)
