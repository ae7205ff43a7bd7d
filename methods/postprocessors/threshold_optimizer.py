"""Group thresholds, from fairlearn."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from evenhand.datasets import Dataset
from evenhand.methods.base import Strength
from evenhand.methods.constraints import Constraint
from evenhand.methods.inputs import require_both_labels
from evenhand.methods.kinds import Postprocessor
from evenhand.methods.rows.weights import row_weights
from evenhand.methods.solvers.thresholds import GroupThresholds, best_thresholds

_IN_FAIRLEARN = {
    "demographic-parity": "demographic_parity",
    "equal-opportunity": "true_positive_rate_parity",
    "equalized-odds": "equalized_odds",
}


class ThresholdOptimizer(Postprocessor):
    """The most accurate thresholds per group that meet a constraint, randomized where needed.

    Parameters
    ----------
    constraint : {"demographic-parity", "equal-opportunity", "equalized-odds"}
    gap : float
        The gap allowed.

    Notes
    -----
    fairlearn knows no row weights, no cut-off but one half, and equalized odds at a gap of 0 only. In the other cases
    the same problem is solved here, exactly, for the costs of errors that the classifier's cut-off stands for.
    """

    citation = "Hardt, Price and Srebro (2016), NeurIPS"
    strength = Strength("gap", grid=(0, 0.01, 0.02, 0.04, 0.1))
    takes_weights = True
    follows_cutoff = True

    def __init__(
        self,
        *,
        constraint: Constraint = "demographic-parity",
        gap: float = 0,
        classifier: Any = "logistic",
        random_state: int | None = None,
    ) -> None:
        self.constraint = constraint
        self.gap = gap
        self.classifier = classifier
        self.random_state = random_state

    def check_params(self) -> None:
        self.require("gap", 0 <= self.gap <= 1, "from 0 to 1")

    def adjust(self, scores: np.ndarray, held_out: Dataset) -> None:
        from fairlearn import postprocessing

        require_both_labels(held_out, "its threshold cannot be set", among="held-out")
        relaxes_odds = self.constraint == "equalized-odds" and self.gap > 0
        if held_out.weights is not None or self.cutoff_ != 0.5 or relaxes_odds:
            self.thresholds_ = best_thresholds(
                scores,
                held_out.y.to_numpy(),
                held_out.group_codes,
                constraint=self.constraint,
                gaps=[self.gap],
                weights=row_weights(held_out),
                break_even=self.cutoff_,
            )
            return
        self.thresholds_ = postprocessing.ThresholdOptimizer(
            estimator=_GivenScores().fit(),
            constraints=_IN_FAIRLEARN[self.constraint],
            tol=self.gap or None,
            prefit=True,
            predict_method="predict",
        ).fit(scores[:, np.newaxis], held_out.y, sensitive_features=held_out.group_codes)

    def decide(self, scores: np.ndarray, groups: pd.Series | None, rng: np.random.Generator) -> np.ndarray:
        assert groups is not None
        codes, chances = groups.cat.codes.to_numpy(), np.empty(len(scores))
        for group in range(len(self.groups_)):
            chances[codes == group] = self._chances(scores[codes == group], group)
        return rng.random(len(scores)) < chances

    def _chances(self, scores: np.ndarray, group: int) -> np.ndarray:
        """Return the chance that a group's rule accepts each score. fairlearn's own draws depend on the batch."""
        if isinstance(self.thresholds_, GroupThresholds):
            return np.asarray(self.thresholds_.chances(scores, group)[0])
        rule = self.thresholds_.interpolated_thresholder_.interpolation_dict[group]
        chances = rule.p0 * rule.operation0(scores) + rule.p1 * rule.operation1(scores)
        ignored = rule.get("p_ignore", 0)
        return np.asarray(ignored * rule.get("prediction_constant", 0) + (1 - ignored) * chances)


class _GivenScores(BaseEstimator):
    """fairlearn asks an estimator for the scores. This one's only feature is the score."""

    def fit(self) -> Self:
        self.fitted_ = True
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return X[:, 0]
