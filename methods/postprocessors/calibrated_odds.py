"""Calibrated equalized odds: equal error costs without giving up calibration."""

from dataclasses import dataclass
from itertools import combinations
from typing import ClassVar, Literal

import numpy as np
import pandas as pd

from evenhand.datasets import Dataset
from evenhand.methods.inputs import group_codes, require_both_labels
from evenhand.methods.kinds import Postprocessor
from evenhand.methods.rows.weights import cell_weights, row_weights
from evenhand.methods.solvers.quiet_aif360 import quiet_aif360

AIF360_COSTS = {"false-negative": "fnr", "false-positive": "fpr", "weighted": "weighted"}


@dataclass(kw_only=True, eq=False, repr=False)
class CalibratedOdds(Postprocessor):
    """Replace a random share of a group's scores by its base rate, until its errors cost as much as any other group's.

    Parameters
    ----------
    error : {"false-negative", "false-positive", "weighted"}
        The cost to equalize: the mean distance of the score from the label among the favorable rows (the generalized
        false negative rate), among the unfavorable rows, or among all rows.

    Notes
    -----
    It equalizes one cost of the scores, which it takes to be calibrated. It does not aim at parity or at both error
    rates, and gaps in the decisions can stay or widen. ``predict_proba`` gives the scores before any is replaced.

    aif360 finds the shares for each pair of groups, and a group takes its largest. The random draw is made here,
    because aif360's seeds NumPy globally.

    Where even the base rate costs too little, the paper finds the problem infeasible; here, as in aif360, the whole
    group gets its base rate, and so one decision. That can widen every gap in decisions, as it does on COMPAS.
    """

    citation = "Pleiss, Raghavan, Wu, Kleinberg and Weinberger (2017), NeurIPS"
    tune: ClassVar = {"error": ("false-negative", "false-positive", "weighted")}
    max_groups = 20
    takes_weights = True
    follows_cutoff = True

    error: Literal["false-negative", "false-positive", "weighted"] = "false-negative"

    def adjust(self, scores: np.ndarray, train: Dataset) -> None:
        require_both_labels(train, "its errors cannot be measured")
        with quiet_aif360():
            from aif360.algorithms.postprocessing import CalibratedEqOddsPostprocessing
            from aif360.datasets import BinaryLabelDataset

        table = pd.DataFrame({"group": train.group_codes, "y": train.y, "weight": row_weights(train)})
        truth = BinaryLabelDataset(
            df=table, label_names=["y"], protected_attribute_names=["group"], instance_weights_name="weight"
        )
        scored = truth.copy()
        scored.scores = scores[:, np.newaxis]
        cells = cell_weights(train)
        self.base_rates_ = cells[:, 1] / cells.sum(axis=1)
        self.shares_ = np.zeros(len(self.groups_))
        for pair in map(list, combinations(range(len(self.groups_)), 2)):
            mixing = CalibratedEqOddsPostprocessing(*([{"group": group}] for group in pair), AIF360_COSTS[self.error])
            with np.errstate(divide="ignore", invalid="ignore"):  # Scores as poor as the base rate are left alone.
                mixing.fit(truth, scored)
            shares = np.nan_to_num([mixing.unpriv_mix_rate, mixing.priv_mix_rate], posinf=0).clip(0, 1)
            self.shares_[pair] = np.maximum(self.shares_[pair], shares)

    def decide(self, scores: np.ndarray, groups: pd.Series | None, rng: np.random.Generator) -> np.ndarray:
        codes = group_codes(groups)
        is_replaced = rng.random(len(scores)) < self.shares_[codes]
        return np.where(is_replaced, self.base_rates_[codes], scores) > self.cutoff_
