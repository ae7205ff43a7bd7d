"""The exponentiated-gradient reduction."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from evenhand.datasets import Dataset
from evenhand.methods.base import Strength
from evenhand.methods.classifiers import Classifier
from evenhand.methods.constraints import Constraint
from evenhand.methods.kinds import Inprocessor
from evenhand.methods.parameters import Share
from evenhand.methods.solvers.reductions import Oracle
from evenhand.methods.solvers.saddle_point import best_mixture


@dataclass(kw_only=True, eq=False, repr=False)
class ExponentiatedGradient(Inprocessor):
    """A random mixture of classifiers, each trained on reweighted rows, that meets a constraint.

    A row's score is its chance of the favorable decision.

    Parameters
    ----------
    constraint : {"demographic-parity", "equal-opportunity", "equalized-odds"}
    bound : float
        How far a group's rate may be from the overall rate: fairlearn's ``difference_bound``.

    Notes
    -----
    As in fairlearn, a linear program mixes the classifiers that the game has found, and ends it once the duality gap
    is small. It trains far fewer of them, because multipliers are rounded to a fine lattice, on which the rounds of a
    game and the bounds of a sweep meet again. The two constant classifiers are always on offer, so the mixture meets
    the bound on the training rows.
    """

    citation = "Agarwal, Beygelzimer, Dudík, Langford and Wallach (2018), ICML"
    strength = Strength("bound", grid=(0.005, 0.01, 0.025, 0.05, 0.1))
    takes_weights = True
    follows_objective = True

    constraint: Constraint = "demographic-parity"
    bound: Share = 0.01
    classifier: Any = "logistic"
    random_state: int | None = None

    def learn(self, train: Dataset) -> None:
        self.classifier_ = Classifier.of(self)
        self.mixture_ = best_mixture(Oracle(self.classifier_, train, self.constraint), self.bound)

    def scores(self, X: pd.DataFrame, groups: pd.Series | None) -> np.ndarray:
        matrix = self.classifier_.encode(X)
        return np.asarray(sum(share * estimator.predict(matrix) for share, estimator in self.mixture_)).clip(0, 1)

    def decide(self, scores: np.ndarray, groups: pd.Series | None, rng: np.random.Generator) -> np.ndarray:
        return rng.random(len(scores)) < scores
