"""LinearPost: a linear program over the predicted chances of each group and label."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.optimize import linprog

from evenhand.datasets import Dataset
from evenhand.datasets.splits import hold_out
from evenhand.methods.base import Method, Strength
from evenhand.methods.classifiers import Classifier
from evenhand.methods.constraints import Constraint, rate_members
from evenhand.methods.inputs import Unsupported
from evenhand.methods.kinds import HELD_OUT, Postprocessor
from evenhand.methods.parameters import Share
from evenhand.methods.rows.weights import normalize_weights, row_weights

NOISE = 1e-4  # The most that is added to or taken from a margin, to break ties.
MOST_ROWS = 20_000  # Held out for the linear program.


@dataclass(kw_only=True, eq=False, repr=False)
class LinearPost(Postprocessor):
    """Decide by a linear rule on each row's predicted chances of every group and label. It never sees the group.

    A linear program finds the most accurate decisions on held-out rows whose *predicted* rates differ by at most the
    gap. Its dual gives each (group, label) cell a payoff, and a row is accepted if its expected payoff is positive.

    Parameters
    ----------
    constraint : {"demographic-parity", "equal-opportunity", "equalized-odds"}
    gap : float
        The paper's α.
    classifier : str or estimator
        The model of the label, and of the group given the label.

    Notes
    -----
    The authors' code takes the chances as given. Here they are P(label | x) times P(group | x, label), each from the
    classifier, one group against the rest, with no further calibration. The program sees no true group, so the true gap
    is only as near the one asked for as those chances are calibrated. Scores are expected payoffs, scaled to the range
    from 0 to 1. Row weights are added here.
    """

    title = "LinearPost"
    citation = "Xian and Zhao (2024), arXiv"
    strength = Strength("gap", grid=(0.001, 0.01, 0.025, 0.05, 0.1))
    needs_group = False
    takes_weights = True
    retrains = True
    follows_objective = True

    constraint: Constraint = "demographic-parity"
    gap: Share = 0.01

    def finish(self, train: Dataset) -> None:
        train = normalize_weights(train)
        share = min(HELD_OUT, MOST_ROWS / len(train))
        kept, held_out = (train.take(rows) for rows in hold_out(train, share, self.seed_))
        if not len(held_out):
            raise Unsupported(f"{len(train)} training rows are too few to hold any out.")
        members = rate_members(self.constraint, kept)
        self.chances_ = CellChances(self, kept)
        cutoff = self.chances_.labels.cutoff
        gains = np.tile([-2 * cutoff, 2 * (1 - cutoff)], len(self.groups_))
        noise = np.random.default_rng(self.seed_).uniform(-NOISE, NOISE, len(held_out))
        joint = self.chances_(held_out.X)
        self.payoffs_ = fair_payoffs(joint, gains, members, self.gap, weights=row_weights(held_out), noise=noise)

    def scores(self, X: pd.DataFrame, groups: pd.Series | None) -> np.ndarray:
        return np.asarray(0.5 + self.chances_(X) @ self.payoffs_ / self._span).clip(0, 1)

    def decide(self, scores: np.ndarray, groups: pd.Series | None, rng: np.random.Generator) -> np.ndarray:
        return np.asarray((scores - 0.5) * self._span + rng.uniform(-NOISE, NOISE, len(scores)) > 0)

    @property
    def _span(self) -> float:
        return float(2 * max(1, np.abs(self.payoffs_).max()))


class CellChances:
    """A model of P(group, label | x), with a column for each cell: 2·group + label."""

    def __init__(self, method: LinearPost, train: Dataset) -> None:
        self.labels = Classifier.of(method)
        if isinstance(self.labels.estimator, Method):
            raise Unsupported("LinearPost trains its classifier to predict the group, so that cannot be a method.")
        self.labels.fit(train)
        count = len(train.group_names)
        self.groups = []
        for label in (0, 1):
            rows = train.take(np.flatnonzero(train.y == label))
            targets = [(rows.groups == name).astype("int64") for name in train.group_names[count == 2 :]]
            self.groups.append([Classifier.of(method).fit(replace(rows, y=target)) for target in targets])

    def __call__(self, X: pd.DataFrame) -> np.ndarray:
        favorable = self.labels.chances(X)
        by_label = []
        for models, of_label in zip(self.groups, (1 - favorable, favorable), strict=True):
            chances = [model.chances(X) for model in models]
            table = np.column_stack([1 - chances[0], *chances] if len(chances) == 1 else chances).clip(min=1e-9)
            by_label.append(table * (of_label / table.sum(axis=1))[:, np.newaxis])
        return np.stack(by_label, axis=2).reshape(len(X), -1)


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
