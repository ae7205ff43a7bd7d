"""The four-fifths rule: no group should be selected under four fifths as often as the most selected one."""

from dataclasses import replace

import numpy as np

from evenhand.bench.auditing.disclosure import SMALL_SHARE
from evenhand.bench.auditing.estimates import NOTHING_TO_COMPARE, Estimator
from evenhand.datasets.errors import listed
from evenhand.datasets.reading.groups import SMALL_GROUP
from evenhand.metrics import METRICS
from evenhand.metrics.counts import ratio
from evenhand.metrics.intervals import Estimate
from evenhand.metrics.predictions import Predictions
from evenhand.reports.pages.audit.values import FOUR_FIFTHS, GateVerdict, Impact

RATIO = METRICS["disparate_impact"]
"""The metric that the rule takes among the groups that are not selected more often than the highest."""


def apply_four_fifths_rule(predictions: Predictions, *, any_may_lead: bool) -> Impact:
    """Return each group's selection rate over the highest. A small group's is the highest only if ``any_may_lead``."""
    predictions, names = replace(predictions, privileged=None, scores=None), predictions.group_names
    if len(names) < 2:
        return Impact(Estimate.undefined(NOTHING_TO_COMPARE))
    rates = predictions.counts.selection_rate
    may_lead = _large_enough(predictions.people_by_group) | any_may_lead
    may_lead |= not rates[may_lead].any()
    highest = int(np.where(may_lead, rates, -1).argmax())
    among_all = Estimator(predictions).estimate(RATIO)
    if not among_all.is_defined:
        return Impact(among_all, highest=names[highest])

    ratios = dict(zip(names, ratio(rates, rates[highest]).tolist(), strict=True))
    # Rounding keeps a ratio of exactly four fifths, such as 0.6 / 0.75, from falling short by a last bit.
    below = sorted((name for name in names if round(ratios[name], 12) < FOUR_FIFTHS), key=ratios.__getitem__)
    above = [name for name in names if round(ratios[name], 12) > 1]
    notes = [f"under four fifths of the highest selection rate: {listed(below)}"]
    notes = notes if below else ["every group has at least four fifths of the highest selection rate"]
    found = among_all
    if above:  # Setting a small group aside must not clear a rule that clearly favors it.
        found = Estimator(predictions.only_groups([name for name in names if name not in above])).estimate(RATIO)
        found = replace(found, low=min(found.low, among_all.high))
        notes.append(f"selected more often, but too small to set that rate: {listed(above)}")
    if verdict_on(found) == "undecided":
        notes.append("the interval holds 0.8, so these rows do not settle it")
    found = replace(found, note="; ".join(filter(None, [*notes, among_all.note])))
    return Impact(found, names[highest], min(names, key=ratios.__getitem__), ratios, below, above, verdict_on(found))


def verdict_on(ratio: Estimate) -> GateVerdict:
    """Return whether a ratio's whole interval meets the rule, or none of it does."""
    return "passed" if ratio.low >= FOUR_FIFTHS else "failed" if ratio.high < FOUR_FIFTHS else "undecided"


def _large_enough(people: np.ndarray) -> np.ndarray:
    """Return which of two or more groups can set the highest rate. At least two can."""
    fewest, second = max(SMALL_GROUP, SMALL_SHARE * people.sum()), np.sort(people)[-2]
    return np.asarray(people >= (fewest if second >= fewest else second / 2))
