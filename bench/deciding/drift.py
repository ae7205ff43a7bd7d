"""Whether new rows differ much from the training rows, told from shares of a few bins of each feature."""

import numpy as np
import pandas as pd

from evenhand.datasets.encoding import category_codes, seen_categories
from evenhand.datasets.errors import listed

BINS = 10
MUCH = 0.15
"""The share of rows that would have to change bins. Moving a bell curve by 0.4 standard deviations comes to this."""
BY_CHANCE = 0.8
"""Times the root of bins over rows, about twice the share that sampling alone gives."""
UNSEEN = 0.05
"""Categories that training lacked are reported when more than this share of the rows have them."""


class Profile:
    """The share of training rows in each tenth of a number, or in each of the most common categories."""

    def __init__(self, X: pd.DataFrame) -> None:
        self.rows = len(X)
        self.seen = {name: seen_categories(column) for name, column in X.items() if column.dtype == "category"}
        self.bins = {
            name: column.value_counts().index[:BINS].astype(object) if name in self.seen else _edges(column)
            for name, column in X.items()
        }
        self.shares = {name: self._shares(column) for name, column in X.items()}

    def differences(self, X: pd.DataFrame) -> list[str]:
        """Return a sentence on the features that have moved, and one on those with categories that are new."""
        limit = MUCH + BY_CHANCE * np.sqrt(BINS / min(len(X), self.rows))
        moved = {name: np.abs(self._shares(X[name]) - shares).sum() / 2 for name, shares in self.shares.items()}
        unseen = {name: (category_codes(X[name], seen) < 0).mean() for name, seen in self.seen.items()}
        sentences = []
        if shifted := sorted((name for name in moved if moved[name] > limit), key=lambda name: -moved[name]):
            sentences.append(
                f"The new rows differ much from the training rows in {listed(shifted)}: in the first, "
                f"{moved[shifted[0]]:.0%} of them would have to change to match. The study's values may not hold."
            )
        if new := sorted((name for name in unseen if unseen[name] > UNSEEN), key=lambda name: -unseen[name]):
            sentences.append(
                f"The new rows have categories that no training row had, in {listed(new)}: in the first, "
                f"{unseen[new[0]]:.0%} of them do."
            )
        return sentences

    def _shares(self, column: pd.Series) -> np.ndarray:
        """Return the share of each bin. Missing values have the last."""
        bins = self.bins[column.name]
        if column.name in self.seen:
            places = category_codes(column, bins) + 1
        else:
            numbers = column.to_numpy(dtype=float)
            places = np.where(np.isnan(numbers), len(bins) + 1, np.searchsorted(bins, numbers))
        return np.asarray(np.bincount(places, minlength=len(bins) + 2) / len(column))


def _edges(column: pd.Series) -> np.ndarray:
    """Return cuts near the deciles. Each lies between two values, so that none is a person's own."""
    numbers = column.dropna().to_numpy(dtype=float)
    values = np.unique(numbers)
    if len(values) < 2:
        return np.concatenate([values - 1e-6, values + 1e-6])
    deciles = np.quantile(numbers, np.arange(1, BINS) / BINS, method="lower")
    below = np.unique(np.searchsorted(values, deciles).clip(max=len(values) - 2))
    return np.asarray((values[below] + values[below + 1]) / 2)
