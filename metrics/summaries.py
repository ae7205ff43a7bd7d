"""Predictions boiled down to a few numbers each: small enough to ship, and enough to score and rank them.

Arrays of summaries have any leading axes. A summary that is 0 throughout stands for no predictions.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from evenhand.metrics.counts import Counts, ratio
from evenhand.metrics.declaration import Metric
from evenhand.metrics.objective import Objective
from evenhand.metrics.predictions import Predictions
from evenhand.metrics.registry import METRICS

_MEASURED = ("r2", "rmse", "mae", "score_distance", "mean_gap", "error_gap")
_FIELDS = ("rows", "label_mean", "label_variance", "near_constant", *_MEASURED)
"""Shipped files hold these in this order, so a new one goes last."""
_At = tuple[int, ...]


@dataclass(frozen=True, eq=False)
class CountSummaries:
    """Decisions, as their tables of counts."""

    counts: Counts

    @classmethod
    def of(cls, like: Counts) -> Self:
        """Return the summaries in the ``table`` of counts that know their groups."""
        return cls(replace(like, table=like.table.astype(np.int64)))

    @staticmethod
    def empty(shape: tuple[int, ...], groups: int) -> np.ndarray:
        return np.zeros((*shape, groups, 2, 2), np.int32)

    @staticmethod
    def summarize(predictions: Predictions) -> np.ndarray:
        return predictions.counts.table

    def offers(self, metric: Metric) -> bool:
        return metric.ranks_by_counts and not metric.of_table

    def values(self, metric: Metric) -> np.ndarray:
        return metric.on_counts(self.counts)

    def reason(self, metric: Metric, at: _At) -> str:
        return metric.reason(replace(self.counts, table=self.counts.table[at]))

    def near_constant(self, objective: Objective) -> np.ndarray:
        return objective.near_constant(self.counts)

    def constant_values(self, objective: Objective, at: _At) -> np.ndarray:
        """Return the objective, in each summary along the next axis, of the constant rule that is best in the first."""
        tables = self.counts.table[at]
        decided = np.arange(2) == objective.constant_decision(replace(self.counts, table=tables[0]))
        return objective.value(replace(self.counts, table=tables.sum(axis=-1, keepdims=True) * decided))


@dataclass(frozen=True, eq=False)
class NumberSummaries:
    """Predicted numbers, as their metrics' values. No small table would give those. The methods are as above."""

    fields: dict[str, np.ndarray]

    @classmethod
    def of(cls, like: Counts) -> Self:
        return cls(dict(zip(_FIELDS, np.moveaxis(like.table, -1, 0), strict=False)))

    @staticmethod
    def empty(shape: tuple[int, ...], groups: int) -> np.ndarray:
        return np.zeros((*shape, len(_FIELDS)))

    @staticmethod
    def summarize(predictions: Predictions) -> np.ndarray:
        rows, near_constant = predictions.rows("numbers"), predictions.is_near_constant(Objective("r2"))
        values = [METRICS[name].values(predictions) for name in _MEASURED]
        return np.array([len(predictions), rows.mean(rows.labels), rows.variance(rows.labels), near_constant, *values])

    def offers(self, metric: Metric) -> bool:
        return metric.id in _MEASURED

    def values(self, metric: Metric) -> np.ndarray:
        return self.fields[metric.id]

    def reason(self, metric: Metric, at: _At) -> str:
        return "its formula has no value on these rows"

    def near_constant(self, objective: Objective) -> np.ndarray:
        return self.fields["near_constant"] > 0

    def constant_values(self, objective: Objective, at: _At) -> np.ndarray:
        means = self.fields["label_mean"][at]
        return -ratio((means - means[0]) ** 2, self.fields["label_variance"][at])


SUMMARIES: dict[str, type[CountSummaries | NumberSummaries]] = {"yes-or-no": CountSummaries, "number": NumberSummaries}
"""For each kind of label."""
