"""What a metric that needs more than counts is given."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from evenhand.metrics.counts import Counts, gap_between, ratio


@dataclass(frozen=True, eq=False)
class Rows:
    """One array entry for each row, as in ``Predictions``.

    ``weights`` is always there, and must count: resampling changes nothing else. ``scores`` and ``neighbors`` are
    empty unless the metric reads them. A metric that reads ``numbers`` uses ``labels`` and ``predictions``.
    """

    labels: np.ndarray
    decisions: np.ndarray
    groups: np.ndarray
    weights: np.ndarray
    group_names: tuple[str, ...]
    privileged: int | None = None
    scores: np.ndarray = field(default_factory=lambda: np.empty(0))
    neighbors: np.ndarray = field(default_factory=lambda: np.empty((0, 0), dtype=int))

    @classmethod
    def of_cells(cls, table: np.ndarray, like: Counts, scores: np.ndarray | None = None) -> Self:
        """Return one weighted row for each filled cell of a table of group × label × decision × level of score."""
        groups, labels, decisions, levels = cells = np.nonzero(table)
        rows = cls(labels, decisions, groups, table[cells].astype(float), like.names, like.privileged)
        return rows if scores is None else replace(rows, scores=scores[levels])

    @cached_property
    def counts(self) -> Counts:
        """The weights by group, label and decision."""
        counts = Counts.of(self.labels, self.decisions, self.groups, self.group_names, weights=self.weights)
        return replace(counts, privileged=self.privileged)

    @cached_property
    def levels(self) -> np.ndarray:
        """Each row's place among the distinct scores, from the lowest up."""
        return np.unique(self.scores, return_inverse=True)[1]

    def gap(self, values: Any) -> float:
        """Return the privileged group's value minus the other's, or the largest minus the smallest."""
        return float(gap_between(np.asarray(values), self.privileged))

    @property
    def predictions(self) -> np.ndarray:
        """The predicted numbers."""
        return self.scores

    @cached_property
    def errors(self) -> np.ndarray:
        """Each prediction minus its label."""
        return np.asarray(self.predictions - self.labels)

    def mean(self, values: np.ndarray) -> np.ndarray:
        """Return the weighted mean of one value for each row."""
        return ratio(self.weights @ values, self.weights.sum())

    def variance(self, values: np.ndarray) -> np.ndarray:
        """Return their weighted variance. That of equal values is exactly 0."""
        shifted = values - values[:1]
        return self.mean((shifted - self.mean(shifted)) ** 2)

    def group_means(self, values: np.ndarray) -> np.ndarray:
        """Return their weighted mean in each group."""
        size = len(self.group_names)
        return ratio(
            np.bincount(self.groups, self.weights * values, size), np.bincount(self.groups, self.weights, size)
        )
