"""Logistic regression with a bound on the covariance of the group and the distance to the boundary."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pandas as pd
from pydantic import PositiveFloat
from scipy import linalg, sparse
from scipy.optimize import nnls
from scipy.special import expit

from evenhand.datasets import Dataset
from evenhand.datasets.encoding import OneHotEncoding
from evenhand.datasets.sharing import shared
from evenhand.methods.base import Strength
from evenhand.methods.kinds import Inprocessor
from evenhand.methods.parameters import Share
from evenhand.methods.rows.weights import row_weights, weighted_gram

MOST_STEPS = 100


@dataclass(kw_only=True, eq=False, repr=False)
class FairnessConstraints(Inprocessor):
    """Train logistic or linear regression whose scores may hardly correlate with the group.

    Logistic regression under the constraint |Cov(s, θ·x)| ≤ c, for each group's indicator s.

    Parameters
    ----------
    covariance : float
        c, as a share of the covariance that the unconstrained model has.
    l2 : float
        The weight λ of a penalty (λ/2)‖θ‖², which leaves out the intercept.

    Notes
    -----
    The paper has no penalty. Here it is that of the ``logistic`` classifier, which a covariance of 1 reproduces.
    A covariance of 0 equalizes the groups' mean margins, which need not equalize their decisions. For a numeric
    label the loss is the squared error, and a covariance of 1 reproduces ``linear``.
    """

    citation = "Zafar, Valera, Gomez Rodriguez and Gummadi (2017), AISTATS"
    strength = Strength("covariance", grid=(0, 0.1, 0.25, 0.5))
    tune: ClassVar = {"l2": (1, 0.001)}
    outcomes = ("yes-or-no", "number")
    own_model = "logistic"
    takes_weights = True

    covariance: Share = 0
    l2: PositiveFloat = 1

    def learn(self, train: Dataset) -> None:
        self.encoding_ = OneHotEncoding(train.X)
        design, y, weights = self._design(train.X), train.y.to_numpy(), row_weights(train)
        indicators = np.eye(len(self.groups_))[train.group_codes]
        centered = indicators - np.average(indicators, axis=0, weights=weights)
        covariances = (design.T @ (weights[:, np.newaxis] * centered)).T / len(y)
        solve = _least_squares if train.outcome.is_number else _regression
        free = solve(design, y, weights, self.l2)
        bounds = self.covariance * np.abs(covariances @ free) + 1e-8
        self.weights_ = solve(design, y, weights, self.l2, (covariances, bounds))

    def scores(self, X: pd.DataFrame, groups: pd.Series | None) -> np.ndarray:
        margins = self._design(X) @ self.weights_
        return np.asarray(margins if self.outcome == "number" else expit(margins))

    def _design(self, X: pd.DataFrame) -> sparse.csr_matrix:
        return sparse.hstack([self.encoding_.sparse(X), np.ones((len(X), 1))], format="csr")


@shared
def _regression(
    design: sparse.csr_matrix,
    y: np.ndarray,
    weights: np.ndarray,
    l2: float,
    constraint: tuple[np.ndarray, np.ndarray] | None = None,
) -> np.ndarray:
    """Return the θ of least loss by Newton's method. A constraint (C, c) keeps every step within |C·θ| ≤ c."""
    penalty = np.append(np.full(design.shape[1] - 1, l2), 0)

    def loss(theta: np.ndarray) -> float:
        margin = design @ theta
        return float((weights @ (np.logaddexp(0, margin) - y * margin) + penalty @ theta**2 / 2) / len(y))

    theta = np.zeros(design.shape[1])
    for _ in range(MOST_STEPS):
        chances = expit(design @ theta)
        gradient = (design.T @ (weights * (chances - y)) + penalty * theta) / len(y)
        curvature = weighted_gram(design, weights * (chances * (1 - chances) + 1e-12)).toarray() + np.diag(penalty)
        root = linalg.cholesky(curvature / len(y))
        step = -linalg.cho_solve((root, False), gradient)
        if constraint is not None:
            step += _least_correction(theta + step, root, *constraint)
        promised, before = -gradient @ step, loss(theta)
        if promised < 1e-10:
            return np.asarray(theta + step)
        size = 1.0
        while loss(theta + size * step) > before - 1e-4 * size * promised and size > 1e-9:
            size /= 2
        theta = theta + size * step
    raise RuntimeError(f"The constrained logistic regression did not converge in {MOST_STEPS} steps.")


def _least_squares(
    design: sparse.csr_matrix,
    y: np.ndarray,
    weights: np.ndarray,
    l2: float,
    constraint: tuple[np.ndarray, np.ndarray] | None = None,
) -> np.ndarray:
    """Return the same for the squared error, which takes one step."""
    penalty = np.append(np.full(design.shape[1] - 1, l2), 0)
    root = linalg.cholesky((weighted_gram(design, weights).toarray() + np.diag(penalty)) / len(y))
    theta = linalg.cho_solve((root, False), design.T @ (weights * y) / len(y))
    if constraint is not None:
        covariances, bounds = constraint
        spread = y.std()  # The correction is precise only in units near 1.
        theta += spread * _least_correction(theta / spread, root, covariances, np.maximum(bounds / spread, 1e-8))
    return np.asarray(theta)


def _least_correction(theta: np.ndarray, root: np.ndarray, covariances: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """Return the d of least ‖root·d‖ with |C·(θ + d)| ≤ c. Non-negative least squares solves this problem's dual."""
    slopes, reached = linalg.solve_triangular(root, covariances.T, trans="T"), covariances @ theta
    system = np.vstack([np.hstack([slopes, -slopes]), np.append(-bounds - reached, reached - bounds)])
    target = np.append(np.zeros(len(theta)), 1)
    residual = system @ nnls(system, target)[0] - target
    return np.asarray(linalg.solve_triangular(root, -residual[:-1] / residual[-1]))
