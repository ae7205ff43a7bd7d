"""Reweighing: weights under which the label is independent of the group."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from evenhand.datasets import Dataset
from evenhand.methods.base import Strength
from evenhand.methods.inputs import require_both_labels
from evenhand.methods.kinds import Preprocessor
from evenhand.methods.rows.weights import cell_weights, row_weights
from evenhand.methods.solvers.balancing import Power, raised


@dataclass(kw_only=True, eq=False, repr=False)
class Reweighing(Preprocessor):
    """Weight the training rows so that every group has the same share of favorable labels.

    Give each row the weight P(s)·P(y) / P(s, y), for any number of groups, times its own weight.

    Parameters
    ----------
    power : float
        The power to which those weights are raised. The paper has 1.

    Notes
    -----
    The power is Evenhand's addition. At 1, a classifier that does not see the group keeps most of its gap. A higher
    power favors the worse-off group in the table, and so closes more of the gap in decisions.
    """

    citation = "Kamiran and Calders (2012), Knowledge and Information Systems"
    strength = Strength("power", grid=(1, 1.5, 2, 3, 4, 6))
    takes_weights = True

    power: Power = 1

    def repair(self, train: Dataset) -> Dataset:
        require_both_labels(train, "no weights can balance it")
        cells = cell_weights(train)
        factors = np.outer(cells.sum(axis=1), cells.sum(axis=0)) / (cells.sum() * cells)
        factors = raised(factors, cells, self.power)
        return replace(train, weights=pd.Series(row_weights(train) * factors[train.group_codes, train.y]))
