"""Massaging: the fewest label changes that give every group the same favorable rate."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
from pydantic import NonNegativeFloat

from evenhand.datasets import Dataset
from evenhand.methods.base import Strength
from evenhand.methods.classifiers import make_estimator
from evenhand.methods.kinds import Preprocessor
from evenhand.methods.rows.weights import cell_weights, count_nearest, row_weights
from evenhand.methods.solvers.balancing import borderline_first, parity_cell_sizes, rows_of_cell


@dataclass(kw_only=True, eq=False, repr=False)
class Massaging(Preprocessor):
    """Flip the labels nearest a ranker's boundary, as many up as down, until all groups have one favorable rate.

    Parameters
    ----------
    share : float
        How many labels are flipped, as a share of those that parity takes. The paper has 1.
    ranker : str or classifier
        The model whose scores say which rows are borderline.

    Notes
    -----
    The paper has two groups. With more, each is brought to the overall rate. The ranker does not see the group.
    Nor does the classifier, so where the features say little about the group, as on COMPAS, the flips up and down
    cancel and the gap in decisions stays.

    The share is Evenhand's addition. Above 1, the table favors the worse-off group, which closes more of the gap in
    decisions. A group that runs out of labels to flip has all of them flipped.
    """

    citation = "Kamiran and Calders (2012), Knowledge and Information Systems"
    strength = Strength("share", grid=(1, 1.5, 2, 3))
    tune: ClassVar = {"ranker": ("logistic", "boosting")}
    takes_weights = True

    share: NonNegativeFloat = 1
    ranker: Any = "logistic"

    def check_params(self) -> None:
        make_estimator(self.ranker)

    def repair(self, train: Dataset) -> Dataset:
        order = borderline_first(train, self.ranker, self.seed_)
        surplus = self.share * (cell_weights(train) - parity_cell_sizes(train))
        y, weights = train.y.copy(), row_weights(train)
        for group, label in np.argwhere(surplus > 0):
            rows = rows_of_cell(train, order, group, label)
            y.iloc[rows[: count_nearest(weights[rows], surplus[group, label])]] = 1 - label
        return replace(train, y=y)
