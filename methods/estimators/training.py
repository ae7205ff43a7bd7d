"""Training an estimator with row weights, and with rows to stop early on that share no person with the others."""

from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.base import is_classifier
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import get_scorer
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from evenhand.datasets import Dataset
from evenhand.datasets.splits import hold_out
from evenhand.methods.estimators.parts import all_parts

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
    """Return a split by person where boosting would otherwise draw its early-stopping rows one by one."""
    boosting = _boosting(estimator)
    if boosting is None or train.people is None or not isinstance(boosting.validation_fraction, int | float):
        return None
    if not (len(train) > STOPS_EARLY_ABOVE if boosting.early_stopping == "auto" else boosting.early_stopping):
        return None
    size = boosting.validation_fraction
    kept, held = hold_out(train, size if size < 1 else size / len(train), seed)
    return (kept, held) if len(held) else None


def train_estimator(
    estimator: Any, X: Any, y: np.ndarray, weights: np.ndarray | None, stopping: Stopping | None = None
) -> Any:
    """Fit an estimator and return it. Weights reach the classifiers in it, and not the steps that prepare features."""
    given = {} if weights is None else {"sample_weight": weights}
    if stopping is not None:
        kept, held = stopping
        given = {"X_val": X.take(held, axis=0), "y_val": y[held]}
        if weights is not None:
            given |= {"sample_weight": weights[kept], "sample_weight_val": weights[held]}
        X, y = X.take(kept, axis=0), y[kept]
        _boosting(estimator).set_params(early_stopping=True)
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
        part.set_fit_request(**dict.fromkeys(taken, is_classifier(part)))
        if is_classifier(part) and hasattr(part, "set_score_request"):
            part.set_score_request(sample_weight=True)
    elif isinstance(scoring := getattr(part, "scoring", None), str):  # A search, which must weight its scores too.
        part.set_params(scoring=get_scorer(scoring).set_score_request(sample_weight=True))


def _boosting(estimator: Any) -> Any:
    """Return scikit-learn's boosting if that is what gets all the training rows, and else None."""
    if isinstance(estimator, Pipeline):
        return _boosting(estimator.steps[-1][1])
    if isinstance(estimator, FixedThresholdClassifier):
        return _boosting(estimator.estimator)
    return estimator if isinstance(estimator, HistGradientBoostingClassifier) else None
