"""All that a model's card may say. ``bench/deciding`` works it out once."""

from dataclasses import dataclass
from typing import NamedTuple

from evenhand.metrics.criteria import Criterion
from evenhand.metrics.declaration import Metric
from evenhand.metrics.intervals import Estimate
from evenhand.reports.context import Context
from evenhand.reports.findings import Leaderboard, LeaderboardRow, Outcome, Standing
from evenhand.reports.run_info import DatasetInfo, SettingId


class Compared(NamedTuple):
    """The model's value, its rival's, and the first minus the second. A gap has no sign.

    A watched ``attribute`` comes with the share of rows that its gap has ``left_out``, and whether it ``is_feature``.
    """

    measure: Metric | Criterion
    own: Estimate
    before: Estimate
    difference: Estimate
    standing: Standing
    attribute: str = ""
    left_out: float = 0.0
    is_feature: bool = False


class GroupValues(NamedTuple):
    """A group's test rows, with those of own, before, gained, lost, retrained and error that can be measured."""

    rows: int
    values: dict[str, Estimate]


class Band(NamedTuple):
    """The rows with a score from ``start`` to under ``end``, and their means. None leaves an end open."""

    start: float | None
    end: float | None
    rows: int
    score: float
    label: float
    decision: float


class RowCounts(NamedTuple):
    """What became of a table's rows. Those ``for_cutoff`` are among the ``training`` rows, which may be all."""

    used: int
    left_out: int
    training: int
    for_cutoff: int
    validation: int
    test: int


@dataclass(frozen=True, kw_only=True)
class Tested:
    """How the model does on test rows, without those of the ``withheld`` groups, which are only counted.

    Attributes
    ----------
    against : str or None
        The classifier that, with no fairness method, is its rival.
    gaps : list of Compared
        The first is the one that chose it, and its ``outcome`` is against the budget.
    cutoff : float or None
        The score above which it accepts, if that explains every decision.
    by_lot : float
        The share of rows whose answer changes when its lots are drawn again.
    """

    against: str | None
    quality: list[Compared]
    gaps: list[Compared]
    watched: list[Compared]
    outcome: Outcome | None
    groups: dict[str, GroupValues]
    everyone: GroupValues
    withheld: int
    bands: list[Band]
    cutoff: float | None
    by_lot: float
    near_constant: bool


@dataclass(frozen=True, kw_only=True)
class CardFindings:
    """One seed's model of one ``setting``, of those that the study ``tried``.

    ``leaderboard`` is that seed's alone, so it may have no winner though the ``report_recommends`` one.
    ``features`` says whether it gets each. ``warnings`` name no hidden group.
    """

    context: Context
    dataset: DatasetInfo
    setting: SettingId
    seed: int
    tried: list[SettingId]
    leaderboard: Leaderboard | None
    row: LeaderboardRow | None
    report_recommends: bool
    is_asked: bool
    label: str
    favorable: list[str]
    features: dict[str, bool]
    incumbent_rule: str | None
    has_weights: bool
    rows: RowCounts
    tested: Tested | None
    warnings: list[str]
