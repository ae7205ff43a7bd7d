"""LinearPost: a linear program over the predicted chances of each group and label."""

from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar

import numpy as np
import pandas as pd
from scipy.optimize import linprog
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from evenhand.datasets import Dataset
from evenhand.datasets.sharing import shared
from evenhand.methods.base import Method, Strength
from evenhand.methods.classifiers import Classifier
from evenhand.methods.constraints import Constraint, cell_numbers, rate_members
from evenhand.methods.inputs import Unsupported
from evenhand.methods.kinds import Postprocessor
from evenhand.methods.parameters import Share
from evenhand.methods.rows.folds import CrossFit, TrainingFolds
from evenhand.methods.rows.weights import row_weights
from evenhand.methods.solvers.teacher.models import joint_chances

NOISE = 1e-4  # The most that is added to or taken from a margin, to break ties.
MOST_ROWS = 20_000  # Drawn for the linear program.


@dataclass(kw_only=True, eq=False, repr=False)
class LinearPost(Postprocessor):
    """Decide by a linear rule on each row's predicted chances of every group and label. It never sees the group.

    A linear program finds the most accurate decisions on training rows whose *predicted* rates differ by at most the
    gap. Its dual gives each (group, label) cell a payoff, and a row is accepted if its expected payoff is positive.

    Parameters
    ----------
    constraint : {"demographic-parity", "equal-opportunity", "equalized-odds"}
    gap : float
        The paper's α.
    calibrate : bool
        Whether each cell's chance is first calibrated by a sigmoid, as in the authors' experiments on Adult and COMPAS.
    classifier : str or estimator
        The model of the label, and of the group given the label.

    Notes
    -----
    The chances are P(label | x) times P(group | x, label), each out of fold from the classifier, one group against the
    rest. The program sees no true group, so the true gap is only as near the one asked for as those chances are
    calibrated. Scores are expected payoffs, scaled to the range from 0 to 1. Row weights are added here.
    """

    title = "LinearPost"
    citation = "Xian and Zhao (2024), arXiv"
    strength = Strength("gap", grid=(0.001, 0.01, 0.025, 0.05, 0.1, 0.2))
    tune: ClassVar = {"calibrate": (True, False)}
    needs_group = False
    takes_weights = True
    retrains = True
    follows_cutoff = True

    constraint: Constraint = "demographic-parity"
    gap: Share = 0.01
    calibrate: bool = True

    def begin(self, train: Dataset) -> None:
        super().begin(train)
        if isinstance(Classifier.of(self).estimator, Method):
            raise Unsupported("LinearPost trains its classifier to predict the group, so that cannot be a method.")

    def adjust(self, scores: np.ndarray, train: Dataset) -> None:
        members, weights = rate_members(self.constraint, train), row_weights(train)
        groups = _estimate_groups(Classifier.of(self), train, self.seed_)
        self.group_model_, joint = groups.model, joint_chances(scores, groups.out_of_fold)
        self.calibration_ = _calibration(joint, cell_numbers(train), weights) if self.calibrate else None
        rng = np.random.default_rng(self.seed_)
        rows = np.sort(rng.permutation(len(train))[:MOST_ROWS])
        noise = rng.uniform(-NOISE, NOISE, len(rows))
        gains = np.tile([-2 * self.cutoff_, 2 * (1 - self.cutoff_)], len(self.groups_))
        joint = self._calibrated(joint[rows])
        self.payoffs_ = fair_payoffs(joint, gains, members, self.gap, weights=weights[rows], noise=noise)

    def revise(self, scores: np.ndarray, X: pd.DataFrame, groups: pd.Series | None) -> np.ndarray:
        joint = self._calibrated(joint_chances(scores, self.group_model_(X)))
        return np.asarray(0.5 + joint @ self.payoffs_ / self._span).clip(0, 1)

    def decide(self, scores: np.ndarray, groups: pd.Series | None, rng: np.random.Generator) -> np.ndarray:
        return np.asarray((scores - 0.5) * self._span + rng.uniform(-NOISE, NOISE, len(scores)) > 0)

    def _calibrated(self, joint: np.ndarray) -> np.ndarray:
        if self.calibration_ is None:
            return joint
        slopes, intercepts = self.calibration_
        chances = expit(joint * slopes + intercepts)
        return np.asarray(chances / chances.sum(axis=1, keepdims=True))

    @property
    def _span(self) -> float:
        return float(2 * max(1, np.abs(self.payoffs_).max()))


@shared
def _estimate_groups(classifier: Classifier, train: Dataset, seed: int) -> CrossFit:
    return TrainingFolds(train, seed).fit(partial(_GroupsByLabel, classifier))


class _GroupsByLabel:
    """A model of P(group | x, label), in the shape (rows, groups, labels)."""

    def __init__(self, classifier: Classifier, train: Dataset) -> None:
        count = len(train.group_names)
        self.models = []
        for label in (0, 1):
            rows = train.take(np.flatnonzero(train.y == label)) if (train.y == label).any() else train
            targets = [(rows.groups == name).astype("int64") for name in train.group_names[count == 2 :]]
            self.models.append([deepcopy(classifier).fit(replace(rows, y=target)) for target in targets])

    def __call__(self, X: pd.DataFrame) -> np.ndarray:
        by_label = []
        for models in self.models:
            chances = [model.chances(X) for model in models]
            table = np.column_stack([1 - chances[0], *chances] if len(chances) == 1 else chances).clip(min=1e-9)
            by_label.append(table / table.sum(axis=1, keepdims=True))
        return np.stack(by_label, axis=2)


@shared
def _calibration(joint: np.ndarray, cells: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return the slope and the intercept of a sigmoid for each cell, against the rest (Platt's scaling).

    Each row counts as both in and out of the cell, with Platt's targets for weights, so no slope is infinite.
    """
    sigmoids = []
    for cell, chances in enumerate(joint.T):
        inside, outside = weights[cells == cell].sum(), weights[cells != cell].sum()
        targets = np.where(cells == cell, (inside + 1) / (inside + 2), 1 / (outside + 2))
        both_ways = np.concatenate([weights * (1 - targets), weights * targets])
        model = LogisticRegression(C=1e6, solver="newton-cholesky")
        model.fit(np.tile(chances, 2)[:, np.newaxis], np.repeat([0, 1], len(chances)), both_ways)
        sigmoids.append([model.coef_.item(), model.intercept_.item()])
    return np.transpose(sigmoids)


def fair_payoffs(
    joint: np.ndarray, gains: np.ndarray, members: np.ndarray, gap: float, *, weights: np.ndarray, noise: np.ndarray
) -> np.ndarray:
    """Return each cell's gain from being accepted, less the prices that the constraints put on it.

    The variables are each row's chance of acceptance, and a center for each kind of rate. Every group's rate is within
    half the gap of its center.
    """
    _, kinds, groups = members.shape
    members = members.reshape(len(members), -1)
    to_rates = members / np.average(joint @ members, axis=0, weights=weights).clip(min=1e-9)
    from_center = np.hstack([(joint @ to_rates).T * weights, -np.eye(kinds).repeat(groups, axis=0) * weights.sum()])
    solution = linprog(
        np.append(-weights * (joint @ gains + noise), np.zeros(kinds)),
        A_ub=np.vstack([from_center, -from_center]),
        b_ub=np.full(2 * kinds * groups, gap / 2 * weights.sum()),
        bounds=(0, 1),
        method="highs-ipm",
        options={"presolve": False},
    )
    if not solution.success:
        raise RuntimeError(f"The linear program failed: {solution.message}")
    above, below = np.split(-solution.ineqlin.marginals, 2)
    return np.asarray(gains - to_rates @ (above - below))
