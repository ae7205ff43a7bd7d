"""fairlearn's constraints and its objective, for rows that have weights and errors that have unequal costs."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from fairlearn import reductions


class _Cost(reductions.ErrorRate):
    """The weighted mean cost of errors. At a cut-off of one half each error costs 1."""

    def __init__(self, weights: np.ndarray, cutoff: float) -> None:
        super().__init__(costs={"fp": 2 * cutoff, "fn": 2 * (1 - cutoff)})
        self.weights = weights

    def signed_weights(self, lambda_vec: pd.Series | None = None) -> pd.Series:
        return self.weights * super().signed_weights(lambda_vec)

    def gamma(self, predictor: Callable[[Any], Any]) -> pd.Series:
        gains = self.signed_weights().to_numpy()  # What accepting each row saves.
        return pd.Series((gains.clip(min=0) - gains * np.squeeze(predictor(self.X))).mean(), index=self.index)


class _WeightedParity(reductions.UtilityParity):
    """A constraint whose rates are weighted means. The weights must have a mean of 1."""

    def __init__(self, weights: np.ndarray, cutoff: float, **bound: float) -> None:
        super().__init__(**bound)
        self.weights, self.cutoff = weights, cutoff

    def default_objective(self) -> _Cost:
        return _Cost(self.weights, self.cutoff)

    def load_data(self, X: Any, y: Any, **columns: Any) -> None:
        super().load_data(X, y, **columns)
        events, groups = self.tags["event"], self.tags["group_id"]
        shares = pd.Series(self.weights / len(self.weights))
        self.prob_event = shares.groupby(events).sum()
        self.prob_group_event = shares.groupby([events, groups]).sum()
        for (event, group), share in self.prob_group_event.items():
            in_event = self.weights * (events == event)
            # Times the decisions, the mean of this column is the event's rate less the group's.
            difference = in_event / self.prob_event[event] - in_event * (groups == group) / share
            self.U["+", event, group], self.U["-", event, group] = difference, -difference


class DemographicParity(_WeightedParity, reductions.DemographicParity):
    """Equal weighted selection rates."""


class TruePositiveRateParity(_WeightedParity, reductions.TruePositiveRateParity):
    """Equal weighted true positive rates."""


class EqualizedOdds(_WeightedParity, reductions.EqualizedOdds):
    """Equal weighted true and false positive rates."""
