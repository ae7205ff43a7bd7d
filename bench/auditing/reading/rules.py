"""The decisions to audit: those in a column, or those that each threshold makes of a score."""

import operator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from evenhand.bench.auditing.reading.request import MEDIAN, Request
from evenhand.datasets.errors import InputError, listed
from evenhand.datasets.reading.outcomes import code_decisions, code_outcomes


@dataclass(frozen=True, eq=False)
class Rule:
    """Each row's decision. One that comes from a threshold has ``words`` such as ``'risk' below 5``."""

    decisions: np.ndarray
    threshold: float | None = None
    words: str = ""


@dataclass(frozen=True, eq=False)
class Scores:
    """A column of scores, as the user wrote them."""

    name: str
    values: np.ndarray
    low_is_favorable: bool

    @property
    def are_chances(self) -> bool:
        return bool(self.values.min() >= 0 and self.values.max() <= 1)

    @property
    def favorable_high(self) -> np.ndarray:
        """The scores as metrics take them. Low ones are mirrored within their range, so only chances look like any."""
        values = self.values.astype(float)
        if not self.low_is_favorable:
            return values
        return np.asarray((1 if self.are_chances else values.min() + values.max()) - values)

    def cut(self, threshold: float | str, weights: np.ndarray | None, rows: np.ndarray) -> Rule:
        """Return the rule of a threshold, or of the median of ``rows``. A number splits alike for either direction."""
        if threshold == MEDIAN:
            median = _median(self.values[rows].astype(float), None if weights is None else weights[rows])
            side, compare = ("below", operator.lt) if self.low_is_favorable else ("above", operator.gt)
            decisions = compare(self.values, np.float64(median))
            return Rule(decisions.astype(np.int8), median, f"{self.name!r} {side} its median of {median:.6g}")
        side, compare = ("below", operator.lt) if self.low_is_favorable else ("at or above", operator.ge)
        decisions = compare(self.values, float(threshold))  # NumPy compares at the column's own precision.
        return Rule(decisions.astype(np.int8), float(threshold), f"{self.name!r} {side} {threshold:.12g}")


def code_predictions(outcomes: pd.DataFrame, request: Request) -> pd.Series:
    """Return 1 for each favorable decision. The decisions are the last column, after any labels."""
    decisions, options = outcomes.iloc[:, -1], request.options
    if not request.selected and not options.favorable:
        raise InputError(
            f"Column {decisions.name!r} holds {listed(decisions.unique())}. Name the decision that is good for the "
            "person with --selected VALUE."
        )
    try:
        if request.selected:
            return code_decisions(decisions, request.selected)
        return code_outcomes(outcomes, options.favorable, options.unfavorable)[decisions.name]
    except InputError as error:
        way_out = "" if request.selected else " Decisions with a coding of their own take --selected VALUE."
        raise InputError(f"{error}{way_out} Scores take --score in place of --prediction.") from error


def _median(values: np.ndarray, weights: np.ndarray | None) -> float:
    if weights is None:
        return float(np.median(values))
    half = 0.5 - 1e-10  # Weights such as 0.1 add up to exactly a half only by luck.
    lower, upper = (sign * np.quantile(sign * values, half, weights=weights, method="inverted_cdf") for sign in (1, -1))
    return float((lower + upper) / 2)
