"""The parts of an audit's result."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

RATES = {
    "base_rate": "Base rate",
    "selection_rate": "Selection rate",
    "tpr": "TPR",
    "fpr": "FPR",
    "precision": "Precision",
    "accuracy": "Accuracy",
}
"""The rates that an audit gives for each group, with their titles. All but the selection rate need labels."""

COMPARED_RATES = ("selection_rate", "tpr", "fpr", "precision")
FOUR_FIFTHS = 0.8
SIGNIFICANCE = 0.05

Verdict = Literal["passed", "undecided", "failed"]
Harm = Literal["refused", "wrongly refused", "wrongly selected", "misjudged"]


@dataclass(frozen=True)
class Estimate:
    """A value with its 95% interval. Where it is undefined or withheld all three are NaN, and ``note`` says why."""

    value: float
    low: float
    high: float
    note: str = ""

    @classmethod
    def undefined(cls, reason: str) -> "Estimate":
        return cls(math.nan, math.nan, math.nan, reason)

    @property
    def is_defined(self) -> bool:
        return not math.isnan(self.value)


@dataclass(frozen=True)
class Comparison:
    """A group's rate minus and over the reference group's. ``p_value`` is corrected for the number of groups."""

    difference: Estimate
    ratio: Estimate
    p_value: float


@dataclass(frozen=True)
class GroupRates:
    """A group's ``RATES``, and its value of each metric that has one for each group.

    ``impact_ratio`` is its selection rate over the highest one. ``left_out`` says why it is in no ratio or gap.
    A withheld group has no ``rows_with_outcome``, which for a lender would be its number of loans.
    ``rows_not_counted`` are those of its ``rows`` that would give away a tiny group's rates.
    """

    rows: int
    rates: dict[str, Estimate]
    impact_ratio: float = math.nan
    rows_with_outcome: int | None = None
    rows_not_counted: int = 0
    people: int = 0
    share: float = math.nan
    left_out: str = ""
    comparisons: dict[str, Comparison] = field(default_factory=dict)


@dataclass(frozen=True)
class Band:
    """A range of scores, with each group's share of favorable outcomes and its mean score there."""

    lowest: float
    highest: float
    favorable: dict[str, Estimate]
    mean_score: dict[str, float]


@dataclass(frozen=True)
class ScoreCurves:
    """A score's calibration, and its ``gaps`` at each of the ``thresholds``, by rate and as ``four_fifths``."""

    score: str
    are_chances: bool
    low_is_favorable: bool
    thresholds: list[float]
    gaps: dict[str, list[float]]
    calibration: list[Band]


@dataclass(frozen=True)
class Breakdown:
    """The values for the groups of one attribute, or of an intersection, at one threshold.

    Attributes
    ----------
    label : str
        The title, and the rule too if the audit has several.
    overall : GroupRates
        Over the groups that are not withheld.
    four_fifths : Estimate
        The lowest selection rate over that of the group ``highest``.
    noise_floors : dict
        What each unsigned metric averages when the groups are shuffled.
    reference : str or None
        The group in each comparison. There is none if fewer than two can be compared.
    privileged : str or None
        The group that comes first in signed gaps.
    rule : str
        Which scores are selected, in words.
    """

    title: str
    label: str
    is_attribute: bool
    groups: dict[str, GroupRates]
    overall: GroupRates
    metrics: dict[str, Estimate]
    four_fifths: Estimate
    noise_floors: dict[str, float]
    highest: str | None
    reference: str | None
    privileged: str | None
    unknown_rows: int
    unknown_people: int
    threshold: float | None = None
    rule: str = ""
    curves: ScoreCurves | None = None

    @property
    def compared(self) -> list[str]:
        """The groups that count in ratios and gaps."""
        return [name for name, group in self.groups.items() if not group.left_out]


@dataclass(frozen=True)
class Check:
    """A requirement in one breakdown, and in one group if its metric has a value for each."""

    where: str
    group: str
    estimate: Estimate
    verdict: Verdict


@dataclass(frozen=True)
class Requirement:
    """A bound such as ``four_fifths>=0.8``. It is as good as its worst check."""

    text: str
    checks: list[Check]

    @property
    def verdict(self) -> Verdict:
        verdicts = {check.verdict for check in self.checks}
        return "failed" if "failed" in verdicts else "passed" if verdicts == {"passed"} else "undecided"

    @property
    def verdict_in_words(self) -> str:
        return "could not be decided" if self.verdict == "undecided" else self.verdict


@dataclass(frozen=True)
class Subgroup:
    """People who meet some ``conditions`` and suffer a harm more often than the ``rest``.

    ``rows`` and ``share`` are of the whole table. The rates come only from the rows that the search did not see.
    """

    harm: Harm
    conditions: list[str]
    rows: int
    share: float
    rate: Estimate
    rest: Estimate
    difference: Estimate
    p_value: float

    @property
    def description(self) -> str:
        """Words such as ``people whose sex is female and whose age is over 50``."""
        *first, last = (f"whose {condition}" for condition in self.conditions)
        return f"people {', '.join(first)} and {last}" if first else f"people {last}"


@dataclass(frozen=True)
class Scan:
    """The confirmed ``subgroups``, out of so many ``guesses``, and what was searched."""

    subgroups: list[Subgroup]
    columns: list[str]
    rows_searched: int
    rows_confirming: int
    guesses: int
    columns_left_out: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Source:
    """Where an audit came from. ``sha256`` returns the hash of what ``hashed`` names."""

    name: str
    hashed: str
    sha256: Callable[[], str]
    date: str
    command: str
    version: str
