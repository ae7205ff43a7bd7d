"""The table of counts, group × label × prediction, from which nearly every metric follows.

Methods import this file, so a change to it retrains them. Metrics are defined elsewhere.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

NEAR_CONSTANT_SHARE = 0.2
"""A predictor is near-constant when its rarer decision is under this share of the rarer label."""

_LABEL, _DECISION = np.indices((2, 2)).reshape(2, 4) == 1
_EVERYONE = np.ones(4, dtype=bool)
_FRACTIONS = {
    "base_rate": (_LABEL, _EVERYONE),
    "selection_rate": (_DECISION, _EVERYONE),
    "joint_rate": (_DECISION & _LABEL, _EVERYONE),
    "tpr": (_DECISION & _LABEL, _LABEL),
    "fpr": (_DECISION & ~_LABEL, ~_LABEL),
    "precision": (_DECISION & _LABEL, _DECISION),
    "accuracy": (_DECISION == _LABEL, _EVERYONE),
}


def ratio(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    """Divide, with NaN where the denominator is 0. Missing evidence must never read as a rate of 0."""
    return np.asarray(numerator / np.where(denominator > 0, denominator, np.nan))


def gap_between(values: np.ndarray, privileged: int | None) -> np.ndarray:
    """Return the gap among groups along the last axis. It has a sign only if one of two is ``privileged``."""
    if privileged is None:
        return np.asarray(np.ptp(values, axis=-1))
    return np.asarray(values[..., privileged] - values[..., 1 - privileged])


@dataclass(frozen=True, eq=False)
class Counts:
    """How many rows have each group, label and prediction, where 1 is favorable.

    Attributes
    ----------
    table : array of shape (..., groups, 2, 2)
        Leading axes hold many tables at once, such as bootstrap draws.
    names : tuple of str
        The groups.
    privileged : int or None
        The position of the group that comes first in signed differences. None makes them largest minus smallest.

    Examples
    --------
    >>> counts = Counts.of(y=[1, 0, 0], predictions=[1, 0, 1], groups=[0, 0, 1], names=["a", "b"])
    >>> counts.selection_rate, counts.tpr
    (array([0.5, 1. ]), array([ 1., nan]))
    """

    table: np.ndarray
    names: tuple[str, ...]
    privileged: int | None = None

    @classmethod
    def of(
        cls,
        y: np.ndarray,
        predictions: np.ndarray,
        groups: np.ndarray,
        names: Sequence[str],
        *,
        privileged: str | None = None,
        weights: np.ndarray | None = None,
    ) -> Self:
        """Count 0/1 labels and predictions by group code. ``privileged`` has an effect only with two groups."""
        cells = 4 * np.asarray(groups, dtype=np.intp) + 2 * np.asarray(y) + np.asarray(predictions)
        table = np.bincount(cells, weights, minlength=4 * len(names)).reshape(-1, 2, 2)
        return cls(table, tuple(names), names.index(privileged) if privileged is not None and len(names) == 2 else None)

    @property
    def sizes(self) -> np.ndarray:
        """The rows of each group."""
        return np.asarray(self.table.sum(axis=(-2, -1)))

    def fraction(self, rate: str) -> tuple[np.ndarray, np.ndarray]:
        """Return, for each group, the rows that one of the rates below counts and the rows that it is a share of."""
        flat = self.table.reshape(*self.table.shape[:-2], 4)
        counted, among = (flat @ cells for cells in _FRACTIONS[rate])
        return counted, among

    @property
    def base_rate(self) -> np.ndarray:
        """P(y=1 | s)."""
        return ratio(*self.fraction("base_rate"))

    @property
    def selection_rate(self) -> np.ndarray:
        """P(ŷ=1 | s)."""
        return ratio(*self.fraction("selection_rate"))

    @property
    def joint_rate(self) -> np.ndarray:
        """P(ŷ=1 and y=1 | s)."""
        return ratio(*self.fraction("joint_rate"))

    @property
    def tpr(self) -> np.ndarray:
        """P(ŷ=1 | y=1, s)."""
        return ratio(*self.fraction("tpr"))

    @property
    def fpr(self) -> np.ndarray:
        """P(ŷ=1 | y=0, s)."""
        return ratio(*self.fraction("fpr"))

    @property
    def precision(self) -> np.ndarray:
        """P(y=1 | ŷ=1, s)."""
        return ratio(*self.fraction("precision"))

    @property
    def accuracy(self) -> np.ndarray:
        """P(ŷ=y | s)."""
        return ratio(*self.fraction("accuracy"))

    @property
    def pooled(self) -> "Counts":
        """The same rows as one group."""
        return Counts(self.table.sum(axis=-3, keepdims=True), ("all",))

    @property
    def confusion(self) -> np.ndarray:
        """Label × prediction, over all groups."""
        return np.asarray(self.table.sum(axis=-3))

    @property
    def near_constant(self) -> np.ndarray:
        """Whether nearly everyone gets the same decision, which closes every gap for free."""
        rarer_decision, rarer_label = (self.confusion.sum(axis=axis).min(axis=-1) for axis in (-2, -1))
        return np.asarray(rarer_decision < NEAR_CONSTANT_SHARE * rarer_label)

    def gap(self, rates: np.ndarray) -> np.ndarray:
        """Return the privileged group's rate minus the other's, or the largest rate minus the smallest."""
        return gap_between(rates, self.privileged)
