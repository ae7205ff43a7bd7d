"""A threshold for each group."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from evenhand.datasets import Dataset
from evenhand.methods.base import Strength
from evenhand.methods.constraints import Constraint
from evenhand.methods.inputs import group_codes, require_both_labels
from evenhand.methods.kinds import Postprocessor
from evenhand.methods.parameters import Share
from evenhand.methods.rows.weights import row_weights
from evenhand.methods.solvers.thresholds import best_thresholds


@dataclass(kw_only=True, eq=False, repr=False)
class ThresholdOptimizer(Postprocessor):
    """The most accurate thresholds per group that meet a constraint, randomized where needed.

    Parameters
    ----------
    constraint : {"demographic-parity", "equal-opportunity", "equalized-odds"}
    gap : float
        The gap allowed.

    Notes
    -----
    The problem is solved exactly, with any row weights, for the costs of errors that the classifier's cut-off stands
    for. fairlearn solves it on a grid, and reaches the same accuracy to within 0.0005 in the tests.
    """

    citation = "Hardt, Price and Srebro (2016), NeurIPS"
    strength = Strength("gap", grid=(0, 0.01, 0.02, 0.04, 0.1, 0.2))
    takes_weights = True
    follows_cutoff = True

    constraint: Constraint = "demographic-parity"
    gap: Share = 0

    def adjust(self, scores: np.ndarray, train: Dataset) -> None:
        require_both_labels(train, "its threshold cannot be set")
        self.thresholds_ = best_thresholds(
            scores,
            train.y.to_numpy(),
            train.group_codes,
            constraint=self.constraint,
            gaps=[self.gap],
            weights=row_weights(train),
            break_even=self.cutoff_,
        )

    def decide(self, scores: np.ndarray, groups: pd.Series | None, rng: np.random.Generator) -> np.ndarray:
        codes, chances = group_codes(groups), np.empty(len(scores))
        for group in range(len(self.groups_)):
            chances[codes == group] = self.thresholds_.chances(scores[codes == group], group)[0]
        return rng.random(len(scores)) < chances
