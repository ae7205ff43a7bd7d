"""Decisions about some rows, with all that is needed to score them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evenhand.metrics.counts import Counts


@dataclass(frozen=True, eq=False)
class Predictions:
    """One array entry for each row. 1 is the favorable label or decision.

    Attributes
    ----------
    labels, decisions : arrays of 0 and 1
    groups : array of int
        Positions in ``group_names``.
    privileged : str or None
        With two groups, the one that comes first in a signed difference.
    scores : array or None
        Higher scores speak for the favorable outcome. A method's are from 0 to 1.
    weights : array or None
        None means that all rows count alike.
    positions : array of int, or None
        Each row's position in the table that it came from. Synthetic rows have none, nor have folders of format 1.
    people : array of int, or None
        A number for each row's person, the same in every seed. None means that every row is another person.
    neighbors : array of int of shape (rows, k), or None
        Which of these rows have the features nearest to each row's.

    Examples
    --------
    >>> labels, decisions, groups = np.array([[1, 0, 0], [1, 0, 1], [0, 0, 1]])
    >>> Predictions(labels=labels, decisions=decisions, groups=groups, group_names=("a", "b")).counts.selection_rate
    array([0.5, 1. ])
    """

    labels: np.ndarray
    decisions: np.ndarray
    groups: np.ndarray
    group_names: tuple[str, ...]
    privileged: str | None = None
    scores: np.ndarray | None = None
    weights: np.ndarray | None = None
    positions: np.ndarray | None = None
    people: np.ndarray | None = None
    neighbors: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def row_weights(self) -> np.ndarray:
        """Each row's weight, which is 1 where the rows have none."""
        return np.ones(len(self)) if self.weights is None else self.weights

    @cached_property
    def counts(self) -> Counts:
        """The rows, or their weights, by group, label and decision."""
        return Counts.of(
            self.labels, self.decisions, self.groups, self.group_names, privileged=self.privileged, weights=self.weights
        )
