"""Learning fair representations: rows as mixtures of prototypes."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
import pandas as pd
from pydantic import NonNegativeFloat, PositiveInt
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import softmax
from sklearn.utils import check_random_state

from evenhand.datasets import Dataset
from evenhand.datasets.encoding import OneHotEncoding, for_training
from evenhand.datasets.splits import hold_out
from evenhand.methods.base import Strength
from evenhand.methods.kinds import Preprocessor
from evenhand.methods.parameters import TwoOrMore
from evenhand.methods.rows.weights import group_contrast, normalize_weights, row_weights

MOST_ROWS = 10_000  # About so many place the prototypes.


@dataclass(kw_only=True, eq=False, repr=False)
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
    search stops at ``iterations`` whether or not it has converged. A sample of 10,000 rows stands for a larger table.

    The paper predicts from the prototypes' own labels. Here the classifier trains on each row's memberships, and can
    magnify what is left of the group in them: on Adult a weight of 1 does not cut the gap, and 3 removes most of it.
    L_z has a kink at parity, where the search can stall. From a weight of 5 up, some seeds then predict one class.
    """

    title = "LFR"
    citation = "Zemel, Wu, Swersky, Pitassi and Dwork (2013), ICML"
    strength = Strength("fairness_weight", grid=(2, 3, 4))
    tune: ClassVar = {"prototypes": (5, 10)}
    max_groups = 2
    takes_weights = True

    fairness_weight: NonNegativeFloat = 3
    reconstruction_weight: NonNegativeFloat = 0.01
    prototypes: TwoOrMore = 5
    iterations: PositiveInt = 200

    def repair(self, train: Dataset) -> Dataset:
        self.encoding_ = OneHotEncoding(train.X)
        fitted = _sample(train, self.seed_)
        rows, k = self.encoding_.sparse(fitted.X), self.prototypes
        weights = row_weights(fitted)
        contrast = group_contrast(fitted)
        start = check_random_state(self.seed_).random(k * (1 + rows.shape[1]))
        found = minimize(
            self._objective,
            start,
            args=(for_training(rows), _squares(rows), fitted.y.to_numpy(), contrast, weights),
            jac=True,
            method="L-BFGS-B",
            bounds=[(0, 1)] * k + [(None, None)] * (len(start) - k),
            options={"gtol": 1e-4, "maxiter": self.iterations},
        )
        self.prototypes_ = found.x[k:].reshape(k, -1)
        return replace(train, X=self.transform_rows(train.X, None))

    def transform_rows(self, X: pd.DataFrame, groups: pd.Series | None) -> pd.DataFrame:
        rows = self.encoding_.sparse(X)
        memberships = _memberships(_distances(self.prototypes_ @ rows.T, _squares(rows), self.prototypes_))
        return pd.DataFrame(memberships.T).add_prefix("z")

    def _objective(
        self,
        point: np.ndarray,
        rows: sparse.csr_matrix | np.ndarray,
        squares: np.ndarray,
        y: np.ndarray,
        contrast: np.ndarray,
        weights: np.ndarray,
    ) -> tuple[float, np.ndarray]:
        """Return the loss and its gradient, at the prototypes' labels w followed by the prototypes v."""
        w, v = point[: self.prototypes], point[self.prototypes :].reshape(self.prototypes, -1)
        products = np.ascontiguousarray(v @ rows.T)  # This and the next two are indexed by prototype and row.
        distances = _distances(products, squares, v)
        M = _memberships(distances)
        weighted = weights * M
        overlaps, gram = weighted @ M.T, v @ v.T
        chance = (w @ M).clip(1e-15, 1 - 1e-15)
        imbalance = M @ contrast

        a_x, a_z = self.reconstruction_weight / np.prod(rows.shape), self.fairness_weight / self.prototypes
        l_x = np.vdot(overlaps, gram) - 2 * np.vdot(weighted, products) + weights @ squares
        l_y = -weights @ np.log(np.where(y, chance, 1 - chance)) / len(y)
        l_z = np.abs(imbalance).sum()

        by_chance = weights * (chance - y) / (chance * (1 - chance) * len(y))
        by_M = gram @ M
        by_M -= products
        by_M *= 2 * a_x * weights
        by_M += np.column_stack([w, a_z * np.sign(imbalance)]) @ np.array([by_chance, contrast])
        pull = np.einsum("kn,kn->n", M, by_M) - by_M
        pull *= M
        pull /= distances
        by_v = pull.sum(axis=1, keepdims=True) * v + 2 * a_x * overlaps @ v - (pull + 2 * a_x * weighted) @ rows
        return a_x * l_x + l_y + a_z * l_z, np.append(M @ by_chance, by_v)


def _sample(train: Dataset, seed: int) -> Dataset:
    """Return the rows that place the prototypes. Every (group, label) cell has its share of them."""
    if len(train) <= MOST_ROWS:
        return train
    kept, _ = hold_out(train, 1 - MOST_ROWS / len(train), seed)
    return normalize_weights(train.take(kept))


def _squares(rows: sparse.csr_matrix) -> np.ndarray:
    return np.asarray(rows.power(2).sum(axis=1)).ravel()


def _distances(products: np.ndarray, squares: np.ndarray, prototypes: np.ndarray) -> np.ndarray:
    """Return each prototype's distance from each row, from their products and the rows' squared lengths."""
    squared = -2 * products
    squared += squares
    squared += np.square(prototypes).sum(axis=1, keepdims=True)
    return np.asarray(np.sqrt(squared.clip(min=1e-12, out=squared), out=squared))


def _memberships(distances: np.ndarray) -> np.ndarray:
    return np.asarray(softmax(-distances, axis=0))
