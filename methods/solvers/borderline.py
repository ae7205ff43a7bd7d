"""The order in which massaging and sampling take rows."""

from typing import Any

import numpy as np

from evenhand.datasets import Dataset
from evenhand.methods.classifiers import Classifier


def borderline_first(train: Dataset, ranker: Any, seed: int) -> np.ndarray:
    """Return all positions, with favorable rows from the lowest score up and the others from the highest down.

    Ties fall at random, so that a sorted table has no say.
    """
    scores = Classifier(ranker, seed, may_be_frozen=True).fit(train).scores(train.X, train.groups)
    return np.lexsort([np.random.default_rng(seed).random(len(train)), np.where(train.y, scores, -scores)])


def rows_of_cell(train: Dataset, order: np.ndarray, group: int, label: int) -> np.ndarray:
    """Return those of the positions that have this group and label, in the same order."""
    return np.asarray(order[((train.group_codes == group) & (train.y.to_numpy() == label))[order]])
