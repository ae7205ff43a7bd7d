"""The grid-search reduction, from fairlearn."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import joblib
import numpy as np
import pandas as pd

from evenhand.datasets import Dataset
from evenhand.methods.base import Strength
from evenhand.methods.classifiers import Classifier
from evenhand.methods.constraints import Constraint
from evenhand.methods.kinds import Inprocessor
from evenhand.methods.solvers.reductions import Oracle, fitted_estimator, moment


@dataclass(frozen=True)
class _Candidate:
    estimator: Any
    error: float
    violation: float


class GridSearch(Inprocessor):
    """Train one classifier for each point of a grid of Lagrange multipliers, and keep the best single one.

    Parameters
    ----------
    constraint : {"demographic-parity", "equal-opportunity", "equalized-odds"}
    constraint_weight : float
        The best classifier has the least (1 − weight)·error + weight·violation on the training rows.
    grid_size : int
        The number of multipliers, and so of classifiers.
    grid_limit : float
        The largest multiplier.

    Notes
    -----
    The grid grows exponentially with the number of constraints, so it is offered for two groups only. It has no
    guarantee of meeting the constraint, and nearby weights often choose the same classifier. fairlearn scales the grid
    by the group of the first training row, so the order of the rows can change the result.
    """

    citation = "Agarwal, Beygelzimer, Dudík, Langford and Wallach (2018), ICML"
    strength = Strength("constraint_weight", grid=(0.1, 0.25, 0.5))
    tune: ClassVar = {"grid_limit": (1, 2)}
    max_groups = 2
    takes_weights = True
    only_for_training = ("_searches",)
    _searches: dict[str, list[_Candidate]]

    def __init__(
        self,
        *,
        constraint: Constraint = "demographic-parity",
        constraint_weight: float = 0.5,
        grid_size: int = 13,
        grid_limit: float = 1,
        classifier: Any = "logistic",
        random_state: int | None = None,
    ) -> None:
        self.constraint = constraint
        self.constraint_weight = constraint_weight
        self.grid_size = grid_size
        self.grid_limit = grid_limit
        self.classifier = classifier
        self.random_state = random_state

    def check_params(self) -> None:
        self.require("constraint_weight", 0 <= self.constraint_weight <= 1, "from 0 to 1")
        self.require("grid_size", self.grid_size >= 5, "5 or more")
        self.require("grid_limit", self.grid_limit > 0, "above 0")

    @classmethod
    def prepare_many(cls, models: Sequence[Self], train: Dataset) -> None:
        """Give the settings one record of searches: the weight only chooses among a search's classifiers."""
        searches: dict[str, list[_Candidate]] = {}
        for model in models:
            model._searches = searches

    def learn(self, train: Dataset) -> None:
        self.classifier_ = Classifier.of(self)
        oracle = Oracle(self.classifier_, train)
        key = joblib.hash((self.classifier_.estimator, self.constraint, self.grid_size, self.grid_limit))
        if key not in self._searches:
            self._searches[key] = self._search(oracle, train)
        weight = self.constraint_weight
        best = min(self._searches[key], key=lambda one: (1 - weight) * one.error + weight * one.violation)
        self.classifier_.estimator, self.classifier_.break_even = best.estimator, 0.5

    def scores(self, X: pd.DataFrame, groups: pd.Series | None) -> np.ndarray:
        return self.classifier_.scores(X)

    def _break_even_score(self) -> float:
        return 0.5  # The weights that the classifier trained with hold the costs of errors.

    def _search(self, oracle: Oracle, train: Dataset) -> list[_Candidate]:
        from fairlearn import reductions

        constraint = moment(self.constraint, train, oracle.cutoff)
        search = reductions.GridSearch(oracle, constraint, grid_size=self.grid_size, grid_limit=self.grid_limit)
        search.fit(oracle.row_numbers, train.y, sensitive_features=train.group_codes)
        found = zip(search.predictors_, search.objectives_, search.gammas_.max(), strict=True)
        return [_Candidate(fitted_estimator(predictor), error, violation) for predictor, error, violation in found]
