"""A column of scores with its cut-off, as a classifier, and a column of predictions as a regressor."""

from typing import Self

import numpy as np
import pandas as pd
from scipy.special import expit, logit
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.linear_model import LogisticRegression

from evenhand.datasets import InputError
from evenhand.datasets.reading.groups import CUTS

LEAST_SLOPE = 1e-3


class GivenColumn(BaseEstimator):
    """A model whose output is in a ``column`` of the table already."""

    column: str

    def _column(self, X: pd.DataFrame) -> pd.Series:
        """Return the scores in their own precision. In a wider one, a score of 0.7 would miss a cut-off of 0.7."""
        if missing := X[self.column].isna().sum():
            raise InputError(f"Column {self.column!r} has no score in {missing:,} rows. Fill it in, or remove those.")
        return X[self.column]


class PredictionColumn(RegressorMixin, GivenColumn):
    """Predicts the numbers in a column, or their ``log``."""

    def __init__(self, column: str, log: bool = False) -> None:
        self.column = column
        self.log = log

    def fit(self, X: pd.DataFrame, y: np.ndarray) -> Self:
        self.n_features_in_ = X.shape[1]
        return self

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        numbers = np.asarray(self._column(X), dtype=float)
        if self.log and (numbers <= 0).any():
            raise InputError(f"Column {self.column!r} holds 0 or less, which has no log.")
        return np.log(numbers) if self.log else numbers


class ScoreColumn(ClassifierMixin, GivenColumn):
    """Accepts the rows for which ``column sign cutoff`` holds, such as ``score >= 660``.

    Fitting changes neither a decision nor the order of the rows. It only learns which chance of the favorable outcome
    each score stands for, since post-processors work with chances.
    """

    def __init__(self, column: str, sign: str, cutoff: float) -> None:
        self.column = column
        self.sign = sign
        self.cutoff = cutoff

    def fit(self, X: pd.DataFrame, y: np.ndarray) -> Self:
        scores = self._scores(X)
        self.classes_ = np.array([0, 1])
        self.are_shares_ = bool(((scores >= 0) & (scores <= 1)).all())
        merits = self._merits(scores)
        center, scale = merits.mean(), merits.std() or 1.0
        line = LogisticRegression().fit(((merits - center) / scale)[:, np.newaxis], y)
        self.slope_ = max(line.coef_.item(), LEAST_SLOPE) / scale
        self.intercept_ = line.intercept_.item() - self.slope_ * center
        self.best_threshold_ = self._chances(np.array([self.cutoff])).item()
        return self

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        compare, _ = CUTS[self.sign]
        return np.asarray(compare(self._column(X), self.cutoff), dtype=np.int64)

    def predict_proba(self, X: pd.DataFrame) -> np.ndarray:
        # Rows at the cut-off itself must fall on their own side of its chance.
        chances = (self._chances(self._scores(X)) + 1e-12 * (2 * self.predict(X) - 1)).clip(0, 1)
        return np.column_stack([1 - chances, chances])

    def _scores(self, X: pd.DataFrame) -> np.ndarray:
        return np.asarray(self._column(X), dtype=float)

    def _merits(self, scores: np.ndarray) -> np.ndarray:
        """Return numbers that rise with the chance, on a scale that suits log-odds."""
        stretched = logit(scores.clip(1e-6, 1 - 1e-6)) if self.are_shares_ else scores
        return np.asarray(stretched if ">" in self.sign else -stretched)

    def _chances(self, scores: np.ndarray) -> np.ndarray:
        return np.asarray(expit(self.intercept_ + self.slope_ * self._merits(scores)))
