"""Paired tests between the rows of a leaderboard, and whether the data is enough to rank them."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np

from evenhand.bench.analysis.evidence import Evidence, lead
from evenhand.metrics.intervals.spread import Errors, Means, Spread, holm
from evenhand.reports.context import Context
from evenhand.reports.leaderboard import Alternative, Comparison, Leaderboard, LeaderboardRow

NOISE_IN_BUDGET = 2 / 3
"""A budget cannot be checked when a perfectly fair rule would use up more than this share of it by chance."""
RESOLUTION = 1 / 2
"""Methods cannot be ranked when a difference would have to be this share of all that they gain over a constant."""


def compare_all_pairs(rows: Sequence[LeaderboardRow], spread: Spread) -> list[Comparison]:
    """Test every pair. Testing only against the best would ignore that it was picked for looking best."""
    ahead, behind = np.triu_indices(len(rows), k=1)
    pairs = [(first, second, "objective") for first, second in combinations(rows, 2)]
    return _comparisons(pairs, spread.differences(ahead, behind))


def compare_own_method(
    rows: Sequence[LeaderboardRow], evidence: Sequence[Evidence], context: Context
) -> list[Comparison]:
    """Test the study's own method against every other row but the controls, in the objective and in the gap.

    If it has several rows, validation rows choose the one that stands for it. If its entries have titles, the
    first is the own method and the others are rivals, as in an ablation.
    """
    own = [
        position
        for position, row in enumerate(rows)
        if (row.method, row.title) == (context.own_method, context.own_title)
    ]
    methods = [context.methods[row.method] for row in rows]
    others = [at for at, method in enumerate(methods) if at not in own and (method.is_plain or not method.control)]
    if not own or not others:
        return []
    first = max(own, key=lambda position: (rows[position].eligible, rows[position].validation_objective))
    pairs, differences = [], []
    for other in others:
        for measure in ("objective", "unfairness"):
            errors: list[Errors] = [getattr(evidence[at], f"{measure}_errors") for at in (first, other)]
            pairs.append((rows[first], rows[other], measure))
            differences.append(Spread.of(errors).differences([0], [1]))
    return _comparisons(pairs, Means(*np.concatenate(differences, axis=1)))


def compare_with_incumbent(
    rows: Sequence[LeaderboardRow], evidence: Sequence[Evidence], context: Context
) -> list[Alternative]:
    """Test each method that is not near-constant against the incumbent, the best on validation rows first.

    Holm's correction applies to the gaps alone. On the costs, it would make methods look free.
    """
    methods = [context.methods[row.method] for row in rows]
    own = [at for at, method in enumerate(methods) if method.is_plain and rows[at].classifier == context.incumbent]
    others = [at for at, method in enumerate(methods) if not method.control and not rows[at].near_constant]
    if not own or not others:
        return []
    others.sort(key=lambda at: (not rows[at].eligible, -rows[at].validation_objective))
    incumbent = evidence[own[0]]
    unfairness: list[Any] = [evidence[at].unfairness_errors for at in [own[0], *others]]
    differences = Spread.of(unfairness).differences(list(range(1, len(unfairness))), [0] * len(others))
    gaps = _comparisons([(rows[at], rows[own[0]], "unfairness") for at in others], differences)
    costs = [lead(incumbent.objective_errors, evidence[at].objective_errors) for at in others]
    return [Alternative(gap, cost) for gap, cost in zip(gaps, costs, strict=True)]


def why_too_small(leaderboard: Leaderboard, context: Context) -> str:
    """Return why the rows are too few to recommend any method, or nothing if they are enough."""
    criterion, floor = leaderboard.criterion, leaderboard.noise_floor
    if floor > NOISE_IN_BUDGET * criterion.unfairness(leaderboard.budget):
        shown = f"a ratio of about {1 - floor:.2f}" if criterion.is_ratio else f"a gap of about {floor:.3f}"
        return f"on {leaderboard.validation_rows:,} validation rows even a perfectly fair rule shows {shown}"
    first = leaderboard.rows[0]
    if not first.eligible:
        return ""
    at_stake = np.nanmax([row.over_constant.mean for row in leaderboard.rows])
    close = [pair.detectable for pair in leaderboard.comparisons if pair.first is first and pair.second.could_be_best]
    resolution = max(first.over_constant.high - first.over_constant.mean, min(close, default=0))
    if resolution > RESOLUTION * at_stake > 0:
        return (
            f"{leaderboard.test_rows:,} test rows show only differences in {context.objective.title} of about "
            f"{resolution:.3f}, and no method is more than {at_stake:.3f} above giving everyone the same decision"
        )
    return ""


def _comparisons(pairs: Sequence[tuple[LeaderboardRow, LeaderboardRow, str]], means: Means) -> list[Comparison]:
    p_values = means.p_values()
    is_tested = ~np.isnan(p_values)
    p_values[is_tested] = holm(p_values[is_tested])
    columns = zip(pairs, means.estimates(), p_values.tolist(), means.detectable(len(pairs)).tolist(), strict=True)
    return [
        Comparison(first=first, second=second, measure=measure, difference=difference, p_value=p, detectable=smallest)
        for (first, second, measure), difference, p, smallest in columns
    ]
