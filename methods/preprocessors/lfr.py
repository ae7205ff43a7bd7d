"""Learning fair representations: rows as mixtures of prototypes."""

from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.optimize import minimize
from scipy.spatial.distance import cdist
from scipy.special import softmax
from sklearn.utils import check_random_state

from evenhand.datasets import Dataset
from evenhand.datasets.encoding import OneHotEncoding
from evenhand.methods.base import Strength
from evenhand.methods.kinds import Preprocessor
from evenhand.methods.rows.weights import group_contrast, row_weights


class LFR(Preprocessor):
    """Replace each row by a mixture of a few prototypes that both groups use equally and that still predict the label.

    The prototypes minimize A_x·L_x + L_y + A_z·L_z: the errors in the features and in the label, and the difference
    between the groups' mean memberships.

    Parameters
    ----------
    fairness_weight : float
        A_z.
    reconstruction_weight : float
        A_x.
    prototypes : int
        K.
    iterations : int
        The most steps of L-BFGS.

    Notes
    -----
    The objective, the start and the optimizer are those of aif360's scikit-learn API, with the gradient written out
    so that it needs no torch. As there, distances have no learned weight per feature, each loss is a mean, and the
    search stops at ``iterations`` whether or not it has converged.

    The paper predicts from the prototypes' own labels. Here the classifier trains on the reconstructed rows, and can
    magnify what is left of the group in them: on Adult a weight of 1 does not cut the gap, and 3 removes most of it.
    L_z has a kink at parity, where the search can stall. From a weight of 5 up, some seeds then predict one class.
    """

    title = "LFR"
    citation = "Zemel, Wu, Swersky, Pitassi and Dwork (2013), ICML"
    strength = Strength("fairness_weight", grid=(2, 3, 4))
    tune: ClassVar = {"prototypes": (5, 10)}
    max_groups = 2
    takes_weights = True

    def __init__(
        self,
        *,
        fairness_weight: float = 3,
        reconstruction_weight: float = 0.01,
        prototypes: int = 5,
        iterations: int = 200,
        classifier: Any = "logistic",
        random_state: int | None = None,
    ) -> None:
        self.fairness_weight = fairness_weight
        self.reconstruction_weight = reconstruction_weight
        self.prototypes = prototypes
        self.iterations = iterations
        self.classifier = classifier
        self.random_state = random_state

    def check_params(self) -> None:
        self.require("fairness_weight", self.fairness_weight >= 0, "0 or more")
        self.require("reconstruction_weight", self.reconstruction_weight >= 0, "0 or more")
        self.require("prototypes", self.prototypes >= 2, "2 or more")
        self.require("iterations", self.iterations >= 1, "1 or more")

    def repair(self, train: Dataset) -> Dataset:
        self.encoding_ = OneHotEncoding(train.X)
        rows, k = self.encoding_.sparse(train.X), self.prototypes
        weights = row_weights(train)
        contrast = group_contrast(train)
        squares = np.asarray(rows.power(2).sum(axis=1)).ravel()
        start = check_random_state(self.seed_).random(k * (1 + rows.shape[1]))
        found = minimize(
            self._objective,
            start,
            args=(rows, squares, train.y.to_numpy(), contrast, weights),
            jac=True,
            method="L-BFGS-B",
            bounds=[(0, 1)] * k + [(None, None)] * (len(start) - k),
            options={"gtol": 1e-4, "maxiter": self.iterations},
        )
        self.prototypes_ = found.x[k:].reshape(k, -1)
        return replace(train, X=self.transform_rows(train.X, None))

    def transform_rows(self, X: pd.DataFrame, groups: pd.Series | None) -> pd.DataFrame:
        memberships = softmax(-cdist(self.encoding_.dense(X), self.prototypes_), axis=1)
        return pd.DataFrame(memberships @ self.prototypes_)

    def _objective(
        self,
        point: np.ndarray,
        rows: sparse.csr_matrix,
        squares: np.ndarray,
        y: np.ndarray,
        contrast: np.ndarray,
        weights: np.ndarray,
    ) -> tuple[float, np.ndarray]:
        """Return the loss and its gradient, at the prototypes' labels w followed by the prototypes v."""
        w, v = point[: self.prototypes], point[self.prototypes :].reshape(self.prototypes, -1)
        products = np.ascontiguousarray(v @ rows.T)  # This and the next two are indexed by prototype and row.
        distances = np.sqrt((squares - 2 * products + (v**2).sum(axis=1, keepdims=True)).clip(min=1e-12))
        M = softmax(-distances, axis=0)
        rebuilt_products = v @ v.T @ M
        chance = (w @ M).clip(1e-15, 1 - 1e-15)
        imbalance = M @ contrast

        a_x, a_z = self.reconstruction_weight / np.prod(rows.shape), self.fairness_weight / self.prototypes
        l_x = (weights * M * (rebuilt_products - 2 * products)).sum() + (weights * squares).sum()
        l_y = -(weights * np.log(np.where(y, chance, 1 - chance))).mean()
        l_z = np.abs(imbalance).sum()

        by_chance = weights * (chance - y) / (chance * (1 - chance) * len(y))
        by_M = (
            2 * a_x * weights * (rebuilt_products - products)
            + np.outer(w, by_chance)
            + np.outer(a_z * np.sign(imbalance), contrast)
        )
        pull = M * ((M * by_M).sum(axis=0) - by_M) / distances
        rebuilding = 2 * a_x * weights * M
        by_v = pull.sum(axis=1, keepdims=True) * v + rebuilding @ M.T @ v - (pull + rebuilding) @ rows
        return a_x * l_x + l_y + a_z * l_z, np.append(M @ by_chance, by_v)
