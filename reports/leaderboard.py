"""A leaderboard's findings, before they become a table or sentences."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import isnan

from evenhand.metrics.criteria import Criterion
from evenhand.metrics.intervals import LEVEL
from evenhand.metrics.intervals.spread import Estimate
from evenhand.reports.context import Context
from evenhand.reports.run_info import DatasetInfo, SettingId


@dataclass(frozen=True, eq=False, kw_only=True)
class LeaderboardRow:
    """One contender at one budget. Values are means over seeds, on test rows unless they are named otherwise.

    Attributes
    ----------
    title : str
        The title of its entry in the study, if that has one.
    chosen : list of SettingId
        The setting that each seed's validation rows chose.
    other_aim : str or None
        The constraint that those settings aim at, if it is not the leaderboard's criterion.
    validation_gap : float
        The mean absolute gap, or the mean ratio. ``meets_budget`` goes by it.
    gaps : dict
        The gap of each criterion that was measured.
    over_constant : Estimate
        How far the objective is above that of giving everyone the same decision.
    cost : Estimate or None
        The objective lost against ``plain_classifier`` with no fairness method, if the study has that.
    qualifies : bool
        Whether it is no control, and on validation rows it meets the budget and is not near-constant.
    """

    method: str
    classifier: str
    title: str = ""
    chosen: list[SettingId]
    other_aim: str | None
    validation_objective: float
    validation_gap: float
    meets_budget: bool
    objective: Estimate
    accuracy: Estimate
    gap: Estimate
    gaps: dict[str, float]
    regret: float
    over_constant: Estimate
    plain_classifier: str | None
    cost: Estimate | None
    near_constant: bool
    levels_down: bool
    qualifies: bool
    could_be_best: bool = False

    @property
    def eligible(self) -> bool:
        """Whether it can win: it qualifies, and its objective has a value on the test rows."""
        return self.qualifies and not isnan(self.objective.mean)


@dataclass(frozen=True, kw_only=True)
class Comparison:
    """A paired test of the first row minus the second, in ``objective`` or in ``unfairness``.

    ``p_value`` carries Holm's correction. ``detectable`` is the true difference that it would find four times in five.
    """

    first: LeaderboardRow
    second: LeaderboardRow
    measure: str
    difference: Estimate
    p_value: float
    detectable: float

    @property
    def significant(self) -> bool:
        return self.p_value < 1 - LEVEL


@dataclass(frozen=True)
class Alternative:
    """A method against the incumbent: the test of its ``gap`` minus the incumbent's, and the objective lost."""

    gap: Comparison
    cost: Estimate

    @property
    def row(self) -> LeaderboardRow:
        return self.gap.first

    @property
    def is_fairer(self) -> bool:
        return self.gap.significant and self.gap.difference.mean < 0

    @property
    def has_no_clear_cost(self) -> bool:
        return self.cost.low <= 0


@dataclass(frozen=True, kw_only=True)
class Leaderboard:
    """The contenders of a task, the eligible ones first, each part by falling objective on test rows.

    Attributes
    ----------
    comparisons, own_comparisons : list of Comparison
        All pairs of eligible rows, and the study's own method against each of the others.
    alternatives : list of Alternative
        Each method against the incumbent, if the study has one. The best on validation rows comes first.
    noise_floor : float
        How far from fairness a perfectly fair rule looks on the validation rows.
    absent : list of str
        The methods that lack results.
    why_undefined, why_too_small : str
        Why the gap cannot be measured, or the rows are too few to recommend anything, if so.
    """

    dataset: DatasetInfo
    criterion: Criterion
    budget: float
    rows: list[LeaderboardRow]
    comparisons: list[Comparison]
    own_comparisons: list[Comparison]
    validation_rows: int
    test_rows: int
    noise_floor: float
    absent: list[str]
    why_undefined: str
    why_too_small: str = ""
    alternatives: Sequence[Alternative] = ()

    @property
    def title(self) -> str:
        """The criterion with its budget."""
        return self.criterion.describe(self.budget)

    @property
    def best(self) -> LeaderboardRow | None:
        """The recommended row, if there is one."""
        first = self.rows[0]
        is_sound = first.eligible and first.over_constant.low > 0
        return first if is_sound and not self.why_too_small and not self.why_undefined else None

    def plain_rows(self, context: Context) -> list[LeaderboardRow]:
        """Return the rows of the classifiers with no fairness method."""
        return [row for row in self.rows if context.methods[row.method].is_plain]

    def met_without_method(self, context: Context) -> list[LeaderboardRow]:
        """Return those of them that meet the budget on validation rows, and not by being near-constant."""
        return [row for row in self.plain_rows(context) if row.meets_budget and not row.near_constant]

    def leaders(self, context: Context) -> dict[bool, LeaderboardRow]:
        """Return the recommended row and the best sound one of the other kind, by whether each uses the group."""
        leaders: dict[bool, LeaderboardRow] = {}
        for row in self.rows if self.best else ():
            if row.eligible and row.over_constant.low > 0:
                leaders.setdefault(context.uses_group(row.method, row.classifier), row)
        return leaders

    @property
    def caveats(self) -> list[str]:
        """What a reader must know about values and methods that are not there."""
        caveats = [f"The gap is undefined in some splits, where {self.why_undefined}."] if self.why_undefined else []
        if self.absent:
            caveats.append(
                f"Not ranked, or not at every setting, because of failed or skipped fits: {', '.join(self.absent)}."
            )
        return caveats

    def outcome(self, row: LeaderboardRow) -> str:
        """Return whether, by the interval of a row's test gap, the budget ``held``, ``broke`` or is ``undecided``."""
        limit = float(self.criterion.unfairness(self.budget))
        low, high = row.gap.low - self.criterion.fair, row.gap.high - self.criterion.fair
        if low > limit or high < -limit:
            return "broke"
        return "held" if -limit <= low and high <= limit else "undecided"
