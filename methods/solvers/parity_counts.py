"""The numbers of rows at which the label would be independent of the group."""

import numpy as np

from evenhand.datasets import Dataset
from evenhand.methods.rows.weights import cell_weights


def parity_cell_sizes(train: Dataset) -> np.ndarray:
    """Return n·P(s)·P(y) in the shape of ``cell_sizes``. With row weights, these are total weights.

    Without them they are whole numbers, rounded so that every group and label keeps its total.
    """
    if train.weights is not None:
        cells = cell_weights(train)
        return np.asarray(np.outer(cells.sum(axis=1), cells.sum(axis=0)) / cells.sum())
    sizes = train.cell_sizes.sum(axis=1)
    favorable, remainders = np.divmod(sizes * train.y.sum(), len(train))
    left_over = train.y.sum() - favorable.sum()
    favorable[np.argsort(-remainders, kind="stable")[:left_over]] += 1
    return np.column_stack([sizes - favorable, favorable])
