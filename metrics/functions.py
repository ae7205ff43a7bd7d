"""The metrics as functions in the style of ``sklearn.metrics``."""

import warnings
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from evenhand.metrics.inputs import as_matrix, as_predictions
from evenhand.metrics.predictions import Predictions
from evenhand.metrics.registry import METRICS

_PARAMETERS = """

    Parameters
    ----------
    {first}
    sensitive_features : array-like or DataFrame
        Each row's group. Several columns form their intersections.
    favorable : optional
        The value that is good for a person. It is needed unless the values are 0 and 1, where 1 is the default.
    privileged : optional
        Of two groups, the one that comes first in a signed difference. Without it a difference is the largest
        rate minus the smallest, and a ratio the smallest over the largest.
    sample_weight : array-like, optional

    Returns
    -------
    float
        NaN, with a warning that gives the reason, where the metric is undefined.
    """
_DECISIONS = """y_true, y_pred : array-like
        Labels and decisions, in one coding with two values. Rows are matched by position."""
_SCORES = """y_true, y_pred : array-like
        Labels, and scores that rise with the chance of the favorable label. Rows are matched by position."""
_NUMBERS = """y_true, y_pred : array-like
        Numbers, and their predictions. Rows are matched by position."""


def _function(name: str) -> Callable[..., float]:
    """Return a built-in metric as a function with a docstring."""
    reads = METRICS[name].reads

    def function(
        y_true: ArrayLike,
        y_pred: ArrayLike,
        *,
        sensitive_features: ArrayLike,
        favorable: object = None,
        privileged: object = None,
        sample_weight: ArrayLike | None = None,
    ) -> float:
        has_numbers = favorable is None and np.asarray(y_true).dtype.kind in "iuf"
        predictions = as_predictions(
            y_true,
            y_pred,
            sensitive_features,
            favorable=favorable,
            privileged=privileged,
            weights=sample_weight,
            are_scores=reads == "scores",
            are_numbers=reads == "numbers" or (has_numbers and METRICS[name].suits("number")),
        )
        return measure_or_warn(name, predictions)

    function.__name__ = function.__qualname__ = name
    function.__doc__ = METRICS[name].meaning + _PARAMETERS.format(
        first={"scores": _SCORES, "numbers": _NUMBERS}.get(reads, _DECISIONS)
    )
    return function


def measure_or_warn(name: str, predictions: Predictions) -> float:
    """Return a metric's value. If it is undefined, whoever called the caller is warned and told why."""
    value, reason = METRICS[name].measure(predictions)
    if reason:
        warnings.warn(f"{name} is undefined: {reason}.", RuntimeWarning, stacklevel=3)
    return value


dataset_risk_difference = _function("dataset_risk_difference")
risk_difference = _function("risk_difference")
joint_risk_difference = _function("joint_risk_difference")
disparate_impact = _function("disparate_impact")
equal_opportunity = _function("equal_opportunity")
equalized_odds = _function("equalized_odds")
prejudice_index = _function("prejudice_index")
npi = _function("npi")
nmi = _function("nmi")
pi_over_mi = _function("pi_over_mi")
fpr_gap = _function("fpr_gap")
precision_gap = _function("precision_gap")
worst_group_accuracy = _function("worst_group_accuracy")
auc_gap = _function("auc_gap")
calibration_gap = _function("calibration_gap")
score_distance = _function("score_distance")
mean_gap = _function("mean_gap")
error_gap = _function("error_gap")


def generalized_entropy(
    y_true: ArrayLike, y_pred: ArrayLike, *, favorable: object = None, sample_weight: ArrayLike | None = None
) -> float:
    """The generalized entropy index, with α = 2, of the benefits ŷ − y + 1. It needs no groups.

    Examples
    --------
    >>> generalized_entropy([1, 0, 1, 0], [1, 0, 0, 1])
    0.25
    """
    return measure_or_warn(
        "generalized_entropy", as_predictions(y_true, y_pred, favorable=favorable, weights=sample_weight)
    )


def consistency(
    X: ArrayLike,
    y_pred: ArrayLike,
    *,
    n_neighbors: int = 5,
    favorable: object = None,
    sample_weight: ArrayLike | None = None,
) -> float:
    """How alike the decisions of similar rows are, from 0 to 1.

    Each row is compared with the ``n_neighbors`` rows of ``X`` that are nearest to it, itself among them. Distances
    are Euclidean, so ``X`` must hold numbers on comparable scales.

    Examples
    --------
    >>> consistency([[0], [1], [10], [11]], [1, 1, 0, 1], n_neighbors=2)
    0.75
    """
    from sklearn.neighbors import NearestNeighbors

    predictions = as_predictions(y_pred, y_pred, favorable=favorable, weights=sample_weight)
    matrix = as_matrix(X, len(predictions))
    neighbors = NearestNeighbors(n_neighbors=n_neighbors).fit(matrix).kneighbors(matrix, return_distance=False)
    return measure_or_warn("consistency", replace(predictions, neighbors=neighbors))
