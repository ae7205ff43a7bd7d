"""Bounded group loss: the least squared error at which no group's own is above a bound."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from pydantic import PositiveInt

from evenhand.datasets import Dataset
from evenhand.methods.base import Strength
from evenhand.methods.classifiers import Classifier
from evenhand.methods.kinds import Inprocessor
from evenhand.methods.parameters import Share
from evenhand.methods.rows.weights import row_weights

TOLERANCE = 0.02  # A bound counts as met within this share of the way that there was to go.
LARGEST_MULTIPLIER = 10.0


@dataclass(kw_only=True, eq=False, repr=False)
class BoundedGroupLoss(Inprocessor):
    """Retrain a regressor with more weight on each group whose squared error is above a bound.

    With a multiplier λ_a for each group a, whose share is w_a, the Lagrangian is least where the group's rows have the
    weight 1 + λ_a/w_a. Each round trains the regressor so, and moves λ_a by the group's excess over the bound.

    Parameters
    ----------
    slack : float
        Where the bound lies, from the plain regressor's mean squared error (0) to that of its worst group (1).
    rounds : int
        The most times that the regressor is trained.

    Notes
    -----
    It aims at ``error_gap``, and does nothing for parity. The paper takes exponentiated steps and returns a lottery
    over its regressors. This takes plain steps and returns one: the best that meets the bound on the training rows,
    or else the nearest. A group whose labels are just noisier keeps its larger error, whatever its weight.
    """

    citation = "Agarwal, Dudík and Wu (2019), ICML"
    strength = Strength("slack", grid=(0.9, 0.6, 0))
    outcomes = ("number",)
    takes_weights = True
    quick_params: ClassVar = {"rounds": 3}

    slack: Share = 0.6
    rounds: PositiveInt = 8
    classifier: Any = "linear"
    random_state: int | None = None

    def learn(self, train: Dataset) -> None:
        Classifier.of(self).require_weights()
        groups, weights = train.group_codes, row_weights(train)
        shares = np.bincount(groups, weights) / weights.sum()

        def fit(rows: Dataset) -> tuple[Classifier, np.ndarray]:
            regressor = Classifier.of(self).fit(rows)
            squares = (regressor.scores(train.X, train.groups) - train.y.to_numpy()) ** 2
            return regressor, np.bincount(groups, weights * squares) / np.bincount(groups, weights)

        tried = [fit(train)]
        losses, multipliers = tried[0][1], np.zeros(len(shares))
        mean, way = shares @ losses, losses.max() - shares @ losses
        bound = mean + self.slack * way
        for done in range(1, self.rounds):
            if np.abs(np.where(multipliers > 0, losses - bound, (losses - bound).clip(min=0))).max() <= TOLERANCE * way:
                break
            multipliers = (multipliers + (losses - bound) / (way * np.sqrt(done))).clip(0, LARGEST_MULTIPLIER)
            tried.append(fit(replace(train, weights=pd.Series(weights * (1 + multipliers / shares)[groups]))))
            losses = tried[-1][1]
        met = bound + TOLERANCE * way
        self.classifier_, _ = min(tried, key=lambda one: (max(one[1].max(), met), shares @ one[1]))

    def scores(self, X: pd.DataFrame, groups: pd.Series | None) -> np.ndarray:
        return self.classifier_.scores(X, groups)
