"""The metrics as functions in the style of ``sklearn.metrics``, and as scorers."""

import warnings
from dataclasses import dataclass, replace
from typing import Any, Protocol, Self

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


class MetricFunction(Protocol):
    """What every function here takes and returns."""

    def __call__(
        self,
        y_true: ArrayLike,
        y_pred: ArrayLike,
        *,
        sensitive_features: ArrayLike,
        favorable: object = None,
        privileged: object = None,
        sample_weight: ArrayLike | None = None,
    ) -> float: ...


def _function(name: str) -> MetricFunction:
    def function(
        y_true: ArrayLike,
        y_pred: ArrayLike,
        *,
        sensitive_features: ArrayLike,
        favorable: object = None,
        privileged: object = None,
        sample_weight: ArrayLike | None = None,
    ) -> float:
        predictions = as_predictions(
            y_true,
            y_pred,
            sensitive_features,
            favorable=favorable,
            privileged=privileged,
            weights=sample_weight,
            are_scores=METRICS[name].reads == "scores",
        )
        return _measure(name, predictions)

    function.__name__ = function.__qualname__ = name
    return function


def _measure(name: str, predictions: Predictions) -> float:
    value, reason = METRICS[name].measure(predictions)
    if reason:
        warnings.warn(f"{name} is undefined: {reason}.", RuntimeWarning, stacklevel=3)
    return value


def _documented(name: str) -> MetricFunction:
    function, metric = _function(name), METRICS[name]
    function.__doc__ = metric.meaning + _PARAMETERS.format(first=_SCORES if metric.reads == "scores" else _DECISIONS)
    return function


dataset_risk_difference = _documented("dataset_risk_difference")
risk_difference = _documented("risk_difference")
joint_risk_difference = _documented("joint_risk_difference")
disparate_impact = _documented("disparate_impact")
equal_opportunity = _documented("equal_opportunity")
equalized_odds = _documented("equalized_odds")
prejudice_index = _documented("prejudice_index")
npi = _documented("npi")
nmi = _documented("nmi")
pi_over_mi = _documented("pi_over_mi")
fpr_gap = _documented("fpr_gap")
precision_gap = _documented("precision_gap")
worst_group_accuracy = _documented("worst_group_accuracy")
auc_gap = _documented("auc_gap")
calibration_gap = _documented("calibration_gap")
score_distance = _documented("score_distance")


def generalized_entropy(
    y_true: ArrayLike, y_pred: ArrayLike, *, favorable: object = None, sample_weight: ArrayLike | None = None
) -> float:
    """The generalized entropy index, with α = 2, of the benefits ŷ − y + 1. It needs no groups.

    Examples
    --------
    >>> generalized_entropy([1, 0, 1, 0], [1, 0, 0, 1])
    0.25
    """
    return _measure("generalized_entropy", as_predictions(y_true, y_pred, favorable=favorable, weights=sample_weight))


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
    return _measure("consistency", replace(predictions, neighbors=neighbors))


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
    choices = [name for name, m in METRICS.items() if m.formula and m.gap and not m.of_table]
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
        value = _function(self.metric)(
            y_true,
            decisions,
            sensitive_features=sensitive_features,
            favorable=self.favorable,
            sample_weight=sample_weight,
        )
        return -(1 - value) if METRICS[self.metric].better == "one" else -value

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
