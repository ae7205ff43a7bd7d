"""The classifier ``blend``: boosting and logistic regression, each counting as far as it predicts held-out rows."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from evenhand.datasets.encoding import OneHotEncoding, for_training

BOOSTING = {"max_iter": 60, "learning_rate": 0.2, "min_samples_leaf": 5}
LINEAR_C = 0.3  # The inverse of the linear model's penalty.
LEAST_CHANCE = 1e-4  # Neither model may be surer than this, so that the other can overrule it.
FOLDS = 3  # One of so many parts of the rows is held out.


def fit_boosting(
    matrix: np.ndarray,
    is_category: np.ndarray,
    y: np.ndarray,
    weights: Any,
    seed: int | None,
    settings: Mapping[str, float],
) -> Any:
    """Return a fitted model whose trees have more leaves the more rows there are."""
    model = HistGradientBoostingClassifier(
        **settings,
        max_leaf_nodes=int(np.clip(np.sqrt(len(y)) / 8, 3, 31)),
        l2_regularization=5,
        early_stopping=False,
        categorical_features=is_category,
        random_state=seed,
    )
    can_learn = np.ptp(y) > 0 and matrix.size > 0
    return (model if can_learn else DummyClassifier()).fit(matrix, y, sample_weight=weights)


class Blend(ClassifierMixin, BaseEstimator):
    """A weighted mean of the log-odds of boosted trees and of logistic regression.

    Trees find steps and interactions, and a linear model needs fewer rows where the truth is smooth. Both are trained
    on two thirds of the rows, and the trees get the share that gives the least log loss on the others. Then both are
    trained on all rows.

    Parameters
    ----------
    categorical_features : array of bool, optional
        Which columns hold the codes of categories. ``Classifier`` sets it.

    Attributes
    ----------
    tree_share_ : float
        The weight of the trees, from 0 to 1.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(600, 2))
    >>> round(Blend(random_state=0).fit(X, X[:, 0] * X[:, 1] > 0).tree_share_, 1)
    1.0
    """

    max_bins = 255  # Those of its trees, which the encoding of the features must suit.

    def __init__(self, *, categorical_features: ArrayLike | None = None, random_state: int | None = None) -> None:
        self.categorical_features = categorical_features
        self.random_state = random_state

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def fit(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None, held_out: ArrayLike | None = None
    ) -> Self:
        """Train. ``held_out`` has the positions of the rows that set the share, if they are not to be drawn here."""
        matrix, labels = validate_data(self, X, y, ensure_all_finite="allow-nan", ensure_min_features=0)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        weights = np.ones(len(codes)) if sample_weight is None else np.asarray(sample_weight, dtype=float)
        if held_out is None:
            by_class = np.lexsort([np.random.default_rng(self.random_state).random(len(codes)), codes])
            held_out = by_class[1::FOLDS]
        held = np.isin(np.arange(len(codes)), held_out)
        self.tree_share_ = 0.5
        if weights[held].any() and weights[~held].any():
            trial = _BothModels(self, matrix[~held], codes[~held], weights[~held])
            by_trees, linear = trial.log_chances(matrix[held])
            self.tree_share_ = _best_share(by_trees, linear, codes[held], weights[held])
        self.models_ = _BothModels(self, matrix, codes, weights)
        return self

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """Return each row's chance of each of ``classes_``."""
        check_is_fitted(self)
        matrix = validate_data(self, X, reset=False, ensure_all_finite="allow-nan", ensure_min_features=0)
        by_trees, linear = self.models_.log_chances(matrix)
        return np.asarray(softmax(self.tree_share_ * by_trees + (1 - self.tree_share_) * linear, axis=1))

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Return each row's likeliest class."""
        return np.asarray(self.classes_[self.predict_proba(X).argmax(axis=1)])


class _BothModels:
    """The trees and the linear model, trained on the same rows."""

    def __init__(self, blend: Blend, matrix: np.ndarray, codes: np.ndarray, weights: np.ndarray) -> None:
        self.classes = len(blend.classes_)
        given = blend.categorical_features
        self.is_category = np.zeros(matrix.shape[1], bool) if given is None else np.asarray(given, dtype=bool)
        self.is_known = ~np.isnan(matrix).all(axis=0)
        # Boosting finds its bins far more slowly with weights, even equal ones.
        given_weights = None if (weights == 1).all() else weights
        known = matrix[:, self.is_known]
        self.trees = fit_boosting(
            known, self.is_category[self.is_known], codes, given_weights, blend.random_state, BOOSTING
        )
        self.linear = None
        if not isinstance(self.trees, DummyClassifier):
            self.encoding = OneHotEncoding(self._table(matrix))
            # Cholesky's cost grows with the cube of the number of classes.
            linear = LogisticRegression(C=LINEAR_C, solver="newton-cholesky" if self.classes == 2 else "newton-cg")
            self.linear = linear.fit(for_training(self.encoding.sparse(self._table(matrix))), codes, given_weights)

    def log_chances(self, matrix: np.ndarray) -> np.ndarray:
        """Return the trees' and the linear model's, in the shape (2, rows, classes)."""
        chances = np.zeros((2, len(matrix), self.classes))
        chances[:, :, self.trees.classes_] = self.trees.predict_proba(matrix[:, self.is_known])
        if self.linear is not None:
            chances[1][:, self.linear.classes_] = self.linear.predict_proba(self.encoding.sparse(self._table(matrix)))
        return np.asarray(np.log(chances.clip(min=LEAST_CHANCE)))

    def _table(self, matrix: np.ndarray) -> pd.DataFrame:
        return pd.DataFrame(matrix).astype(dict.fromkeys(np.flatnonzero(self.is_category), "category"))


def _best_share(by_trees: np.ndarray, linear: np.ndarray, codes: np.ndarray, weights: np.ndarray) -> float:
    def log_loss(share: float) -> float:
        blended = log_softmax(share * by_trees + (1 - share) * linear, axis=1)
        return -float(np.average(blended[np.arange(len(codes)), codes], weights=weights))

    return float(minimize_scalar(log_loss, bounds=(0, 1), options={"xatol": 1e-3}).x)
