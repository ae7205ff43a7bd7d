"""The parts of an audit's result."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

from evenhand.metrics.intervals import Contrast, Estimate

RATE_TITLES = {
    "base_rate": "Base rate",
    "selection_rate": "Selection rate",
    "tpr": "TPR",
    "fpr": "FPR",
    "precision": "Precision",
    "accuracy": "Accuracy",
}
"""The rates that an audit gives for each group. All but the selection rate need labels."""

NUMBER_TITLES = {"group_mean": "Mean prediction", "group_error": "RMSE", "group_bias": "Bias"}
"""What it gives for each group if the label is a number."""

FOUR_FIFTHS = 0.8
OUTCOME_WITHHELD = "with the outcome withheld"
"""Why a row with an outcome is in no rate that needs one: a tiny group's rates could be worked out."""

GateVerdict = Literal["passed", "undecided", "failed"]
Harm = Literal["refused", "wrongly refused", "wrongly selected", "misjudged"]


@dataclass(frozen=True)
class GroupRates:
    """A group's rates, and its value of each metric that has one for each group. ``rows`` are those with a decision.

    ``impact_ratio`` is its selection rate over the highest one. ``left_out`` says why it is in no ratio or gap.
    A withheld group has no ``rows_with_outcome``, which for a lender would be its number of loans.
    ``rows_left_out`` counts by reason all its rows that some rate lacks.
    The p-values of its ``comparisons`` with the reference group are corrected for the number of groups.
    """

    rows: int
    rates: dict[str, Estimate]
    impact_ratio: float = math.nan
    rows_with_outcome: int | None = None
    rows_left_out: dict[str, int] = field(default_factory=dict)
    people: int = 0
    share: float = math.nan
    left_out: str = ""
    comparisons: dict[str, Contrast] = field(default_factory=dict)


@dataclass(frozen=True)
class Impact:
    """What the four-fifths rule finds: the ``ratio`` of the ``lowest`` group's selection rate to the ``highest``'s.

    Attributes
    ----------
    ratios : dict
        That ratio for each group that is compared.
    below, above : list of str
        The groups under four fifths, the lowest first, and the small ones that are selected more than the highest.
    cases : list of Estimate
        The ratio's extremes, had the rows that were left out fallen one way or another.
    reach : pair of float, or None
        The lowest and the highest of those, where they would change the finding.
    """

    ratio: Estimate
    highest: str | None = None
    lowest: str | None = None
    ratios: dict[str, float] = field(default_factory=dict)
    below: list[str] = field(default_factory=list)
    above: list[str] = field(default_factory=list)
    verdict: GateVerdict = "undecided"
    cases: list[Estimate] = field(default_factory=list)
    reach: tuple[float, float] | None = None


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
class Pooled:
    """A group's selection rate, and its odds, over the reference's, with a column held fixed (Mantel and Haenszel).

    ``rows`` are the group's in the strata that show both. The p-value is corrected for the number of groups.
    """

    ratio: Estimate
    odds_ratio: Estimate
    p_value: float
    rows: int


@dataclass(frozen=True)
class Within:
    """The groups within each value of a ``column``. ``rows_left_out`` count in the whole table, but in no stratum."""

    column: str
    strata: dict[str, "Breakdown"]
    pooled: dict[str, Pooled]
    rows_left_out: dict[str, int]


@dataclass(frozen=True)
class Breakdown:
    """The values for the groups of one attribute, or of an intersection, at one threshold.

    Attributes
    ----------
    label : str
        The title, and the rule too if the audit has several.
    overall : GroupRates
        Over the groups that are not withheld.
    noise_floors : dict
        What each unsigned metric averages when the groups are shuffled.
    reference : str or None
        The group in each comparison. There is none if fewer than two can be compared.
    privileged : str or None
        The group that comes first in signed gaps.
    furthest : dict
        For each rate, the group that differs most from the reference, and whether that is significant.
    auc_extremes : pair of str, or None
        The groups with the lowest and the highest AUC, if they clearly differ.
    rule : str
        Which scores are selected, in words.
    """

    title: str
    label: str
    is_attribute: bool
    groups: dict[str, GroupRates]
    overall: GroupRates
    metrics: dict[str, Estimate]
    impact: Impact
    noise_floors: dict[str, float]
    reference: str | None
    privileged: str | None
    unknown_rows: int
    unknown_people: int
    furthest: dict[str, tuple[str, bool]]
    auc_extremes: tuple[str, str] | None
    threshold: float | None = None
    rule: str = ""
    curves: ScoreCurves | None = None
    within: Within | None = None

    @property
    def four_fifths(self) -> Estimate:
        return self.impact.ratio

    @property
    def digits(self) -> int:
        """The decimals for values in a numeric label's unit. They show two digits of the narrowest interval."""
        estimates = [
            own for group in self.groups.values() for name, own in group.rates.items() if name in NUMBER_TITLES
        ]
        widths = [one.high - one.low for one in estimates if one.high > one.low]
        return min(max(1 - math.floor(math.log10(min(widths, default=0.01))), 0), 9)

    @property
    def compared(self) -> list[str]:
        """The groups that count in ratios and gaps."""
        return [name for name, group in self.groups.items() if not group.left_out]


@dataclass(frozen=True)
class Check:
    """A requirement in one breakdown, and in one group if its metric has a value for each.

    The interval of ``with_left_out`` holds however the rows that were left out had fallen, and gives the ``verdict``.
    It is None if there are no such rows. The verdict ``hangs_on_left_out`` if it would be another without them.
    """

    where: str
    group: str
    estimate: Estimate
    verdict: GateVerdict
    with_left_out: Estimate | None
    hangs_on_left_out: bool


@dataclass(frozen=True)
class Requirement:
    """A bound such as ``four_fifths>=0.8``, with the verdict of its worst check.

    If it ``is_about_numbers``, those that are missing are taken to lie within the range of the others.
    """

    text: str
    verdict: GateVerdict
    checks: list[Check]
    unit: str = ""
    is_about_numbers: bool = False

    @property
    def title(self) -> str:
        return f"{self.text} {self.unit}".rstrip()

    @property
    def verdict_in_words(self) -> str:
        return "could not be decided" if self.verdict == "undecided" else self.verdict


@dataclass(frozen=True)
class Subgroup:
    """People who meet some ``conditions`` and suffer a harm more often than the ``rest``.

    The values up to ``rest_in_all`` are of the whole table. The others come only from the rows that the search did not
    see. ``ratio`` is the share of the subgroup that is spared the harm over that of the rest.
    """

    harm: Harm
    conditions: list[str]
    rows: int
    share: float
    rate_in_all: float
    rest_in_all: float
    rate: Estimate
    rest: Estimate
    difference: Estimate
    ratio: Estimate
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
