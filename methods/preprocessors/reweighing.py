"""Reweighing: weights under which the label is independent of the group."""

from dataclasses import replace

import numpy as np
import pandas as pd

from evenhand.datasets import Dataset
from evenhand.methods.inputs import require_both_labels
from evenhand.methods.kinds import Preprocessor
from evenhand.methods.rows.weights import cell_weights, row_weights


class Reweighing(Preprocessor):
    """Weight the training rows so that every group has the same share of favorable labels.

    Give each row the weight P(s)·P(y) / P(s, y), for any number of groups, times its own weight.
    """

    citation = "Kamiran and Calders (2012), Knowledge and Information Systems"
    takes_weights = True

    def repair(self, train: Dataset) -> Dataset:
        require_both_labels(train, "no weights can balance it")
        cells = cell_weights(train)
        factors = np.outer(cells.sum(axis=1), cells.sum(axis=0)) / (cells.sum() * cells)
        return replace(train, weights=pd.Series(row_weights(train) * factors[train.group_codes, train.y]))
