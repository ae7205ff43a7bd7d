"""Gaps as scorers for scikit-learn's searches and cross-validation."""

from dataclasses import dataclass
from typing import Any, Self

from numpy.typing import ArrayLike

from evenhand.metrics.functions import measure_or_warn
from evenhand.metrics.inputs import as_predictions
from evenhand.metrics.registry import METRICS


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
