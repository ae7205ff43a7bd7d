"""A decision tree whose leaves are relabeled to remove discrimination."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pandas as pd
from pydantic import PositiveInt
from sklearn.tree import DecisionTreeClassifier

from evenhand.datasets import Dataset
from evenhand.datasets.encoding import OneHotEncoding
from evenhand.datasets.sharing import shared
from evenhand.methods.base import Strength
from evenhand.methods.kinds import Inprocessor
from evenhand.methods.parameters import Share
from evenhand.methods.rows.weights import group_contrast, row_weights

DENSE_SHARE = 0.1  # A matrix with more entries than this that are not 0 is written out in full.


@dataclass(kw_only=True, eq=False, repr=False)
class FairTree(Inprocessor):
    """Grow a decision tree, then relabel the leaves that remove the most discrimination per unit of accuracy lost.

    A row's score is the favorable share of its leaf, mirrored at the threshold if the leaf was relabeled.

    Parameters
    ----------
    gap : float
        ε, the risk difference allowed on the training rows.
    leaf_size : int, optional
        The fewest training rows in a leaf. The default is half the square root of the number of rows.

    Notes
    -----
    This is the paper's IGC_Relab, with scikit-learn's binary tree in place of C4.5 and no splits on the group. The
    paper bounds the gap on one side only. Here a leaf is passed over if it would reverse the gap by more than ε, so a
    tree with only large leaves can stay above the bound.
    """

    citation = "Kamiran, Calders and Pechenizkiy (2010), ICDM"
    strength = Strength("gap", grid=(0.01, 0.05, 0.1, 0.2))
    tune: ClassVar = {"leaf_size": (None, 5, 20)}
    own_model = "tree"
    max_groups = 2
    takes_weights = True
    solves_rule = True

    gap: Share = 0.01
    leaf_size: PositiveInt | None = None
    random_state: int | None = None

    def learn(self, train: Dataset) -> None:
        self.encoding_ = OneHotEncoding(train.X, for_trees=True)
        leaf_size = self.leaf_size or max(1, round(len(train) ** 0.5 / 2))
        self.tree_, leaves = _grow(self.encoding_, train, leaf_size, self.seed_)

        weights = row_weights(train)
        sizes, favorable = np.bincount(leaves, weights), np.bincount(leaves, weights * train.y)
        cut = self.break_even_
        # Half a row from below the cut keeps a tied leaf off the boundary, where relabeling is void.
        shares = (favorable + max(cut - 0.5, 0)) / (sizes + 0.5)
        gap_if_favorable = np.bincount(leaves, group_contrast(train))
        gap = gap_if_favorable @ (shares > cut)
        removed = np.sign(gap) * np.where(shares > cut, gap_if_favorable, -gap_if_favorable)  # −Δdisc
        lost = np.abs(2 * favorable - 2 * cut * sizes)  # −Δacc, in rows

        left = abs(gap)
        for leaf in sorted(np.flatnonzero(removed > 1e-12), key=lambda leaf: lost[leaf] / removed[leaf]):
            if left > self.gap and left - removed[leaf] >= -self.gap - 1e-12:
                left -= removed[leaf]
                shares[leaf] = _mirror(shares[leaf], cut)
        self.leaf_scores_ = shares

    def scores(self, X: pd.DataFrame, groups: pd.Series | None) -> np.ndarray:
        return np.asarray(self.leaf_scores_[self.tree_.apply(self.encoding_.sparse(X))])


@shared
def _grow(
    encoding: OneHotEncoding, train: Dataset, leaf_size: int, seed: int
) -> tuple[DecisionTreeClassifier, np.ndarray]:
    """Return the tree, and each training row's leaf."""
    matrix = encoding.sparse(train.X).astype(np.float32)
    # An array gives the same tree up to three times as fast. With weights, its sums would round otherwise.
    if train.weights is None and matrix.nnz > DENSE_SHARE * np.prod(matrix.shape):
        matrix = matrix.toarray(order="F")
    tree = DecisionTreeClassifier(criterion="entropy", min_samples_leaf=leaf_size, random_state=seed)
    return tree, tree.fit(matrix, train.y, sample_weight=train.weights).apply(matrix)


def _mirror(share: float, cut: float) -> float:
    """Return the share that is as far on the other side of the cut, in proportion to the room on each side."""
    return 1 - share * ((1 - cut) / cut) if share < cut else (1 - share) * (cut / (1 - cut))
