"""Predicted numbers about some rows, with all that is needed to score them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from evenhand.metrics.counts import Counts, ratio
from evenhand.metrics.numeric_formulas import group_error, group_mean
from evenhand.metrics.objective import Objective, OutcomeKind
from evenhand.metrics.predictions import Predictions
from evenhand.metrics.rows import Rows

NEAR_CONSTANT_SPREAD = 0.05
"""Predictions are near-constant when their standard deviation is under this share of the label's."""


@dataclass(frozen=True, eq=False)
class NumericPredictions(Predictions):
    """``labels`` are numbers. ``decisions`` and ``scores`` both hold the predictions, in the label's unit.

    ``favors_low`` says that a low number is good for a person. It changes no metric.
    """

    kind: ClassVar[OutcomeKind] = "number"
    answer_type: ClassVar[type] = np.float64

    favors_low: bool = False

    @property
    def cells(self) -> np.ndarray:
        """Numbers fall into no cells, so ``counts`` has only each group's size."""
        return np.zeros(len(self), dtype=np.intp)

    @cached_property
    def counts(self) -> Counts:
        return Counts.of(
            self.cells, self.cells, self.groups, self.group_names, privileged=self.privileged, weights=self.weights
        )

    def offers(self, reads: str) -> bool:
        return reads in ("numbers", "scores")

    def rows(self, reads: str) -> Rows:
        return self._rows

    def columns(self) -> dict[str, np.ndarray | None]:
        return {"label": self.labels, "prediction": self.decisions}

    def levels(self, rate: str) -> np.ndarray:
        """They are in standard deviations of the label, with the sign that makes higher better."""
        if rate == "group_error":
            return ratio(-group_error(self._rows), self._label_spread)
        return ratio((-1 if self.favors_low else 1) * group_mean(self._rows), self._label_spread)

    def constant(self, objective: Objective, chosen_on: Self) -> Self:
        """The best constant is the mean."""
        means = np.full(len(self), chosen_on._rows.mean(chosen_on.labels))
        return replace(self, decisions=means, scores=means)

    def is_near_constant(self, objective: Objective) -> bool:
        return bool(np.sqrt(self._rows.variance(self.decisions)) < NEAR_CONSTANT_SPREAD * self._label_spread)

    @property
    def _label_spread(self) -> np.ndarray:
        return np.asarray(np.sqrt(self._rows.variance(self.labels)))

    @cached_property
    def _rows(self) -> Rows:
        return Rows(
            labels=self.labels,
            decisions=self.decisions,
            groups=self.groups.astype(np.intp),
            weights=self.row_weights,
            group_names=self.group_names,
            privileged=self.counts.privileged,
            scores=self.decisions,
        )
