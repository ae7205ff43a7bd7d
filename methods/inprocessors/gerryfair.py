"""GerryFair: fictitious play between a learner and an auditor of subgroups."""

from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np
import pandas as pd
from pydantic import PositiveFloat, PositiveInt
from scipy import sparse

from evenhand.datasets import Dataset
from evenhand.datasets.encoding import OneHotEncoding
from evenhand.datasets.sharing import shared
from evenhand.methods.base import Strength
from evenhand.methods.inputs import require_both_labels
from evenhand.methods.kinds import Inprocessor
from evenhand.methods.parameters import Share
from evenhand.methods.rows.weights import row_weights, weighted_gram


@dataclass(kw_only=True, eq=False, repr=False)
class GerryFair(Inprocessor):
    """A random mixture of linear classifiers, trained against an auditor who finds the worst-treated subgroup.

    In each round the learner regresses the cost of a favorable decision on the features and the group, and the auditor
    raises the price of errors in the subgroup where they are too many. A row's score is its chance of the favorable
    decision.

    Parameters
    ----------
    gamma : float
        γ, the unfairness allowed. For false positives it is P(subgroup, y=0)·|FPR(subgroup) − FPR|.
    error : {"false-positive", "false-negative"}
        The rate to equalize.
    penalty : float
        C, the bound on the auditor's multipliers.
    rounds : int
        The number of classifiers in the mixture.

    Notes
    -----
    The subgroups are all unions of the given groups, so give several protected attributes to guard their
    intersections. It aims at one error rate, not at parity.

    aif360 0.6.1 is not wrapped, because it prices every row as if it were in the first audited row's subgroup. With
    that index corrected it gives the same mixture, which it then rounds to a majority vote; here, as in the paper,
    decisions are drawn from it.
    """

    id = "gerryfair"
    title = "GerryFair"
    citation = "Kearns, Neel, Roth and Wu (2018), ICML"
    strength = Strength("gamma", grid=(0.0003, 0.001, 0.002, 0.005))
    tune: ClassVar = {"penalty": (10, 100)}
    own_model = "linear"
    needs_group = True
    takes_weights = True
    follows_objective = True

    gamma: Share = 0.002
    error: Literal["false-positive", "false-negative"] = "false-positive"
    penalty: PositiveFloat = 10
    rounds: PositiveInt = 1000
    random_state: int | None = None

    def learn(self, train: Dataset) -> None:
        require_both_labels(train, "its error rates cannot be audited")
        self.encoding_ = OneHotEncoding(train.X)
        design = self._design(train.X, train.groups)
        label = int(self.error == "false-negative")
        audited = np.eye(len(self.groups_))[train.group_codes] * (train.y.to_numpy() == label)[:, np.newaxis]
        weights = row_weights(train)
        audited_weights = weights[:, np.newaxis] * audited
        sizes = audited_weights.sum(axis=0)

        # A round's costs are 1 − 2y plus a price for each group's audited rows. Least squares is linear in its
        # target, so one regression on each of those parts serves all rounds.
        # Under another objective than accuracy, twice the break-even chance takes the place of the 1.
        parts = np.column_stack([2 * self.break_even_ - 2 * train.y, audited])
        self.regressions_ = _inverse_gram(design, weights) @ (design.T @ (weights[:, np.newaxis] * parts))
        is_audited = audited.any(axis=1)  # The auditor looks at no other row.
        fitted = np.ascontiguousarray((design @ self.regressions_)[is_audited].T)
        audited_weights = np.ascontiguousarray(audited_weights[is_audited].T)

        self.mixture_ = np.ones((self.rounds, parts.shape[1]))
        prices, accepted = np.zeros(len(sizes)), np.zeros(len(sizes))
        for played, costs in enumerate(self.mixture_, start=1):
            costs[1:] = prices / max(played - 1, 1)
            accepted += audited_weights @ (costs @ fitted < 0)
            surplus = (accepted - sizes * accepted.sum() / sizes.sum()) / played
            subgroup = surplus > 0  # No union of groups is further from the overall rate, weighted by its size.
            if surplus @ subgroup / len(train) >= self.gamma:
                prices += self.penalty * (subgroup - sizes @ subgroup / sizes.sum())

    def scores(self, X: pd.DataFrame, groups: pd.Series | None) -> np.ndarray:
        fitted = np.ascontiguousarray((self._design(X, groups) @ self.regressions_).T)
        return np.asarray(sum(costs @ fitted < 0 for costs in self.mixture_) / len(self.mixture_))

    def decide(self, scores: np.ndarray, groups: pd.Series | None, rng: np.random.Generator) -> np.ndarray:
        return rng.random(len(scores)) < scores

    def _design(self, X: pd.DataFrame, groups: pd.Series | None) -> sparse.csr_matrix:
        intercepts = pd.get_dummies(groups, dtype=float).to_numpy()
        return sparse.hstack([self.encoding_.sparse(X), intercepts], format="csr")


@shared
def _inverse_gram(design: sparse.csr_matrix, weights: np.ndarray) -> np.ndarray:
    return np.asarray(np.linalg.pinv(weighted_gram(design, weights).toarray(), rtol=1e-11, hermitian=True))
