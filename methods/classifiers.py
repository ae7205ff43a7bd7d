"""The downstream classifiers, each with the encoding that suits it. None of them sees the group."""

from functools import partial
from pkgutil import resolve_name
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.base import clone, is_classifier
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.validation import has_fit_parameter

from evenhand.datasets import Dataset, InputError
from evenhand.datasets.encoding import OneHotEncoding, OrdinalEncoding, for_training
from evenhand.datasets.errors import unknown
from evenhand.methods.solvers.svm import LinearSVM, RbfSVM
from evenhand.methods.spec import parse_spec

CLASSIFIERS = {
    # Newton's method reaches the optimum in under ten passes, where L-BFGS stops near it after a hundred.
    "logistic": partial(LogisticRegression, solver="newton-cholesky"),
    "boosting": partial(HistGradientBoostingClassifier),
    "svm-linear": partial(LinearSVM),
    "svm-rbf": partial(RbfSVM),
    "tree": partial(DecisionTreeClassifier, max_depth=5),
}
_CUT_AT_ONE_HALF = {make.func for make in CLASSIFIERS.values()}
_TAKE_SPARSE = (LogisticRegression, LinearSVM, RbfSVM)


def make_estimator(classifier: Any, **settings: Any) -> Any:
    """Return a new scikit-learn classifier from an id or import path with settings (``svm-rbf:C=10``), or an object."""
    name, typed = parse_spec(classifier) if isinstance(classifier, str) else (classifier, {})
    settings |= typed
    if not isinstance(classifier, str):
        estimator = clone(classifier, safe=False)
    elif name in CLASSIFIERS:
        estimator = CLASSIFIERS[name]()
    elif "." in name:
        try:
            estimator = resolve_name(name)()
        except (ImportError, AttributeError, TypeError, ValueError) as error:
            raise InputError(f"Cannot make the classifier {name!r}: {error}") from error
    else:
        raise unknown("classifier", name, CLASSIFIERS)
    if isinstance(estimator, type) or not (hasattr(estimator, "__sklearn_tags__") and is_classifier(estimator)):
        raise InputError(f"{name!r} is not a scikit-learn classifier.")
    for key in settings.keys() - estimator.get_params().keys():
        raise unknown(f"{name} parameter", key, estimator.get_params())
    estimator.set_params(**settings)
    if hasattr(estimator, "_parameter_constraints"):
        try:
            estimator._validate_params()
        except ValueError as error:
            raise InputError(str(error)) from error
    return estimator


class Classifier:
    """A seeded scikit-learn classifier together with its encoding of a feature table."""

    def __init__(self, classifier: Any, seed: int) -> None:
        self.estimator = make_estimator(classifier)
        unseeded = [key for key, value in self.estimator.get_params().items() if value is None]
        self.estimator.set_params(**{key: seed for key in unseeded if key.split("__")[-1] == "random_state"})

    def learn_encoding(self, X: pd.DataFrame) -> Any:
        """Fit the encoding alone and return the matrix, for methods that fit ``estimator`` themselves."""
        self.encoding: OrdinalEncoding | OneHotEncoding
        if isinstance(self.estimator, HistGradientBoostingClassifier):
            self.encoding = OrdinalEncoding(X)
            self.estimator.set_params(categorical_features=self.encoding.is_category)
        else:
            self.encoding = OneHotEncoding(X, for_trees=hasattr(self.estimator, "max_leaf_nodes"))
        matrix = self.encode(X)
        return for_training(matrix) if isinstance(self.estimator, LogisticRegression) else matrix

    def encode(self, X: pd.DataFrame) -> Any:
        """Return the matrix that ``estimator`` takes."""
        if isinstance(self.encoding, OneHotEncoding) and isinstance(self.estimator, _TAKE_SPARSE):
            return self.encoding.sparse(X)
        return self.encoding.dense(X)

    def require_weights(self) -> None:
        """Refuse an estimator that would ignore row weights."""
        if not has_fit_parameter(self.estimator, "sample_weight"):
            name = type(self.estimator).__name__
            raise InputError(f"This method weights rows, and {name} takes no sample_weight. Choose another classifier.")

    def fit(self, train: Dataset) -> Self:
        """Train on the features and labels, with the weights if there are any."""
        matrix = self.learn_encoding(train.X)
        weights = {}
        if train.weights is not None:
            self.require_weights()
            weights["sample_weight"] = train.weights.to_numpy()
        if train.y.nunique() == 1:  # A method that collapsed is a result to show, and most estimators would raise.
            self.estimator = DummyClassifier()
        self.estimator.fit(matrix, train.y.to_numpy(), **weights)
        return self

    def scores(self, X: pd.DataFrame) -> np.ndarray:
        """Return scores from 0 to 1 that are above one half where the estimator predicts the favorable outcome."""
        matrix = self.encode(X)
        if hasattr(self.estimator, "predict_proba"):
            scores = self.estimator.predict_proba(matrix) @ self.estimator.classes_
        elif hasattr(self.estimator, "decision_function"):
            scores = expit(self.estimator.decision_function(matrix))
        else:
            return np.asarray(self.estimator.predict(matrix), dtype=float)
        if type(self.estimator) in _CUT_AT_ONE_HALF:
            return np.asarray(scores)
        # An estimator may have a threshold of its own. Scores on the wrong side move just across, in their order.
        favorable = self.estimator.predict(matrix) == 1
        moved = 0.5 + 1e-6 * np.where(favorable, 1 + scores, scores - 1)
        return np.asarray(np.where(favorable == (scores > 0.5), scores, moved))
