"""A leaderboard's findings, before they become a table or sentences."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from evenhand.metrics.intervals import LEVEL
from evenhand.reports.context import DatasetInfo
from evenhand.reports.summary import Entrant


class Estimate(NamedTuple):
    """A mean over seeds with its 95% interval."""

    mean: float
    low: float
    high: float


@dataclass(frozen=True, eq=False)
class Standing:
    """One method and classifier at one budget.

    Attributes
    ----------
    chosen : list of Entrant
        The setting that each seed's validation rows chose.
    validation_gap : float
        The mean absolute gap on validation rows.
    accuracies, accuracy, gap, regret
        Figures on test rows.
    shifts : array
        How far the chance in each group's base rate moves the accuracy.
    cost : Estimate or None
        The accuracy lost against ``plain_classifier`` with no fairness method, if the study has that.
    eligible : bool
        Whether it can win: it is no control, is not near-constant, and its validation gap meets the budget.
    """

    chosen: list[Entrant]
    validation_gap: float
    accuracies: np.ndarray
    shifts: np.ndarray
    accuracy: Estimate
    gap: Estimate
    regret: float
    cost: Estimate | None
    plain_classifier: str
    near_constant: bool
    levels_down: bool
    eligible: bool

    def outcome(self, budget: float) -> str:
        """Return whether, by the interval of its test gap, a budget ``held``, ``broke`` or is ``undecided``."""
        if self.gap.low > budget or self.gap.high < -budget:
            return "broke"
        return "held" if -budget <= self.gap.low and self.gap.high <= budget else "undecided"


@dataclass(frozen=True)
class Comparison:
    """A paired test of two eligible methods' accuracies. ``p_value`` carries Holm's correction."""

    ahead: Standing
    behind: Standing
    difference: float
    p_value: float
    detectable: float

    @property
    def significant(self) -> bool:
        return self.p_value < 1 - LEVEL


@dataclass(frozen=True)
class Board:
    """Standings, the eligible ones first, each part by falling test accuracy.

    ``noise_floor`` is the mean absolute gap that a perfectly fair rule shows on the validation rows.
    ``absent`` names the methods that lack results. ``why_undefined`` says why the gap cannot be measured, if so.
    """

    dataset: DatasetInfo
    criterion: str
    budget: float
    standings: list[Standing]
    comparisons: list[Comparison]
    validation_rows: int
    test_rows: int
    noise_floor: float
    absent: list[str]
    why_undefined: str

    @property
    def best(self) -> Standing | None:
        return self.standings[0] if self.standings[0].eligible else None

    @property
    def caveats(self) -> list[str]:
        """What a reader must know about figures and methods that are not there."""
        caveats = [f"The gap is undefined in some splits, where {self.why_undefined}."] if self.why_undefined else []
        if self.absent:
            caveats.append(
                f"Not ranked, or not at every setting, because of failed or skipped fits: {', '.join(self.absent)}."
            )
        return caveats

    @property
    def against_best(self) -> dict[Standing, Comparison]:
        return {pair.behind: pair for pair in self.comparisons if pair.ahead is self.best}
