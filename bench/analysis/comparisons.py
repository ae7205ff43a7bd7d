"""Paired tests between the rows of a leaderboard."""

from collections.abc import Callable, Sequence
from itertools import combinations

import numpy as np

from evenhand.bench.analysis.evidence import Evidence, lead
from evenhand.bench.analysis.winner import best_on_validation
from evenhand.metrics.intervals import LEVEL, holm
from evenhand.metrics.intervals.spread import Spread
from evenhand.reports.context import Context
from evenhand.reports.findings import Alternative, LeaderboardRow, PairedTest, Standing

Weigh = Callable[[LeaderboardRow], Evidence]
_Pair = tuple[LeaderboardRow, LeaderboardRow, str]
"""Two rows, and the measure in which to compare them."""


def compare_all_pairs(rows: Sequence[LeaderboardRow], weigh: Weigh) -> list[PairedTest]:
    """Test every pair. Testing only against the best would ignore that it was picked for looking best."""
    return _test([(first, second, "objective") for first, second in combinations(rows, 2)], weigh)


def compare_own_method(rows: Sequence[LeaderboardRow], weigh: Weigh, context: Context) -> list[PairedTest]:
    """Test the study's own method against every rival, in the objective and in the gap.

    If it has several rows, validation rows choose the one that stands for it. If its entries have titles, the
    first is the own method and the others are rivals, as in an ablation.
    """
    own = [row for row in rows if (row.method, row.title) == (context.own_method, context.own_title)]
    if not own:
        return []
    first = best_on_validation(own)
    rivals = [row for row in rows if row not in own and _is_usable(row, context)]
    return _test([(first, rival, measure) for rival in rivals for measure in ("objective", "unfairness")], weigh)


def compare_with_incumbent(rows: Sequence[LeaderboardRow], weigh: Weigh, context: Context) -> list[Alternative]:
    """Test each model that is not near-constant against the incumbent.

    The fairer ones come first: those with no clear cost and then the others, each from the best on validation rows.
    The rest follow from the fairest. Holm's correction is for the gaps alone. On costs, it would make models look free.
    """
    plain = [row for row in rows if context.methods[row.method].is_plain]
    incumbent = next((row for row in plain if row.classifier == context.incumbent), None)
    if incumbent is None:
        return []
    others = [row for row in rows if row is not incumbent and _is_usable(row, context) and not row.near_constant]
    others.sort(key=lambda row: (not row.meets_budget, -row.validation_objective))
    alternatives = [
        Alternative(pair, cost=lead(weigh(incumbent).objective_errors, weigh(pair.first).objective_errors))
        for pair in _test([(row, incumbent, "unfairness") for row in others], weigh)
        if pair.standing != "undefined"
    ]
    fairer = [one for one in alternatives if one.unfairness.standing == "better"]
    rest = [one for one in alternatives if one.unfairness.standing != "better"]
    fairer.sort(key=lambda one: one.cost.low > 0)
    rest.sort(key=lambda one: (one.unfairness.standing == "worse", one.unfairness.difference.value))
    return [*fairer, *rest]


def _is_usable(row: LeaderboardRow, context: Context) -> bool:
    """Whether someone might use it. A plain classifier is the only control that they would."""
    method = context.methods[row.method]
    return method.is_plain or not method.control


def _test(pairs: Sequence[_Pair], weigh: Weigh) -> list[PairedTest]:
    """Return the test of each pair, with Holm's correction over them all."""
    if not pairs:
        return []
    values = dict.fromkeys((row, measure) for *rows, measure in pairs for row in rows)
    places = {value: place for place, value in enumerate(values)}
    spread = Spread.of([getattr(weigh(row), f"{measure}_errors") for row, measure in values])
    firsts = [places[first, measure] for first, _, measure in pairs]
    seconds = [places[second, measure] for _, second, measure in pairs]
    means = spread.differences(firsts, seconds)
    p_values = means.p_values()
    is_tested = ~np.isnan(p_values)
    p_values[is_tested] = holm(p_values[is_tested])
    columns = zip(pairs, means.estimates(), p_values.tolist(), means.detectable(len(pairs)).tolist(), strict=True)
    return [
        PairedTest(
            first=first,
            second=second,
            measure=measure,
            difference=difference,
            standing=_standing(difference.value if measure == "objective" else -difference.value, p_value),
            p_value=p_value,
            detectable=detectable,
        )
        for (first, second, measure), difference, p_value, detectable in columns
    ]


def _standing(advantage: float, p_value: float) -> Standing:
    if np.isnan(p_value):
        return "undefined"
    if p_value >= 1 - LEVEL:
        return "undecided"
    return "better" if advantage > 0 else "worse"
