"""A column as numbered levels: its categories or its distinct numbers in order, and then the missing value."""

import numpy as np
import pandas as pd
from scipy.special import ndtri

from evenhand.datasets.encoding import category_codes, seen_categories
from evenhand.datasets.number_curve import NumberCurve, Step

MOST_INDICATORS = 40  # Only so many categories of a column get a term in the linear scores.
HEAVY_SHARE, MOST_HEAVY = 0.06, 4  # A number that so many rows hold, such as a gain of 0, also gets one.
SPREAD_WEIGHT, HEAVY_WEIGHT = 0.6, 2  # How much a number's other terms count beside its normal score.


class Categories:
    """A categorical column.

    Attributes
    ----------
    terms : array of shape (levels, terms)
        What each level contributes to a linear model.
    """

    def __init__(self, column: pd.Series) -> None:
        self.dtype, self.categories = column.dtype, seen_categories(column)
        counts = np.bincount(self.levels(column), minlength=len(self.categories) + 1)
        self.terms = _indicators(counts, np.argsort(-counts, kind="stable")[: min(MOST_INDICATORS, (counts > 0).sum())])

    def levels(self, column: pd.Series) -> np.ndarray:
        """Return each cell's level. A category that training did not see counts as missing."""
        return np.asarray(category_codes(column, self.categories) % (len(self.categories) + 1))

    training_levels = levels

    def values(self, levels: np.ndarray, rng: np.random.Generator) -> pd.Series:
        """Return the cells that have these levels."""
        codes = np.append(self.dtype.categories.get_indexer(self.categories), -1)
        return pd.Series(pd.Categorical.from_codes(codes[levels], dtype=self.dtype))


class Numbers:
    """A numeric column. It holds no number that only a few people have, and so cannot hand one out.

    Attributes
    ----------
    terms : array of shape (levels, terms)
        What each level contributes to a linear model: the normal score of its rank, the size of that score, and
        whether it is a heavy value or missing.
    quantiles : array
        Each level's quantile bin.
    """

    def __init__(self, column: pd.Series, people: np.ndarray | None, bins: int) -> None:
        self.dtype, self.curve, self.step = column.dtype, NumberCurve(column, people), Step.of(column, people)
        edges = self.curve.edges
        self.middles = (edges[:-1] + edges[1:]) / 2
        ranks = self.middles / max(edges[-1], 1)
        self.quantiles = np.append(np.floor(bins * ranks) if len(ranks) > bins else np.arange(len(ranks)), -bins)

        counts = np.append(np.diff(edges), len(column) - edges[-1])
        most_held = np.argsort(-counts[:-1], kind="stable")[:MOST_HEAVY]
        heavy = most_held[counts[most_held] >= HEAVY_SHARE * len(column)]
        special = np.append(heavy, len(ranks)) if column.hasnans else heavy
        scores = np.append(ndtri(ranks), 0)
        terms = np.column_stack([scores, SPREAD_WEIGHT * np.abs(scores), HEAVY_WEIGHT * _indicators(counts, special)])
        self.terms = (terms - counts @ terms / len(column)).astype(np.float32)

    def training_levels(self, column: pd.Series) -> np.ndarray:
        """Return the level of each cell of the training column."""
        return np.unique(column.to_numpy(dtype=float), return_inverse=True)[1]

    def levels(self, column: pd.Series) -> np.ndarray:
        """Return the level that is nearest to each cell."""
        numbers, typical = column.to_numpy(dtype=float), self.curve.at(self.middles)
        nearest = np.searchsorted((typical[:-1] + typical[1:]) / 2, numbers)
        return np.where(np.isnan(numbers), len(self.middles), nearest)

    def values(self, levels: np.ndarray, rng: np.random.Generator) -> pd.Series:
        """Return a cell for each level: its number if enough people share that, and otherwise one nearby."""
        numbers = np.full(len(levels), np.nan)
        known = levels < len(self.middles)
        ranks = rng.uniform(self.curve.edges[levels[known]], self.curve.edges[levels[known] + 1])
        numbers[known] = self.step.round(self.curve.at(ranks))
        return pd.Series(numbers).astype(self.dtype)


Column = Categories | Numbers


def _indicators(counts: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """Return, for each level, whether it is each chosen one, less the share of rows that are."""
    is_chosen = np.arange(len(counts))[:, np.newaxis] == chosen
    return np.asarray(is_chosen - counts[chosen] / counts.sum(), dtype=np.float32)
