"""A few features with a few ordered levels each, for a method that needs every combination of values."""

import numpy as np
import pandas as pd
from scipy.special import xlogy
from sklearn.tree import DecisionTreeClassifier

from evenhand.datasets import Dataset
from evenhand.datasets.encoding import tree_center
from evenhand.methods.rows.weights import row_weights

RARE_BELOW = 10
"""The rate of a category with fewer rows would do little but repeat their labels."""


class Coarsening:
    """The features that together say most about the label, each cut where that says most.

    Numbers keep their order, and a missing one counts as the median. Categories are ordered by their favorable rate,
    and one that is rare or unseen in training has the overall rate.

    Attributes
    ----------
    shape : tuple of int
        The number of levels of each of ``columns``.
    """

    def __init__(self, train: Dataset, features: int | list[str], levels: int) -> None:
        self.rates: dict[str, pd.Series] = {}
        self.fillers: dict[str, float] = {}
        self.centers: dict[str, float] = {}
        self.cuts: dict[str, np.ndarray] = {}
        weights = row_weights(train)
        outcomes = pd.DataFrame({"favorable": weights * train.y, "total": weights})
        for name in train.X if isinstance(features, int) else features:
            column = train.X[name]
            if column.dtype == "category":
                by_category = outcomes.groupby(column.astype(object), dropna=False, sort=False)
                sums = by_category.sum()[by_category.size() >= RARE_BELOW]
                self.rates[name] = sums["favorable"] / sums["total"]
                self.fillers[name] = float(np.average(train.y, weights=weights))
            else:
                self.fillers[name] = column.median() if column.count() else 0
            self.centers[name] = tree_center(self._filled(column).to_numpy())
            tree = DecisionTreeClassifier(
                criterion="entropy", max_leaf_nodes=levels, min_samples_leaf=0.02, random_state=0
            )
            splits = tree.fit(self._numbers(column)[:, np.newaxis], train.y, sample_weight=weights).tree_
            self.cuts[name] = np.sort(splits.threshold[splits.feature == 0])
        self.columns = self._most_informative(train, features) if isinstance(features, int) else features
        self.shape = tuple(len(self.cuts[name]) + 1 for name in self.columns)

    def cells(self, X: pd.DataFrame) -> np.ndarray:
        """Return each row's combination of levels, as a flat index into ``shape``."""
        return np.asarray(np.ravel_multi_index([self._levels(X[name]) for name in self.columns], self.shape))

    def table(self, cells: np.ndarray) -> pd.DataFrame:
        """Return one categorical column of levels for each feature."""
        parts = zip(self.columns, np.unravel_index(cells, self.shape), self.shape, strict=True)
        return pd.DataFrame({name: pd.Categorical(levels, range(size)) for name, levels, size in parts})

    def _filled(self, column: pd.Series) -> pd.Series:
        numbers = column.astype(object).map(self.rates[column.name]) if column.name in self.rates else column
        return numbers.astype(float).fillna(self.fillers[column.name])

    def _numbers(self, column: pd.Series) -> np.ndarray:
        """Return single precision, as trees have it."""
        return np.asarray(self._filled(column) - self.centers[column.name], dtype=np.float32)

    def _levels(self, column: pd.Series) -> np.ndarray:
        return np.asarray(np.searchsorted(self.cuts[column.name], self._numbers(column)))

    def _most_informative(self, train: Dataset, count: int) -> list[str]:
        levels = {name: self._levels(column) for name, column in train.X.items()}
        cells = np.zeros(len(train), dtype=np.intp)
        chosen = []
        for _ in range(min(count, len(levels))):
            finer = {name: cells * (len(self.cuts[name]) + 1) + levels[name] for name in levels if name not in chosen}
            entropy = {name: _label_entropy(split, train) for name, split in finer.items()}
            chosen.append(min(entropy, key=entropy.__getitem__))
            cells = finer[chosen[-1]]
        return chosen


def _label_entropy(cells: np.ndarray, train: Dataset) -> float:
    weights = row_weights(train)
    sizes, by_label = np.bincount(cells, weights), np.bincount(2 * cells + train.y, weights)
    return float(xlogy(sizes, sizes).sum() - xlogy(by_label, by_label).sum())
