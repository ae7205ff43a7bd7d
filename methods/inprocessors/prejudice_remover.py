"""The prejudice remover: logistic regression with a penalty on what its decisions say about the group."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pandas as pd
from pydantic import NonNegativeFloat, PositiveFloat
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit, logit, xlogy

from evenhand.datasets import Dataset
from evenhand.datasets.encoding import OneHotEncoding
from evenhand.methods.base import Strength
from evenhand.methods.inputs import group_codes
from evenhand.methods.kinds import Inprocessor
from evenhand.methods.rows.weights import row_weights, weighted_gram


@dataclass(kw_only=True, eq=False, repr=False)
class PrejudiceRemover(Inprocessor):
    """Train logistic regression with a penalty on what its output tells about the group.

    One logistic regression per group, M(y=1 | x, s) = σ(x·w_s), that minimizes −L + η·R + (λ/2)‖w‖².

    L is the summed log-likelihood, and R the number of rows times the mutual information of M's output and the group.

    Parameters
    ----------
    eta : float
        η, the weight of the prejudice.
    l2 : float
        λ. Intercepts are penalized too, as in the paper.
    """

    citation = "Kamishima, Akaho, Asoh and Sakuma (2012), ECML PKDD"
    strength = Strength("eta", grid=(1, 5, 15, 30, 100))
    tune: ClassVar = {"l2": (1, 10)}
    own_model = "logistic"
    needs_group = True
    takes_weights = True

    eta: NonNegativeFloat = 30
    l2: PositiveFloat = 1

    def learn(self, train: Dataset) -> None:
        self.encoding_ = OneHotEncoding(train.X)
        design = self._design(train.X, train.group_codes)
        y, groups, counts = train.y.to_numpy(), train.group_codes, row_weights(train)
        # The search runs in coordinates where the likelihood's curvature is about even, w = A·v with Aᵀ·H·A = I.
        # Otherwise the columns of a category, which nearly repeat the intercept, slow it down as rows grow.
        penalty = self.l2 * sparse.identity(design.shape[1], format="csr")
        curvature = sparse.csr_matrix(weighted_gram(design, counts)) / 8 + penalty
        blocks = np.split(np.arange(design.shape[1]), len(self.groups_))
        basis = sparse.block_diag(
            [np.linalg.inv(np.linalg.cholesky(curvature[block][:, block].toarray())).T for block in blocks], "csr"
        )

        def scaled(point: np.ndarray) -> tuple[float, np.ndarray]:
            loss, gradient = objective(basis @ point, design, y, groups, self.eta, self.l2, counts)
            return loss, basis.T @ gradient

        options = {"maxiter": 5000, "maxcor": 30, "ftol": 1e-9}
        found = minimize(scaled, np.zeros(design.shape[1]), jac=True, method="L-BFGS-B", options=options)
        if found.status == 1:
            raise RuntimeError(f"The prejudice remover did not converge: {found.message}")
        self.weights_ = basis @ found.x

    def scores(self, X: pd.DataFrame, groups: pd.Series | None) -> np.ndarray:
        return np.asarray(expit(self._design(X, group_codes(groups)) @ self.weights_))

    def _design(self, X: pd.DataFrame, groups: np.ndarray) -> sparse.csr_matrix:
        """Return each row's features and intercept, in its own group's block of columns."""
        rows = sparse.hstack([self.encoding_.sparse(X), np.ones((len(X), 1))], format="csr")
        width = rows.shape[1]
        columns = rows.indices + width * groups.repeat(np.diff(rows.indptr))
        return sparse.csr_matrix((rows.data, columns, rows.indptr), shape=(len(X), width * len(self.groups_)))


def objective(
    weights: np.ndarray,
    design: sparse.csr_matrix,
    y: np.ndarray,
    groups: np.ndarray,
    eta: float,
    l2: float,
    counts: np.ndarray | None = None,
) -> tuple[float, np.ndarray]:
    """Return −L + η·R + (λ/2)‖w‖² and its exact gradient. ``counts`` says how much each row counts, by default 1."""
    counts = np.ones(len(y)) if counts is None else counts
    margin = design @ weights
    chance = expit(margin)
    sizes = np.bincount(groups, counts)
    by_group = (np.bincount(groups, counts * chance) / sizes).clip(1e-12, 1 - 1e-12)  # P̂(y=1 | s)
    overall = sizes @ by_group / sizes.sum()  # P̂(y=1)
    prejudice = sizes @ (xlogy(by_group, by_group / overall) + xlogy(1 - by_group, (1 - by_group) / (1 - overall)))
    softplus = margin.clip(min=0) + np.log1p(np.exp(-np.abs(margin)))
    likelihood = (counts * y) @ margin - (counts * softplus).sum()
    # The terms through P̂ cancel in R's derivative, which leaves ∂R/∂M_i = logit P̂(y=1 | s_i) − logit P̂(y=1).
    slope = chance - y + eta * (logit(by_group) - logit(overall))[groups] * chance * (1 - chance)
    return float(eta * prejudice - likelihood + l2 / 2 * weights @ weights), design.T @ (counts * slope) + l2 * weights
