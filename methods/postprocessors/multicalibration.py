"""Multicalibration: scores that mean the same in every group."""

from dataclasses import dataclass
from typing import Annotated, ClassVar

import numpy as np
import pandas as pd
from pydantic import Field

from evenhand.datasets import Dataset
from evenhand.datasets.binning import Binning
from evenhand.methods.base import Strength
from evenhand.methods.inputs import group_codes
from evenhand.methods.kinds import Postprocessor
from evenhand.methods.rows.weights import row_weights

MOST_ROUNDS = 20
RANGES = 4  # Of a numeric feature.
CHANCE_ERROR = 1.5  # Three times the largest standard deviation of a label.
FEWEST_ROWS = 20  # A category with fewer is left alone.


@dataclass(kw_only=True, eq=False, repr=False)
class Multicalibration(Postprocessor):
    """Adjust the scores until they are calibrated within every group.

    Patch the scores until, in every group and bin of scores, their mean is within α of the favorable share.

    A *category* is the rows of one set whose scores are in one bin. A patch adds its error to its scores.

    Parameters
    ----------
    alpha : float
        α.
    bins : int
        The number of equally wide bins.
    with_features : bool
        Whether the sets are also each group's rows with one value, or one range, of one feature.

    Notes
    -----
    It aims at calibration and at no gap in decisions, which can stay or widen. It reads the training rows directly,
    without the paper's noisy oracle, and so leaves categories of under 20 rows alone. The sets by feature are so many
    that an error there must also exceed three standard errors. It stops after 20 rounds, and it omits the last step,
    which gives all rows of a bin one score and would lose their order.
    """

    citation = "Hébert-Johnson, Kim, Reingold and Rothblum (2018), ICML"
    strength = Strength("alpha", grid=(0.01, 0.025, 0.05, 0.1))
    tune: ClassVar = {"with_features": (False, True)}
    takes_weights = True
    follows_cutoff = True

    alpha: Annotated[float, Field(gt=0, le=1)] = 0.025
    bins: Annotated[int, Field(ge=1, le=1000)] = 10
    with_features: bool = False

    def adjust(self, scores: np.ndarray, train: Dataset) -> None:
        self.binning_ = Binning(train.X, bins=RANGES) if self.with_features else None
        partitions = self._partitions(train.X, train.groups)
        y, weights = train.y.to_numpy(), row_weights(train)
        self.patches_: list[tuple[int, pd.Series]] = []
        for _ in range(MOST_ROUNDS):
            patches_before = len(self.patches_)
            for position, sets in enumerate(partitions):
                categories = self._categories(sets, scores)
                names, category, sizes = np.unique(categories, return_inverse=True, return_counts=True)
                errors = np.bincount(category, weights * (y - scores)) / np.bincount(category, weights)
                is_by_group = position == len(partitions) - 1
                tolerances = self.alpha if is_by_group else np.maximum(self.alpha, CHANCE_ERROR / np.sqrt(sizes))
                is_off = (np.abs(errors) > tolerances) & (sizes >= FEWEST_ROWS)
                if is_off.any():
                    shifts = pd.Series(errors[is_off], index=names[is_off])
                    self.patches_.append((position, shifts))
                    scores = self._patch(scores, sets, shifts)
            if len(self.patches_) == patches_before:
                break

    def revise(self, scores: np.ndarray, X: pd.DataFrame, groups: pd.Series | None) -> np.ndarray:
        partitions = self._partitions(X, groups)
        for position, shifts in self.patches_:
            scores = self._patch(scores, partitions[position], shifts)
        return scores

    def decide(self, scores: np.ndarray, groups: pd.Series | None, rng: np.random.Generator) -> np.ndarray:
        return scores > self.cutoff_

    def _partitions(self, X: pd.DataFrame, groups: pd.Series | None) -> list[np.ndarray]:
        """Return the ways to divide the rows into sets, each as the number of every row's set. The groups come last."""
        codes = group_codes(groups)
        columns = list(self.binning_.encode(X).T) if self.binning_ else []
        return [*(column.astype(np.int64) * len(self.groups_) + codes for column in columns), codes]

    def _categories(self, sets: np.ndarray, scores: np.ndarray) -> np.ndarray:
        return np.asarray(sets * self.bins + (scores * self.bins).astype(np.int64).clip(max=self.bins - 1))

    def _patch(self, scores: np.ndarray, sets: np.ndarray, shifts: pd.Series) -> np.ndarray:
        added = shifts.reindex(self._categories(sets, scores), fill_value=0).to_numpy()
        return np.asarray(scores + added).clip(0, 1)
