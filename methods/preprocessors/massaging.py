"""Massaging: the fewest label changes that give every group the same favorable rate."""

from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from evenhand.datasets import Dataset
from evenhand.methods.classifiers import make_estimator
from evenhand.methods.kinds import Preprocessor
from evenhand.methods.rows.weights import cell_weights, count_nearest, row_weights
from evenhand.methods.solvers.borderline import borderline_first, rows_of_cell
from evenhand.methods.solvers.parity_counts import parity_cell_sizes


class Massaging(Preprocessor):
    """Flip the labels nearest a ranker's boundary, as many up as down, until all groups have one favorable rate.

    Parameters
    ----------
    ranker : str or classifier
        The model whose scores say which rows are borderline.

    Notes
    -----
    The paper has two groups. With more, each is brought to the overall rate. The ranker does not see the group.
    Nor does the classifier, so where the features say little about the group, as on COMPAS, the flips up and down
    cancel and the gap in decisions stays.
    """

    citation = "Kamiran and Calders (2012), Knowledge and Information Systems"
    tune: ClassVar = {"ranker": ("logistic", "boosting")}
    takes_weights = True

    def __init__(
        self, *, ranker: Any = "logistic", classifier: Any = "logistic", random_state: int | None = None
    ) -> None:
        self.ranker = ranker
        self.classifier = classifier
        self.random_state = random_state

    def check_params(self) -> None:
        make_estimator(self.ranker)

    def repair(self, train: Dataset) -> Dataset:
        order = borderline_first(train, self.ranker, self.seed_)
        surplus = cell_weights(train) - parity_cell_sizes(train)
        y, weights = train.y.copy(), row_weights(train)
        for group, label in np.argwhere(surplus > 0):
            rows = rows_of_cell(train, order, group, label)
            y.iloc[rows[: count_nearest(weights[rows], surplus[group, label])]] = 1 - label
        return replace(train, y=y)
