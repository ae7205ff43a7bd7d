"""The numbers of rows at which the label would be independent of the group."""

import numpy as np

from evenhand.datasets import Dataset


def parity_cell_sizes(train: Dataset) -> np.ndarray:
    """Return n·P(s)·P(y) in the shape of ``cell_sizes``, rounded so that every group and label keeps its total."""
    sizes = train.cell_sizes.sum(axis=1)
    favorable, remainders = np.divmod(sizes * train.y.sum(), len(train))
    favorable[np.argsort(-remainders, kind="stable")[: train.y.sum() - favorable.sum()]] += 1
    return np.column_stack([sizes - favorable, favorable])
