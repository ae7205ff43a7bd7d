"""Who wins. Every choice among settings and among methods is made here, for reports and for ``refit``.

Validation rows choose each contender's setting, and say who qualifies. A report then ranks those by test rows.
``refit`` ranks them by validation rows, so that the test rows stay an honest measure of the model that it returns.
"""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from evenhand.bench.analysis.contenders import Contender, by_method, leaderboard_contenders
from evenhand.bench.analysis.task import SettingResult, Task
from evenhand.metrics.criteria import Criterion
from evenhand.metrics.intervals import Estimate
from evenhand.reports.context import Context
from evenhand.reports.findings import Leaderboard, LeaderboardRow, Outcome, PairedTest, Reason, Verdict
from evenhand.reports.run_info import SettingId

NOISE_IN_BUDGET = 2 / 3
"""A budget cannot be checked when a perfectly fair rule would use up more than this share of it by chance."""
RESOLUTION = 1 / 2
"""Methods cannot be ranked when a difference would have to be this share of all that they gain over a constant."""

Chosen = tuple[SettingResult, ...]
"""A setting for each seed."""


def choose_settings(contender: Contender, criterion: Criterion, budget: float | None) -> Chosen:
    """Return each seed's setting. Each chooses for itself, because its validation rows are another's test rows."""
    return tuple(choose_setting(own, criterion, budget) for own in contender.settings)


def choose_setting(settings: Sequence[SettingResult], criterion: Criterion, budget: float | None) -> SettingResult:
    """Return the setting with the best objective within the budget, or else the one that comes nearest.

    One that is near-constant is chosen only if all are.
    """
    limit = np.inf if budget is None else criterion.unfairness(budget)

    def rank(result: SettingResult) -> tuple[bool, float, float]:
        unfairness = criterion.unfairness(result.validation.gaps[criterion.id])
        excess = 0 if budget is None or is_within(unfairness, limit) else np.nan_to_num(unfairness, nan=np.inf)
        return result.collapsed, float(excess), -result.validation.objective

    return min(settings, key=rank)


def choose_for_each_method(task: Task) -> Iterator[tuple[str, dict[int, SettingId]]]:
    """Yield the title of each method's entry, with the one setting that each seed chose for it, if there are sweeps."""
    context = task.context
    if not task.results or context.main_budget is None:
        return
    criterion = context.ranked_criteria[0]
    if all(len(own) == 1 for contender in leaderboard_contenders(task, criterion) for own in contender.settings):
        return
    for contender in by_method(task, criterion):
        budget = None if context.methods[contender.method].control else context.main_budget
        chosen = choose_settings(contender, criterion, budget)
        yield contender.title, {result.cell.seed: result.cell.setting_id for result in chosen}


def is_within(unfairness: np.ndarray | float, limit: np.ndarray | float) -> bool:
    """Whether a gap meets a budget. One that equals it does, whatever the last bit of their subtraction."""
    return bool(unfairness <= limit + 1e-12)


def budget_outcome(gap: Estimate, criterion: Criterion, budget: float) -> Outcome:
    """Return what the interval of a test gap says about a budget."""
    limit = float(criterion.unfairness(budget))
    low, high = gap.low - criterion.fair, gap.high - criterion.fair
    if low > limit or high < -limit:
        return "broke"
    return "held" if -limit <= low and high <= limit else "undecided"


def in_order(rows: Iterable[LeaderboardRow]) -> list[LeaderboardRow]:
    """Return the eligible rows and then the others, each by falling objective on test rows."""
    return sorted(rows, key=lambda row: (not row.eligible, -np.nan_to_num(row.objective.value, nan=-np.inf)))


def best_on_validation(rows: Iterable[LeaderboardRow]) -> LeaderboardRow:
    """Return the row to put to work. Rows may come in the order of their test results, so no tie goes by that."""
    by_name = sorted(rows, key=lambda row: (row.method, row.classifier, row.title, row.chosen))
    return max(by_name, key=lambda row: (row.qualifies, row.meets_budget, row.validation_objective))


def at_tightest_budget(leaderboards: Iterable[Leaderboard]) -> Leaderboard | None:
    """Return the strictest of the leaderboards that have a winner."""
    with_winner = [one for one in leaderboards if one.best]
    return min(with_winner, key=lambda one: float(one.criterion.unfairness(one.budget)), default=None)


def why_budget_is_noise(noise_floor: float, rows: int, criterion: Criterion, budget: float) -> str:
    """Return why so few validation rows cannot check a budget, or nothing if they can."""
    if not noise_floor > NOISE_IN_BUDGET * criterion.unfairness(budget):
        return ""
    shown = f"a ratio of about {1 - noise_floor:.2f}" if criterion.is_ratio else f"a gap of about {noise_floor:.3f}"
    return f"on {rows:,} validation rows even a perfectly fair rule shows {shown}"


def judge(
    rows: Sequence[LeaderboardRow],
    comparisons: Sequence[PairedTest],
    context: Context,
    *,
    has_gap: bool,
    why_noise: str,
    test_rows: int,
) -> Verdict:
    """Return the verdict on rows that are in order. ``why_noise`` is from ``why_budget_is_noise``."""
    methods = [row for row in rows if not context.methods[row.method].control]
    eligible = [row for row in methods if row.eligible]
    close = [pair for pair in comparisons if pair.first is rows[0] and pair.second.could_be_best]
    why_too_small = why_noise or _why_too_coarse(rows, close, test_rows, context)
    obstacles: dict[Reason, bool] = {
        "no gap": not has_gap,
        "too small": bool(why_too_small),
        "only controls": not methods,
        "none qualifies": not any(row.qualifies for row in methods),
        "no objective": not eligible,
        "no lead": not _beats_constant(rows[0]),
    }
    why_none = next((reason for reason, holds in obstacles.items() if holds), None)
    leaders: dict[bool, LeaderboardRow] = {}
    for row in filter(_beats_constant, [] if why_none else eligible):
        leaders.setdefault(row.uses_group, row)

    plain = [row for row in rows if context.methods[row.method].is_plain]
    plain.sort(key=lambda row: row.classifier != context.incumbent)
    within = [row for row in plain if row.meets_budget and not row.near_constant and has_gap and not why_too_small]
    return Verdict(
        leaders=list(leaders.values()),
        why_none=why_none,
        why_too_small=why_too_small,
        first=eligible[0] if eligible else min(methods, key=_distance_from_winning, default=None),
        first_blind=next((row for row in eligible if not row.uses_group), None),
        close=close,
        plain=next(iter(plain), None),
        plain_within=next(iter(within), None),
    )


def _beats_constant(row: LeaderboardRow) -> bool:
    return row.over_constant.low > 0


def _distance_from_winning(row: LeaderboardRow) -> tuple[bool, bool, float]:
    return not row.qualifies, row.near_constant, np.nan_to_num(row.validation_unfairness, nan=np.inf)


def _why_too_coarse(
    rows: Sequence[LeaderboardRow], close: Sequence[PairedTest], test_rows: int, context: Context
) -> str:
    """Return why the test rows cannot show differences of the size that matters, or nothing if they can."""
    first = rows[0]
    if not first.eligible:
        return ""
    at_stake = np.nanmax([row.over_constant.value for row in rows])
    between_methods = min((pair.detectable for pair in close), default=0)
    resolution = max(first.over_constant.high - first.over_constant.value, between_methods)
    if not resolution > RESOLUTION * at_stake > 0:
        return ""
    return (
        f"{test_rows:,} test rows can show a difference in {context.objective.title} only if it is about "
        f"{resolution:.3f}, and the largest lead they show over giving everyone the same {context.outcome.answer} "
        f"is {at_stake:.3f}"
    )
