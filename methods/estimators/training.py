"""Training an estimator with row weights, and with rows to stop early on that share no person with the others."""

from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn import config_context
from sklearn.base import is_classifier, is_regressor
from sklearn.metrics import get_scorer
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from evenhand.datasets import Dataset
from evenhand.datasets.splits import hold_out
from evenhand.methods.estimators.parts import BOOSTING, all_parts
from evenhand.methods.networks.classifier import Perceptron
from evenhand.methods.solvers.blend import FOLDS, Blend

STOPS_EARLY_ABOVE = 10_000
"""With more rows than this, scikit-learn's boosting holds some out by default."""

Stopping = tuple[np.ndarray, np.ndarray]
"""The positions of the rows to train on, and of those to stop on."""


def unweighted_part(estimator: Any) -> Any:
    """Return the classifier, within a Pipeline or another wrapper, that takes no weights. None if all do."""
    if isinstance(estimator, Pipeline):
        return unweighted_part(estimator.steps[-1][1])
    if has_fit_parameter(estimator, "sample_weight"):
        return None
    inner = estimator.get_params(deep=False)
    members = [member for _, member in inner.get("estimators", ()) if member != "drop"] or [inner.get("estimator")]
    if members[0] is None:
        return estimator
    return next((part for part in map(unweighted_part, members) if part is not None), None)


def stopping_rows(estimator: Any, train: Dataset, seed: int) -> Stopping | None:
    """Return a split by person where an estimator would otherwise draw its early-stopping rows one by one."""
    if isinstance(estimator, Blend) and train.people is not None:
        return hold_out(train, 1 / FOLDS, seed)
    stopper = _early_stopper(estimator)
    if stopper is None or train.people is None or not isinstance(stopper.validation_fraction, int | float):
        return None
    if not (len(train) > STOPS_EARLY_ABOVE if stopper.early_stopping == "auto" else stopper.early_stopping):
        return None
    size = stopper.validation_fraction
    kept, held = hold_out(train, size if size < 1 else size / len(train), seed)
    return (kept, held) if len(held) else None


def train_estimator(
    estimator: Any, X: Any, y: np.ndarray, weights: np.ndarray | None, stopping: Stopping | None = None
) -> Any:
    """Fit an estimator and return it. Weights reach the classifiers in it, and not the steps that prepare features."""
    given = {} if weights is None else {"sample_weight": weights}
    if stopping is not None and isinstance(estimator, Blend):
        given["held_out"] = stopping[1]
    elif stopping is not None:
        kept, held = stopping
        given = {"X_val": _take(X, held), "y_val": y[held]}
        if weights is not None:
            given |= {"sample_weight": weights[kept], "sample_weight_val": weights[held]}
        X, y = _take(X, kept), y[kept]
        _early_stopper(estimator).set_params(early_stopping=True)
    parts = all_parts(estimator) if given else []
    takes_them = has_fit_parameter(estimator, "sample_weight") and not any(isinstance(p, Pipeline) for p in parts)
    by_routing = bool(given) and not takes_them
    with config_context(enable_metadata_routing=by_routing):
        if by_routing:
            for part in parts:
                _request(part, list(given))
        estimator.fit(X, y, **given)
    return estimator


def _request(part: Any, names: list[str]) -> None:
    """Tell scikit-learn's metadata routing which of the named arguments one part is to get."""
    if isinstance(part, Pipeline):
        if "X_val" in names:
            part.set_params(transform_input=["X_val"])
        return
    if taken := [name for name in names if has_fit_parameter(part, name)]:
        predicts = is_classifier(part) or is_regressor(part)
        part.set_fit_request(**dict.fromkeys(taken, predicts))
        if predicts and hasattr(part, "set_score_request"):
            part.set_score_request(sample_weight=True)
    elif isinstance(scoring := getattr(part, "scoring", None), str):  # A search, which must weight its scores too.
        part.set_params(scoring=get_scorer(scoring).set_score_request(sample_weight=True))


def _take(X: Any, rows: np.ndarray) -> Any:
    return X[rows] if issparse(X) else X.take(rows, axis=0)


def _early_stopper(estimator: Any) -> Any:
    """Return scikit-learn's boosting or ``mlp`` if that is what gets all the training rows, and else None."""
    if isinstance(estimator, Pipeline):
        return _early_stopper(estimator.steps[-1][1])
    if isinstance(estimator, FixedThresholdClassifier):
        return _early_stopper(estimator.estimator)
    return estimator if isinstance(estimator, BOOSTING | Perceptron) else None
