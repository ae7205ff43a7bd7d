"""The exponentiated-gradient game between a classifier and the multipliers: Algorithm 1 of Agarwal et al. (2018)."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import linprog
from scipy.special import softmax

from evenhand.datasets import Dataset
from evenhand.methods.base import Strength
from evenhand.methods.classifiers import Classifier
from evenhand.methods.constraints import Constraint
from evenhand.methods.kinds import Inprocessor
from evenhand.methods.parameters import Share
from evenhand.methods.solvers.reductions import Oracle, Response

MOST_MULTIPLIER = 100
"""B, the bound on the multipliers' sum."""
LEARNING_RATE = 2 / MOST_MULTIPLIER
"""η."""
MOST_ROUNDS = 50
SPACING = 0.06
"""Of the lattice of multipliers, as the root mean square change in what accepting a row gains.

The Lagrangian is flat around its saddle point, so rounding to the lattice costs of the order of the square of this.
"""
ALLOWED_GAP = 0.25
"""ν, the duality gap that ends the game, in standard errors of the error rate. fairlearn allows 0.5."""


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


def best_mixture(oracle: Oracle, bound: float) -> list[tuple[float, Any]]:
    """Return the chances and the classifiers of the mixture that errs least with no difference beyond the bound.

    In each round the classifier answers the exponentiated-gradient multipliers. A linear program then mixes all
    answers so far, and the game ends when the answer to that program's own multipliers shows a small duality gap.
    """
    answers = _Answers(oracle)
    theta = np.zeros((2, oracle.to_differences.shape[1]))  # For differences above the bound, and below its negative.
    plain = answers.to(theta[0])
    allowed_gap = ALLOWED_GAP * np.sqrt(plain.error * abs(1 - plain.error) / len(oracle.cells))
    latest = plain
    for _ in range(MOST_ROUNDS):
        theta += LEARNING_RATE * (np.stack([latest.differences, -latest.differences]) - bound)
        above, below = MOST_MULTIPLIER * softmax(np.append(theta, 0))[:-1].reshape(theta.shape)
        latest = answers.to(above - below)

        _, error, multipliers = _mix(answers.known, bound)
        best = answers.to(multipliers)
        lower_bound = best.error + multipliers @ best.differences - bound * np.abs(multipliers).sum()
        if error - lower_bound <= allowed_gap:
            break
    chances, _, _ = _mix(answers.known, bound)
    return [(chance, one.estimator) for chance, one in zip(chances, answers.known, strict=True) if chance > 1e-9]


class _Answers:
    """The oracle's answers to multipliers that are rounded to a lattice, on which rounds and bounds meet again."""

    def __init__(self, oracle: Oracle) -> None:
        self.oracle = oracle
        self.by_point: dict[bytes, Response] = {}
        self.constants = [oracle.constant(0), oracle.constant(1)]
        # The lattice's axes are the directions in which multipliers move the gains, all of one length.
        _, lengths, directions = np.linalg.svd(np.sqrt(oracle.shares)[:, np.newaxis] * oracle.to_differences, False)
        moves = lengths > 1e-9 * lengths[0]
        self.to_point = directions[moves] * lengths[moves, np.newaxis] / SPACING
        self.to_shift = oracle.to_differences @ np.linalg.pinv(self.to_point)

    @property
    def known(self) -> list[Response]:
        return [*self.constants, *self.by_point.values()]

    def to(self, multipliers: np.ndarray) -> Response:
        point = np.rint(self.to_point @ multipliers).astype(np.int64)
        if point.tobytes() not in self.by_point:
            gains = self.oracle.gains - self.to_shift @ point
            mean_weight = self.oracle.shares @ np.abs(gains)
            self.by_point[point.tobytes()] = self.oracle.respond(gains / (mean_weight or 1))
        return self.by_point[point.tobytes()]


def _mix(responses: list[Response], bound: float) -> tuple[np.ndarray, float, np.ndarray]:
    """Return the best mixture of these classifiers that keeps the bound, its error, and the bound's multipliers."""
    differences = np.column_stack([one.differences for one in responses])
    solution = linprog(
        [one.error for one in responses],
        A_ub=np.vstack([differences, -differences]),
        b_ub=np.full(2 * len(differences), bound),
        A_eq=np.ones((1, len(responses))),
        b_eq=[1],
        method="highs-ds",
    )
    above, below = np.split(-solution.ineqlin.marginals, 2)
    return solution.x, solution.fun, above - below
