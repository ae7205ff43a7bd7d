"""The metrics as functions in the style of ``sklearn.metrics``, and gaps as scorers for its searches."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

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


def fairness_scorer(metric: str, *, favorable: object = None) -> Any:
    """Return a scikit-learn scorer: minus the metric's distance from perfect fairness, so that higher is better.

    The groups reach it by metadata routing, which must be on. It hands them to a model that decides by group.

    Examples
    --------
    >>> from sklearn import config_context, dummy
    >>> X, y = [[0], [0], [0], [0]], [0, 1, 1, 1]
    >>> with config_context(enable_metadata_routing=True):
    ...     scorer = fairness_scorer("joint_risk_difference")
    ...     scorer(dummy.DummyClassifier().fit(X, y), X, y, sensitive_features=["a", "a", "b", "b"])
    -0.5
    """
    choices = [criterion.metric.id for criterion in METRICS.criteria.values() if criterion.metric.ranks_by_counts]
    if metric not in choices:
        raise ValueError(f"There is no fairness scorer {metric!r}. The choices are: {', '.join(choices)}.")
    return _FairnessScorer(metric, favorable)


@dataclass(eq=False)
class _FairnessScorer:
    """scikit-learn's own scorers pass nothing to ``predict``."""

    metric: str
    favorable: object
    weights_alias: bool | str | None = True

    def __call__(
        self, estimator: Any, X: Any, y_true: ArrayLike, *, sensitive_features: ArrayLike, sample_weight: Any = None
    ) -> float:
        from sklearn.utils.metadata_routing import get_routing_for_object

        takes_groups = get_routing_for_object(estimator).consumes("predict", ["sensitive_features"])
        decisions = estimator.predict(X, **dict.fromkeys(takes_groups, sensitive_features))
        # With no privileged group, gaps have no sign and ratios stay under 1: overshooting cannot score well.
        rows = as_predictions(y_true, decisions, sensitive_features, favorable=self.favorable, weights=sample_weight)
        return -float(METRICS.criterion(self.metric).unfairness(measure_or_warn(self.metric, rows)))

    def get_metadata_routing(self) -> Any:
        from sklearn.utils.metadata_routing import MetadataRequest

        request = MetadataRequest(owner="fairness_scorer")
        request.score.add_request(param="sensitive_features", alias=True)
        request.score.add_request(param="sample_weight", alias=self.weights_alias)
        return request

    def set_score_request(self, *, sample_weight: bool | str | None = True, sensitive_features: bool = True) -> Self:
        """Say whether weights that are routed count, or under which name they come, as for scikit-learn's scorers."""
        self.weights_alias = sample_weight
        return self
