"""The correlation remover."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import sparse

from evenhand.datasets import Dataset
from evenhand.datasets.encoding import OneHotEncoding
from evenhand.methods.base import Strength
from evenhand.methods.inputs import group_codes
from evenhand.methods.kinds import Preprocessor
from evenhand.methods.parameters import Share
from evenhand.methods.rows.weights import row_weights

MOST_CATEGORIES = 100


@dataclass(kw_only=True, eq=False, repr=False)
class CorrelationRemover(Preprocessor):
    """Subtract from each one-hot encoded feature its linear regression on the group.

    Parameters
    ----------
    alpha : float
        The share of the regression that is subtracted.

    Notes
    -----
    It equalizes the groups' means and nothing else. A column of 0s and 1s gets two other values in each group, so a
    tree can read both the old value and the group from it. On Adult it therefore halves the gap of ``logistic`` and
    does not cut that of ``boosting``. It gives what fairlearn gives, and also takes row weights.

    A feature keeps its 100 most common categories. The result has no zeros, so each further one would slow every
    classifier, and a linear one would hide the groups' difference in the extreme weights of rare categories.
    """

    citation = "Weerts, Dudík, Edgar, Jalali, Lutz and Madaio (2023), JMLR"
    strength = Strength("alpha", grid=(0.5, 0.75, 1))
    outcomes = ("yes-or-no", "number")
    needs_group = True
    takes_weights = True

    alpha: Share = 1

    def repair(self, train: Dataset) -> Dataset:
        self.encoding_ = OneHotEncoding(train.X, most_categories=MOST_CATEGORIES)
        # A regression on the group predicts the group's mean.
        shape = len(self.groups_), len(train)
        members = sparse.csr_matrix((row_weights(train), (train.group_codes, np.arange(len(train)))), shape)
        totals, sizes = (members @ self.encoding_.sparse(train.X)).toarray(), np.asarray(members.sum(axis=1))
        self.shifts_ = self.alpha * (totals / sizes.clip(min=1e-12) - totals.sum(axis=0) / sizes.sum())
        return replace(train, X=self.transform_rows(train.X, train.groups))

    def transform_rows(self, X: pd.DataFrame, groups: pd.Series | None) -> pd.DataFrame:
        matrix, codes = self.encoding_.sparse(X).toarray(order="F"), group_codes(groups)
        for column, shifts in zip(matrix.T, self.shifts_.T, strict=True):
            # Of a copy of the group only rounding error is left. It follows the group, and scaling would restore it.
            column[:] = (column - shifts[codes]).round(9)
        return pd.DataFrame(matrix, copy=False)
