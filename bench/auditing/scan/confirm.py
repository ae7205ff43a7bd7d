"""Testing the guessed subgroups on the people who were not searched."""

import numpy as np

from evenhand.bench.auditing.comparisons import compare, p_value
from evenhand.bench.auditing.estimates import Estimator
from evenhand.bench.auditing.sample import Grouping, Sample
from evenhand.bench.auditing.scan.search import Conditions, Menu
from evenhand.bench.auditing.scan.targets import Target
from evenhand.metrics.groups import FEWEST_PEOPLE
from evenhand.metrics.intervals.spread import holm
from evenhand.reports.pages.audit import SIGNIFICANCE, Harm, Subgroup


def confirm_guesses(
    menu: Menu, sample: Sample, guesses: list[tuple[Target, Conditions]], rows: np.ndarray
) -> list[Subgroup]:
    """Return the guesses that hold in the other rows, after allowing for their number."""
    members = [menu.members(conditions) for _, conditions in guesses]
    tests = [_test(sample, target, own, rows) for (target, _), own in zip(guesses, members, strict=True)]
    corrected = holm([chance for _, chance in tests]).tolist()
    subgroups: list[Subgroup] = []
    confirmed: list[tuple[Harm, np.ndarray]] = []
    for (target, conditions), own, (estimator, _), chance in zip(guesses, members, tests, corrected, strict=True):
        if chance >= SIGNIFICANCE:
            continue
        # It must hold beyond the subgroups that are already reported. Errors of one kind explain errors of any.
        explains = ("wrongly refused", "wrongly selected", "misjudged") if target.harm == "misjudged" else [target.harm]
        if earlier := [other for harm, other in confirmed if harm in explains]:
            is_new = ~np.any(earlier, axis=0)
            if is_new[own].mean() < 0.5 or _test(sample, target, own, rows & is_new)[1] * len(guesses) >= SIGNIFICANCE:
                continue
        confirmed.append((target.harm, own))
        inside, outside = estimator.rate_by_group("selection_rate").values()
        words = [menu.columns[one.column].describe(np.array(one.chosen)) for one in sorted(conditions)]
        share = float(np.average(own, weights=sample.weights))
        comparison = compare(inside, outside, chance)
        subgroups.append(
            Subgroup(target.harm, words, int(own.sum()), share, inside, outside, comparison.difference, chance)
        )
    return subgroups


def _test(sample: Sample, target: Target, is_member: np.ndarray, rows: np.ndarray) -> tuple[Estimator, float]:
    """Return the harm in a subgroup and in the rest, and the p-value, which is 1 unless the subgroup is worse off."""
    sides = Grouping("", ("subgroup", "rest"), (~is_member).astype(np.intp)).among(rows & target.at_risk)
    harms = Sample(target.is_harmed.astype(np.int8), weights=sample.weights, people=sample.people)
    estimator = Estimator(harms.predictions(sides))
    if harms.count_people(sides).min() < FEWEST_PEOPLE:
        return estimator, 1.0
    fraction = estimator.intervals.fraction("selection_rate")
    return estimator, p_value(fraction, 0, 1) if fraction.rates[0] > fraction.rates[1] else 1.0
