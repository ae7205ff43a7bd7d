"""What a study wants to be high. Methods may import this file, so it defines no metric."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from evenhand.metrics.counts import NEAR_CONSTANT_SHARE, Counts, ratio

OutcomeKind = Literal["yes-or-no", "number"]


@dataclass(frozen=True)
class Objective:
    """Accuracy, balanced accuracy, or the profit per row. For a numeric label it is R², which needs no counts.

    An accepted row brings ``gain`` if its label is favorable, and costs ``loss`` if it is not. Each objective ranks
    rules as accuracy does once the two labels have their ``label_weights``.

    The kind ``"select"`` is the exception: a fixed ``share`` of rows is accepted, and its value is their precision.

    Examples
    --------
    >>> counts = Counts.of(y=[1, 1, 1, 0, 0], predictions=[1, 1, 1, 1, 0], groups=[0] * 5, names=["all"])
    >>> float(Objective().value(counts)), float(Objective("profit", gain=1, loss=4).value(counts))
    (0.8, -0.2)
    >>> Objective("profit", gain=1, loss=4).break_even(base_rate=0.6)
    0.8
    >>> float(Objective("select", share=0.8).value(counts))
    0.75
    """

    kind: Literal["accuracy", "balanced-accuracy", "profit", "select", "r2"] = "accuracy"
    gain: float = 1.0
    loss: float = 1.0
    share: float | None = None

    def __post_init__(self) -> None:
        if not (0 < (self.share or 0) < 1 if self.kind == "select" else self.share is None):
            raise ValueError(f"The objective 'select', and no other, takes a share between 0 and 1. This is {self}.")

    @property
    def id(self) -> str:
        """Its id among the metrics."""
        return "precision" if self.share else self.kind.replace("-", "_")

    @property
    def title(self) -> str:
        return "R²" if self.kind == "r2" else self.id.replace("_", " ")

    @property
    def superlative(self) -> str:
        return {"profit": "most profitable", "select": "most precise"}.get(self.kind, "most accurate")

    @property
    def beside(self) -> tuple[str, ...]:
        """The ids of the metrics without which its value cannot be read."""
        return ("accepted_share",) if self.share else ()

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
        if self.share:
            return counts.pooled.precision[..., 0]
        confusion, weights = counts.confusion, self.label_weights(counts)
        # Profit counts from refusing everyone, so a bad row is a loss when accepted and no gain when refused.
        of_unfavorable = -confusion[..., 0, 1] if self.kind == "profit" else confusion[..., 0, 0]
        total = weights[..., 0] * of_unfavorable + weights[..., 1] * confusion[..., 1, 1]
        return ratio(total, confusion.sum(axis=(-2, -1)))

    def constant_decision(self, counts: Counts) -> int:
        """Return the decision that does best on one table when everyone gets it."""
        if self.share:
            return 1  # Everyone's precision is the one that a lottery for the places expects.
        unfavorable, favorable = counts.confusion.sum(axis=-1) * self.label_weights(counts)
        return int(favorable >= unfavorable)

    def near_constant(self, counts: Counts) -> np.ndarray:
        """Return whether nearly everyone gets the same decision, with each label counting as much as is at stake."""
        if self.share:  # However few the places are, a rule only has to fill them.
            accepted = counts.pooled.selection_rate[..., 0]
            filled = np.minimum(accepted / self.share, (1 - accepted) / (1 - self.share))
            return np.asarray(filled < NEAR_CONSTANT_SHARE)
        weights = np.nan_to_num(self.label_weights(counts))[..., np.newaxis, :, np.newaxis]
        return replace(counts, table=counts.table * weights).near_constant


def top_cutoff(scores: np.ndarray, share: float, weights: np.ndarray | None = None) -> float:
    """Return the highest score that at least a share of the rows reaches, or of their weight."""
    nearly = share * (1 - 1e-10)  # Weights such as 0.1 add up to exactly a share only by luck.
    return float(-np.quantile(-scores, nearly, weights=weights, method="inverted_cdf"))


ACCURACY = Objective()
USUAL_OBJECTIVE = {"yes-or-no": ACCURACY, "number": Objective("r2")}
"""What a plain model aims at, for each kind of label."""
