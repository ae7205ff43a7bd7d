"""All that a report may say about a study. ``bench/analysis`` works it out once, and nothing changes it after."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from evenhand.metrics.changes import Change
from evenhand.metrics.criteria import Criterion
from evenhand.metrics.intervals import Estimate
from evenhand.metrics.watching import WatchedGap
from evenhand.reports.context import Context
from evenhand.reports.run_info import DatasetInfo, SettingId

Outcome = Literal["held", "undecided", "broke"]
"""Whether all of a gap's interval is within the budget, or all of it is outside."""
Standing = Literal["better", "worse", "undecided", "undefined"]
"""Better and worse are significant."""
Reason = Literal["no gap", "too small", "only controls", "none qualifies", "no objective", "no lead"]
"""Why a leaderboard recommends nothing."""
Aim = Literal["yes", "fixed", "no"]
"""Whether a method was pointed at a criterion. A fixed one has no such parameter."""
Lead = Literal["alone", "tie", "too few", "unsure", "one of many", "real"]
"""What a ranking's first place means. A lead that is one of many would be clear if nothing else had been compared."""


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
    validation_unfairness : float
        The gap's mean distance from fairness. ``meets_budget`` goes by it.
    beside : dict
        Further values for ``leaderboard.csv``, by their metric's id.
    gaps : dict
        The gap of each criterion that was measured.
    over_constant : Estimate
        How far the objective is above that of giving everyone the same decision.
    cost : Estimate or None
        The objective lost against ``plain_classifier`` with no fairness method, if the study has that.
    against : str or None
        The incumbent, or else ``plain_classifier``. Gains, losses and ``watched`` gaps are counted against it.
    qualifies : bool
        Whether it is no control, and on validation rows it meets the budget and is not near-constant.
    eligible : bool
        Whether it can win: it qualifies, and its objective has a value on the test rows.
    """

    method: str
    classifier: str
    title: str
    uses_group: bool
    chosen: list[SettingId]
    other_aim: str | None
    validation_objective: float
    validation_unfairness: float
    meets_budget: bool
    objective: Estimate
    gap: Estimate
    outcome: Outcome
    beside: Mapping[str, Estimate]
    gaps: Mapping[str, float]
    regret: float
    over_constant: Estimate
    plain_classifier: str | None
    cost: Estimate | None
    near_constant: bool
    levels_down: bool
    qualifies: bool
    eligible: bool
    could_be_best: bool = False
    against: str | None = None
    watched: Sequence[WatchedGap] = ()


@dataclass(frozen=True, kw_only=True)
class PairedTest:
    """The first row minus the second, in ``objective`` or in ``unfairness``, and how the first one stands.

    ``p_value`` carries Holm's correction. ``detectable`` is the true difference that it would find four times in five.
    """

    first: LeaderboardRow
    second: LeaderboardRow
    measure: str
    difference: Estimate
    standing: Standing
    p_value: float
    detectable: float


class Alternative(NamedTuple):
    """A model against the incumbent: the test of their ``unfairness``, and the objective that it loses."""

    unfairness: PairedTest
    cost: Estimate


@dataclass(frozen=True, kw_only=True)
class Verdict:
    """What follows from a leaderboard's rows.

    Attributes
    ----------
    leaders : list of LeaderboardRow
        The recommended row. After it comes the best that is sound of those that differ from it in using the group.
    why_none : str or None
        Why there are no leaders. ``why_too_small`` has the figures for one such reason.
    first : LeaderboardRow or None
        The method that comes nearest to winning. It is the recommended one, if there is one.
    first_blind : LeaderboardRow or None
        The best eligible method that does not use the group.
    close : list of PairedTest
        The first row against each other that could be the best, the nearest first.
    plain, plain_within : LeaderboardRow or None
        With no fairness method: the incumbent or else the best classifier, and likewise of those within the budget.
    """

    leaders: list[LeaderboardRow]
    why_none: Reason | None
    why_too_small: str
    first: LeaderboardRow | None
    first_blind: LeaderboardRow | None
    close: list[PairedTest]
    plain: LeaderboardRow | None
    plain_within: LeaderboardRow | None


@dataclass(frozen=True, kw_only=True)
class Leaderboard:
    """The contenders of a task, the eligible ones first, each part by falling objective on test rows.

    Attributes
    ----------
    comparisons, own_comparisons : list of PairedTest
        All pairs of eligible rows, and the study's own method against each of the others.
    alternatives : list of Alternative
        Each model against the incumbent, if the study has one. The strongest case against the incumbent comes first.
    absent : list of str
        The methods that lack results.
    why_undefined : str
        Why the gap cannot be measured, if so.
    """

    dataset: DatasetInfo
    criterion: Criterion
    budget: float
    rows: list[LeaderboardRow]
    verdict: Verdict
    comparisons: list[PairedTest]
    own_comparisons: list[PairedTest]
    alternatives: list[Alternative]
    absent: list[str]
    why_undefined: str

    @property
    def title(self) -> str:
        """The criterion with its budget."""
        return self.criterion.describe(self.budget)

    @property
    def best(self) -> LeaderboardRow | None:
        """The recommended row, if there is one."""
        return self.verdict.leaders[0] if self.verdict.leaders else None

    def validation_gap(self, row: LeaderboardRow) -> float:
        """Return a row's mean absolute gap on validation rows, or its mean ratio."""
        return 1 - row.validation_unfairness if self.criterion.is_ratio else row.validation_unfairness


@dataclass(frozen=True, eq=False, kw_only=True)
class RankingRow:
    """A method, or its entry with a ``title``. In each task and seed, validation rows choose its classifier.

    Attributes
    ----------
    classifier : str
        The one that was chosen most often, which is ``classifier_share`` of the time.
    choices : dict
        How often each classifier was chosen on each dataset.
    by_task : list of float
        Its score on each task that counts. It is NaN, which counts as 0, on all but the ``tasks`` on which it ran.
    by_dataset : dict
        Its ``score``, ``gap`` and ``seconds`` on each dataset, as means over the tasks.
    smallest_gap : float
        How far from fair the test rows find its fairest setting on validation rows.
    seconds : float
        The time to fit one setting, on the ranking's ``timed`` tasks.
    """

    method: str
    title: str
    uses_group: bool
    classifier: str
    classifier_share: float
    choices: Mapping[str, list[int]]
    aim: Aim
    by_task: list[float]
    tasks: int
    by_dataset: Mapping[str, list[float]]
    score: Estimate
    smallest_gap: float
    seconds: float
    place: int = 1
    mean_rank: float = 1
    could_be_best: bool = True


class Wins(NamedTuple):
    """On how many datasets the row with the higher mean score is above the other, and below it."""

    ahead: RankingRow
    behind: RankingRow
    wins: int
    losses: int
    p_value: float
    p_holm: float


class RankedMethods(NamedTuple):
    """Rows by falling score, ranked among themselves. ``lead`` is the first one's over the second.

    ``test_factors`` has the standard errors by which a rival must be ahead to rule a row out, by number of datasets.
    """

    rows: list[RankingRow]
    wins: list[Wins]
    lead: Estimate
    kind_of_lead: Lead
    test_factors: list[float]
    is_group_blind: bool


@dataclass(frozen=True, kw_only=True)
class Ranking:
    """One criterion's ranking on the ``tasks`` that count. Those ``left_out`` come with the reason.

    Attributes
    ----------
    timed : list of DatasetInfo
        The tasks on which every method has a time.
    datasets : dict
        The title of each dataset among the tasks, by its id. If they are ``too_few``, no score has an interval, and
        no method is ruled out.
    interval_factors : list of float
        The standard errors in half an interval, by number of datasets.
    """

    criterion: Criterion
    tasks: list[DatasetInfo]
    timed: list[DatasetInfo]
    datasets: Mapping[str, str]
    too_few: bool
    interval_factors: list[float]
    left_out: list[tuple[DatasetInfo, str]]
    everyone: RankedMethods
    without_group: RankedMethods

    @property
    def subsets(self) -> list[RankedMethods]:
        """All methods, and those without the group if that is another set."""
        if not self.tasks or not self.everyone.rows:
            return []
        differs = 0 < len(self.without_group.rows) < len(self.everyone.rows)
        return [self.everyone, self.without_group] if differs else [self.everyone]


class ChosenMethod(NamedTuple):
    """A method at the settings that validation rows choose, with its means on test rows."""

    method: str
    title: str
    uses_group: bool
    objective: float
    gap: float


class SettingPoint(NamedTuple):
    """Where a setting lies on test rows. Its ``gap`` has no sign, and a ratio is at most 1."""

    params: str
    classifier: str
    gap: Estimate
    objective: Estimate


class Curve(NamedTuple):
    """A contender's settings by rising gap, but for the near-constant ones. All have its ``params`` in common."""

    method: str
    title: str
    params: str
    classifier: str
    uses_group: bool
    points: list[SettingPoint]


class Curves(NamedTuple):
    """A task's trade-offs for a criterion. A frontier is its rules' (gap, objective), by whether it uses the group."""

    contenders: list[Curve]
    frontiers: dict[bool, np.ndarray]


class Distribution(NamedTuple):
    """A contender's predictions on test rows: each group's ``shares`` between the ``edges`` of some bins."""

    row: LeaderboardRow
    edges: np.ndarray
    shares: Mapping[str, np.ndarray]


class Affected(NamedTuple):
    """Whom a contender affects. ``by_lot`` is the part of its arbitrariness that a second draw of lots shows.

    ``changes`` is by group, as is the share whose decision changes if the model that it is held against is
    ``retrained``. Both are empty unless the verdict names it.
    """

    row: LeaderboardRow
    arbitrariness: Estimate
    by_lot: Estimate | None
    changes: Mapping[str, Change]
    retrained: Mapping[str, Estimate]


class FeaturePath(NamedTuple):
    """The ``features`` in the order in which the first seed drops them, with the step that drops each in every seed.

    ``gaps`` and ``objectives`` start with step 0, which drops none.
    """

    method: str
    criterion: Criterion
    features: list[str]
    gaps: list[float]
    objectives: list[float]
    steps_by_seed: list[list[int]]

    @property
    def shown(self) -> int:
        """How many steps a report has room for."""
        return min(len(self.features), 20)


@dataclass(frozen=True, kw_only=True)
class TaskFindings:
    """What was found on a dataset with one protected attribute.

    Attributes
    ----------
    tidy, values : DataFrame
        Its rows of ``results.csv``, and of ``every_setting`` without those about synthetic test rows.
    within_budget : list of ChosenMethod
        With shipped results, which have no leaderboards: the plain classifier, and the methods whose chosen settings
        meet the main budget on validation rows. The best on test rows comes first.
    anchor : str
        Its best plain classifier on validation rows.
    uncounted : dict
        For each criterion whose trade-off scores mean little here, the reason.
    withheld : dict
        By split, the groups that are too few to show.
    rare_label : float or None
        The share of favorable labels, if it is so far from half that the objective leaves little to compare.
    """

    dataset: DatasetInfo
    tidy: pd.DataFrame
    values: pd.DataFrame
    leaderboards: list[Leaderboard]
    curves: Mapping[Criterion, Curves]
    within_budget: list[ChosenMethod]
    anchor: str
    uncounted: Mapping[Criterion, str]
    seeds: int
    withheld: Mapping[str, Collection[str]]
    rare_label: float | None
    distributions: list[Distribution]
    affected: Sequence[Affected] = ()
    paths: Sequence[FeaturePath] = ()


@dataclass(frozen=True, kw_only=True)
class Findings:
    """A run's values and verdicts.

    Attributes
    ----------
    every_setting : DataFrame
        The rows of ``summary.csv`` for test rows and training tables, and the times. A setting that two entries
        share is there for each ``title``. ``floor`` is the noise floor, ``published`` a paper's value, and
        ``difference`` ours minus that. ``uses_group``, ``near_constant`` and ``levels_down`` are flags. A winner has
        its leaderboard's title in ``best``. ``within_budget`` flags chosen settings, as in ``TaskFindings``.
    chosen_settings : DataFrame or None
        Where there are sweeps, the same with each method once. All that its seeds chose counts as one setting.
    contenders : dict
        By setting and entry's title, the parameters and the classifier of its contender. They leave out what
        validation rows choose.
    tasks : dict
        By the dataset's name and the protected attribute.
    """

    context: Context
    every_setting: pd.DataFrame
    chosen_settings: pd.DataFrame | None
    contenders: Mapping[tuple[SettingId, str], tuple[str, str]]
    tasks: Mapping[tuple[str, str], TaskFindings]
    rankings: list[Ranking]

    def of(self, dataset: DatasetInfo) -> TaskFindings:
        return self.tasks[dataset.name, dataset.protected]
