"""The exponentiated-gradient reduction, from fairlearn."""

from typing import Any

import numpy as np
import pandas as pd

from evenhand.datasets import Dataset
from evenhand.methods.base import Strength
from evenhand.methods.classifiers import Classifier
from evenhand.methods.constraints import Constraint
from evenhand.methods.kinds import Inprocessor
from evenhand.methods.solvers.reductions import Oracle, fitted_estimator, moment


class ExponentiatedGradient(Inprocessor):
    """A random mixture of classifiers, each trained on reweighted rows, that meets a constraint.

    A row's score is its chance of the favorable decision.

    Parameters
    ----------
    constraint : {"demographic-parity", "equal-opportunity", "equalized-odds"}
    bound : float
        How far a group's rate may be from the overall rate: fairlearn's ``difference_bound``.
    """

    citation = "Agarwal, Beygelzimer, Dudík, Langford and Wallach (2018), ICML"
    strength = Strength("bound", grid=(0.005, 0.01, 0.025, 0.05))
    takes_weights = True
    follows_objective = True

    def __init__(
        self,
        *,
        constraint: Constraint = "demographic-parity",
        bound: float = 0.01,
        classifier: Any = "logistic",
        random_state: int | None = None,
    ) -> None:
        self.constraint = constraint
        self.bound = bound
        self.classifier = classifier
        self.random_state = random_state

    def check_params(self) -> None:
        self.require("bound", 0 <= self.bound <= 1, "from 0 to 1")

    def learn(self, train: Dataset) -> None:
        from fairlearn import reductions

        self.classifier_ = Classifier.of(self)
        oracle = Oracle(self.classifier_, train)
        constraint = moment(self.constraint, train, oracle.cutoff, difference_bound=self.bound)
        game = reductions.ExponentiatedGradient(oracle, constraint)
        game.fit(oracle.row_numbers, train.y, sensitive_features=train.group_codes)
        self.mixture_ = [(share, fitted_estimator(game.predictors_[i])) for i, share in game.weights_.items() if share]

    def scores(self, X: pd.DataFrame, groups: pd.Series | None) -> np.ndarray:
        matrix = self.classifier_.encode(X)
        return np.asarray(sum(share * estimator.predict(matrix) for share, estimator in self.mixture_)).clip(0, 1)

    def decide(self, scores: np.ndarray, groups: pd.Series | None, rng: np.random.Generator) -> np.ndarray:
        return rng.random(len(scores)) < scores
