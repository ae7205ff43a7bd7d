"""What reweighing, massaging and sampling share: how many rows each group and label should have, and which go first."""

from typing import Annotated, Any

import numpy as np
from pydantic import Field

from evenhand.datasets import Dataset
from evenhand.methods.classifiers import Classifier
from evenhand.methods.rows.weights import cell_weights

Power = Annotated[float, Field(ge=0, le=20)]  # Far beyond any use, and far from an overflow.


def raised(factors: np.ndarray, cells: np.ndarray, power: float) -> np.ndarray:
    """Return the factors on the cells' sizes to a power, scaled so that the sizes reach the same total as before."""
    return np.asarray(factors**power * ((cells * factors).sum() / (cells * factors**power).sum()))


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


def borderline_first(train: Dataset, ranker: Any, seed: int) -> np.ndarray:
    """Return all positions, with favorable rows from the lowest score up and the others from the highest down.

    Ties fall at random, so that a sorted table has no say.
    """
    scores = Classifier(ranker, seed, may_be_frozen=True).fit(train).scores(train.X, train.groups)
    return np.lexsort([np.random.default_rng(seed).random(len(train)), np.where(train.y, scores, -scores)])


def rows_of_cell(train: Dataset, order: np.ndarray, group: int, label: int) -> np.ndarray:
    """Return those of the positions that have this group and label, in the same order."""
    return np.asarray(order[((train.group_codes == group) & (train.y.to_numpy() == label))[order]])
