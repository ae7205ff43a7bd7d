"""The rows that a breakdown leaves out: how many of each group and why, and whether they could change a finding."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from evenhand.bench.auditing.disclosure import ShownGroups
from evenhand.bench.auditing.four_fifths import RATIO, apply_four_fifths_rule, verdict_on
from evenhand.bench.auditing.sample import UNKNOWN, Sample
from evenhand.bench.auditing.worst_cases import worst_cases
from evenhand.datasets.dataset import LeftOut
from evenhand.datasets.errors import listed
from evenhand.datasets.reading.left_out import count_left_out, describe_left_out
from evenhand.metrics import METRICS
from evenhand.metrics.intervals import Estimate
from evenhand.metrics.predictions import Predictions
from evenhand.reports.pages.audit.values import OUTCOME_WITHHELD, Breakdown, Check

_COUNTS_IN_A_WARNING = 6


def count_left_out_rows(sample: Sample, shown: ShownGroups, columns: Sequence[str]) -> tuple[LeftOut, ...]:
    """Return each row's first reason, counted by group. ``columns`` name any labels, and then the decisions."""
    grouping = shown.listed
    causes = {
        "with a weight of 0": sample.row_weights == 0,
        f"without {columns[-1]!r}": ~sample.has_decision,
        f"without {grouping.title!r}": grouping.codes == UNKNOWN,
        "withheld": shown.decided.codes == UNKNOWN,
    }
    if len(columns) > 1:
        causes[f"without {columns[0]!r} (in selection rates only)"] = ~sample.has_outcome
        causes[OUTCOME_WITHHELD] = shown.labeled.codes == UNKNOWN
    first = np.select(list(causes.values()), list(range(len(causes))), UNKNOWN)
    rows = np.flatnonzero(first != UNKNOWN)
    reasons, groups = np.array(list(causes), dtype=object), np.array([*grouping.names, None], dtype=object)
    return count_left_out(pd.Series(reasons[first[rows]]), pd.Series(groups[grouping.codes[rows]]))


def with_left_out(breakdown: Breakdown, sample: Sample, shown: ShownGroups, left_out: Sequence[LeftOut]) -> Breakdown:
    """Return a breakdown with each group's left-out rows, and with what they could make of the four-fifths ratio."""

    def measure(predictions: Predictions) -> dict[str, Estimate]:
        return {"": apply_four_fifths_rule(predictions, any_may_lead=shown.min_share is not None).ratio}

    cases = [case[""] for case in worst_cases(sample, shown, RATIO, None, measure)]
    reach = _reach(breakdown.four_fifths, cases, verdict_on)
    groups = {
        name: replace(group, rows_left_out={part.reason: part.rows for part in left_out if part.group == name})
        for name, group in breakdown.groups.items()
    }
    return replace(breakdown, groups=groups, impact=replace(breakdown.impact, cases=cases, reach=reach))


def warn_of_left_out(
    breakdown: Breakdown, checks: Sequence[Check], sample: Sample, shown: ShownGroups, left_out: Sequence[LeftOut]
) -> str:
    """Return a warning if a group has no decision at all, or the left-out rows could change a finding or a verdict."""
    effects = []
    if absent := [name for name, group in breakdown.groups.items() if not group.rows]:
        effects.append(f"No row of {listed(absent)} has a decision that counts.")
    unseen = [name for name, group in breakdown.groups.items() if group.rows_with_outcome == 0]
    if unseen and breakdown.overall.rows_with_outcome:
        effects.append(f"No row of {listed(unseen)} has an outcome.")
    reaches = {"four-fifths ratio": breakdown.impact.reach}
    errors = breakdown.metrics.get("equalized_odds")
    if errors is not None and errors.is_defined and breakdown.is_attribute:
        cases = [case[""] for case in worst_cases(sample, shown, METRICS["equalized_odds"], None)]
        reaches["gap in error rates"] = _reach(errors, cases, lambda gap: gap.low > 0)
    for name, reach in reaches.items():
        effects += [f"With them the {name} could be from {reach[0]:.2f} to {reach[1]:.2f}."] if reach else []
    if any(check.hangs_on_left_out for check in checks):
        effects.append("They leave a requirement undecided.")
    if not effects or not left_out:
        return ""
    largest = sorted(left_out, key=lambda part: -part.rows)
    others = sum(part.rows for part in largest[_COUNTS_IN_A_WARNING:])
    counts = describe_left_out(largest[:_COUNTS_IN_A_WARNING]) + (f" and {others:,} more" if others else "")
    return f"Rows that were left out could change the findings by {breakdown.label}: {counts}. {' '.join(effects)}"


def _reach(
    found: Estimate, cases: Sequence[Estimate], conclusion: Callable[[Estimate], object]
) -> tuple[float, float] | None:
    """Return the cases' lowest and highest value, if one lies outside the interval or leads to another conclusion."""
    cases = [case for case in cases if case.is_defined]
    if all(found.low <= case.value <= found.high and conclusion(case) == conclusion(found) for case in cases):
        return None
    values = [one.value for one in (found, *cases) if one.is_defined]
    return min(values), max(values)
