"""The correlation remover, from fairlearn."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.linear_model import LinearRegression

from evenhand.datasets import Dataset
from evenhand.datasets.encoding import OneHotEncoding
from evenhand.methods.base import Strength
from evenhand.methods.kinds import Preprocessor
from evenhand.methods.rows.weights import row_weights

MOST_CATEGORIES = 100


class CorrelationRemover(Preprocessor):
    """Subtract from each one-hot encoded feature its linear regression on the group.

    Parameters
    ----------
    alpha : float
        The share of the regression that is subtracted.

    Notes
    -----
    It equalizes the groups' means and nothing else. A column of 0s and 1s gets two other values in each group, so a
    tree can read both the old value and the group from it. On Adult it therefore halves the gap of ``logistic`` and
    does not cut that of ``boosting``. fairlearn takes no row weights, so with those the regression is made here.

    A feature keeps its 100 most common categories. The result has no zeros, so each further one would slow every
    classifier, and a linear one would hide the groups' difference in the extreme weights of rare categories.
    """

    citation = "Weerts, Dudík, Edgar, Jalali, Lutz and Madaio (2023), JMLR"
    strength = Strength("alpha", grid=(0.5, 0.75, 1))
    needs_group = True
    takes_weights = True

    def __init__(self, *, alpha: float = 1, classifier: Any = "logistic", random_state: int | None = None) -> None:
        self.alpha = alpha
        self.classifier = classifier
        self.random_state = random_state

    def check_params(self) -> None:
        self.require("alpha", 0 <= self.alpha <= 1, "from 0 to 1")

    def repair(self, train: Dataset) -> Dataset:
        from fairlearn import preprocessing

        self.encoding_ = OneHotEncoding(train.X, most_categories=MOST_CATEGORIES)
        indicators = list(range(len(self.groups_) - 1))
        matrix = self._matrix(train.X, train.groups)
        if train.weights is None:
            self.remover_ = preprocessing.CorrelationRemover(sensitive_feature_ids=indicators, alpha=self.alpha)
            self.remover_.fit(matrix)
        else:
            self.remover_ = _WeightedRemover(matrix, len(indicators), row_weights(train), self.alpha)
        return replace(train, X=self.transform_rows(train.X, train.groups))

    def transform_rows(self, X: pd.DataFrame, groups: pd.Series | None) -> pd.DataFrame:
        # Of a copy of the group only rounding error is left. It still follows the group, and scaling would restore it.
        return pd.DataFrame(self.remover_.transform(self._matrix(X, groups)).round(9))

    def _matrix(self, X: pd.DataFrame, groups: pd.Series | None) -> np.ndarray:
        return np.hstack([pd.get_dummies(groups, drop_first=True, dtype=float), self.encoding_.dense(X)])


class _WeightedRemover:
    """fairlearn's transformation by weighted least squares. The first columns of a matrix indicate the groups."""

    def __init__(self, matrix: np.ndarray, indicators: int, weights: np.ndarray, alpha: float) -> None:
        groups, features = np.hsplit(matrix, [indicators])
        self.shares = np.average(groups, axis=0, weights=weights)
        self.slopes = alpha * LinearRegression().fit(groups, features, sample_weight=weights).coef_.T

    def transform(self, matrix: np.ndarray) -> np.ndarray:
        groups, features = np.hsplit(matrix, [len(self.shares)])
        return np.asarray(features - (groups - self.shares) @ self.slopes)
