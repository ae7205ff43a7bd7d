"""What a study wants to be high. Methods may import this file, so it defines no metric."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from evenhand.metrics.counts import Counts, ratio

OutcomeKind = Literal["yes-or-no", "number"]


@dataclass(frozen=True)
class Objective:
    """Accuracy, balanced accuracy, or the profit per row. For a numeric label it is R², which needs no counts.

    An accepted row brings ``gain`` if its label is favorable, and costs ``loss`` if it is not. Each objective ranks
    rules as accuracy does once the two labels have their ``label_weights``.

    Examples
    --------
    >>> counts = Counts.of(y=[1, 1, 1, 0, 0], predictions=[1, 1, 1, 1, 0], groups=[0] * 5, names=["all"])
    >>> float(Objective().value(counts)), float(Objective("profit", gain=1, loss=4).value(counts))
    (0.8, -0.2)
    >>> Objective("profit", gain=1, loss=4).break_even(base_rate=0.6)
    0.8
    """

    kind: Literal["accuracy", "balanced-accuracy", "profit", "r2"] = "accuracy"
    gain: float = 1.0
    loss: float = 1.0

    @property
    def id(self) -> str:
        """Its id among the metrics."""
        return self.kind.replace("-", "_")

    @property
    def title(self) -> str:
        return "R²" if self.kind == "r2" else self.kind.replace("-", " ")

    @property
    def outcome(self) -> OutcomeKind:
        """The kind of label that it judges."""
        return "number" if self.kind == "r2" else "yes-or-no"

    def break_even(self, base_rate: float) -> float:
        """Return the chance of a favorable label above which accepting a row pays, where so many rows have one."""
        if self.kind == "balanced-accuracy":
            return float(np.clip(base_rate, 1e-9, 1 - 1e-9))
        return self.loss / (self.gain + self.loss) if self.kind == "profit" else 0.5

    def label_weights(self, counts: Counts) -> np.ndarray:
        """Return what a right decision is worth on an unfavorable row, and on a favorable one."""
        sizes = counts.confusion.sum(axis=-1)
        if self.kind == "balanced-accuracy":
            return ratio(sizes.sum(axis=-1, keepdims=True), 2 * sizes)
        return np.broadcast_to([self.loss, self.gain] if self.kind == "profit" else [1.0, 1.0], sizes.shape)

    def value(self, counts: Counts) -> np.ndarray:
        """Return its value on each table."""
        confusion, weights = counts.confusion, self.label_weights(counts)
        # Profit counts from refusing everyone, so a bad row is a loss when accepted and no gain when refused.
        of_unfavorable = -confusion[..., 0, 1] if self.kind == "profit" else confusion[..., 0, 0]
        total = weights[..., 0] * of_unfavorable + weights[..., 1] * confusion[..., 1, 1]
        return ratio(total, confusion.sum(axis=(-2, -1)))

    def constant_decision(self, counts: Counts) -> int:
        """Return the decision that does best on one table when everyone gets it."""
        unfavorable, favorable = counts.confusion.sum(axis=-1) * self.label_weights(counts)
        return int(favorable >= unfavorable)

    def near_constant(self, counts: Counts) -> np.ndarray:
        """Return whether nearly everyone gets the same decision, with each label counting as much as is at stake."""
        weights = np.nan_to_num(self.label_weights(counts))[..., np.newaxis, :, np.newaxis]
        return replace(counts, table=counts.table * weights).near_constant


ACCURACY = Objective()
USUAL_OBJECTIVE = {"yes-or-no": ACCURACY, "number": Objective("r2")}
"""What a plain model aims at, for each kind of label."""
