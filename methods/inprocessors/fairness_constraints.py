"""Logistic regression with a bound on the covariance of the group and the distance to the boundary."""

from typing import ClassVar

import numpy as np
import pandas as pd
from scipy import linalg, sparse
from scipy.optimize import LinearConstraint, minimize
from scipy.special import expit

from evenhand.datasets import Dataset
from evenhand.datasets.encoding import OneHotEncoding
from evenhand.methods.base import Strength
from evenhand.methods.kinds import Inprocessor
from evenhand.methods.rows.weights import row_weights, weighted_gram


class FairnessConstraints(Inprocessor):
    """Logistic regression under the constraint |Cov(s, θ·x)| ≤ c, for each group's indicator s.

    Parameters
    ----------
    covariance : float
        c, as a share of the covariance that the unconstrained model has.
    l2 : float
        The weight λ of a penalty (λ/2)‖θ‖², which leaves out the intercept.

    Notes
    -----
    The paper has no penalty. Here it is that of the ``logistic`` classifier, which a covariance of 1 reproduces.
    A covariance of 0 equalizes the groups' mean margins, which need not equalize their decisions.
    """

    citation = "Zafar, Valera, Gomez Rodriguez and Gummadi (2017), AISTATS"
    strength = Strength("covariance", grid=(0, 0.1, 0.25, 0.5))
    tune: ClassVar = {"l2": (1, 0.001)}
    own_model = "logistic"
    takes_weights = True

    def __init__(self, *, covariance: float = 0, l2: float = 1) -> None:
        self.covariance = covariance
        self.l2 = l2

    def check_params(self) -> None:
        self.require("covariance", 0 <= self.covariance <= 1, "from 0 to 1")
        self.require("l2", self.l2 > 0, "above 0")

    def learn(self, train: Dataset) -> None:
        self.encoding_ = OneHotEncoding(train.X)
        design, y = self._design(train.X), train.y.to_numpy()
        weights = row_weights(train)
        penalty = np.append(np.full(design.shape[1] - 1, self.l2), 0)
        # The search is over points with θ = basis @ point, where the loss curves about equally in every direction.
        curvature = (weighted_gram(design, weights).toarray() / 8 + np.diag(penalty)) / len(y)
        basis = linalg.inv(linalg.cholesky(curvature))

        def loss(point: np.ndarray) -> tuple[float, np.ndarray]:
            theta = basis @ point
            margin = design @ theta
            value = (weights * np.logaddexp(0, margin)).sum() - (weights * y) @ margin + penalty @ theta**2 / 2
            gradient = design.T @ (weights * (expit(margin) - y)) + penalty * theta
            return value / len(y), gradient @ basis / len(y)

        def solve(*constraints: LinearConstraint) -> np.ndarray:
            options = {"maxiter": 1000, "ftol": 1e-10}
            found = minimize(
                loss, np.zeros(len(basis)), jac=True, method="SLSQP", constraints=constraints, options=options
            )
            if not found.success:
                raise RuntimeError(f"The constrained logistic regression did not converge: {found.message}")
            return np.asarray(found.x)

        indicators = np.eye(len(self.groups_))[train.group_codes]
        centered = indicators - np.average(indicators, axis=0, weights=weights)
        covariances = (design.T @ (weights[:, np.newaxis] * centered)).T @ basis / len(y)
        # The groups' covariances sum to 0. As equalities they would be redundant, which SLSQP refuses.
        bound = self.covariance * np.abs(covariances @ solve()) + 1e-8
        self.weights_ = basis @ solve(LinearConstraint(covariances, -bound, bound))

    def scores(self, X: pd.DataFrame, groups: pd.Series | None) -> np.ndarray:
        return np.asarray(expit(self._design(X) @ self.weights_))

    def _design(self, X: pd.DataFrame) -> sparse.csr_matrix:
        return sparse.hstack([self.encoding_.sparse(X), np.ones((len(X), 1))], format="csr")
