"""Support vector machines that give ``SVC``'s answers in a fraction of its time."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
from pydantic import NonNegativeFloat, PositiveFloat
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC, LinearSVC

EXACT_UP_TO = 5000
"""With more distinct rows, the linear SVM is liblinear's, whose penalty on the intercept then no longer shows."""


@dataclass(kw_only=True, eq=False, repr=False)
class _SVM(ClassifierMixin, BaseEstimator):
    C: PositiveFloat = 1.0

    def predict(self, X: sparse.csr_matrix) -> np.ndarray:
        return np.asarray(self.classes_[(self.decision_function(X) > 0).astype(int)])


class LinearSVM(_SVM):
    """``SVC(kernel="linear")``."""

    id = "svm-linear"

    def fit(self, X: sparse.csr_matrix, y: np.ndarray, sample_weight: np.ndarray | None = None) -> Self:
        rows, labels, weights = _merge_equal_rows(X, y, sample_weight)
        if len(labels) <= EXACT_UP_TO:
            model = SVC(kernel="linear", C=self.C, random_state=0).fit(rows.toarray(), labels, sample_weight=weights)
        else:  # liblinear converges sooner on the rows as they are.
            model = LinearSVC(loss="hinge", C=self.C, tol=0.01, max_iter=100_000, random_state=0)
            model.fit(X, y, sample_weight=sample_weight)
        self.classes_, self.coef_, self.intercept_ = model.classes_, model.coef_[0], model.intercept_[0]
        return self

    def decision_function(self, X: sparse.csr_matrix) -> np.ndarray:
        return np.asarray(X @ self.coef_ + self.intercept_)


@dataclass(kw_only=True, eq=False, repr=False)
class RbfSVM(_SVM):
    """``SVC(kernel="rbf")``."""

    id = "svm-rbf"

    gamma: NonNegativeFloat | Literal["scale", "auto"] = "scale"

    def fit(self, X: sparse.csr_matrix, y: np.ndarray, sample_weight: np.ndarray | None = None) -> Self:
        X = sparse.csr_matrix(X)
        variance = X.power(2).mean() - X.mean() ** 2  # Of all rows, which merging would change.
        named = {"scale": 1 / (X.shape[1] * variance) if variance > 1e-12 else 1.0, "auto": 1 / X.shape[1]}
        self.gamma_ = named[self.gamma] if isinstance(self.gamma, str) else self.gamma
        rows, labels, weights = _merge_equal_rows(X, y, sample_weight)
        model = SVC(C=self.C, gamma=self.gamma_, shrinking=False, cache_size=1000, random_state=0)
        model.fit(rows.toarray(), labels, sample_weight=weights)
        self.classes_, self.intercept_ = model.classes_, model.intercept_[0]
        self.support_vectors_, self.dual_coef_ = model.support_vectors_, model.dual_coef_[0]
        return self

    def decision_function(self, X: sparse.csr_matrix) -> np.ndarray:
        X = sparse.csr_matrix(X)
        first, inverse = _distinct(X)
        parts = np.array_split(X[first].toarray(), 1 + len(first) // 256)
        margins = [rbf_kernel(part, self.support_vectors_, gamma=self.gamma_) @ self.dual_coef_ for part in parts]
        return np.asarray(np.concatenate(margins)[inverse] + self.intercept_)


def _merge_equal_rows(
    X: sparse.csr_matrix, y: np.ndarray, weights: np.ndarray | None
) -> tuple[sparse.csr_matrix, np.ndarray, np.ndarray]:
    """Return each distinct (row, label) once, with its total weight. The SVM's objective stays the same."""
    X, y = sparse.csr_matrix(X), np.asarray(y)
    _, row = _distinct(X)
    _, first, inverse = np.unique(2 * row + (y == y[0]), return_index=True, return_inverse=True)
    return X[first], y[first], np.bincount(inverse, weights).astype(float)


def _distinct(X: sparse.csr_matrix) -> tuple[np.ndarray, np.ndarray]:
    """Return the first position of each distinct row, and each row's number among them."""
    projection = X @ np.random.default_rng(0).random(X.shape[1])  # Sorting one number per row is far quicker.
    _, first, inverse = np.unique(projection, return_index=True, return_inverse=True)
    return first, inverse
