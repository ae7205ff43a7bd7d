"""``--require``: whether a whole interval meets a bound, for every attribute and threshold."""

import math
import operator
import re
from collections.abc import Iterator
from dataclasses import dataclass

from evenhand.bench.auditing.reading.request import Request
from evenhand.datasets.errors import InputError, unknown
from evenhand.metrics import METRICS
from evenhand.metrics.groups import FEWEST_PEOPLE
from evenhand.reports.pages.audit import Breakdown, Check, Estimate, Requirement, Verdict

_FOUR_FIFTHS = "four_fifths"
_SIGNS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}
_FORM = re.compile(r"\s*([^\s<>=]+)\s*(>=|<=|>|<)\s*([+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?)\s*")


@dataclass(frozen=True)
class Bound:
    """A parsed requirement, with what its metric declares: where the best value lies, and what it compares."""

    metric: str
    sign: str
    limit: float
    better: str | None = None
    is_gap_in_decisions: bool = False


def parse_requirement(text: str, request: Request) -> Bound:
    """Return the bound in a text such as ``four_fifths>=0.8``, if this audit can measure it."""
    if not (match := _FORM.fullmatch(text)):
        raise InputError(f"--require takes a bound such as 'four_fifths>=0.8', in quotes, not {text!r}.")
    name, sign, limit = match[1], match[2], float(match[3])
    metrics = {metric.id: metric for metric in request.registry.declared}
    if name != _FOUR_FIFTHS and name not in metrics:
        measurable = [metric.id for metric in metrics.values() if not request.unmet_need(metric)]
        raise unknown("metric", name, [_FOUR_FIFTHS, *measurable])
    is_share = name == _FOUR_FIFTHS or (name in METRICS and metrics[name].rates and metrics[name].better != "one")
    if is_share and abs(limit) > 1:
        raise InputError(f"--require {text!r} bounds a value that is at most 1. Write {limit:g}% as {limit / 100:g}.")
    if name == _FOUR_FIFTHS:
        return Bound(name, sign, limit)
    metric = metrics[name]
    if need := request.unmet_need(metric):
        raise InputError(f"--require {text!r} cannot be checked: {name} needs {need}.")
    return Bound(name, sign, limit, metric.better, metric.gap and metric.reads != "scores" and not metric.of_table)


def check_requirement(bound: Bound, breakdowns: list[Breakdown], min_share: float | None) -> Requirement:
    """Return the requirement with a check for each place where its metric is measured."""
    checks = []
    for breakdown in breakdowns:
        for group, estimate in _estimates(bound, breakdown):
            verdict = _verdict(bound, estimate, has_sides=breakdown.privileged is not None)
            checks.append(Check(breakdown.label, group, estimate, verdict))
        for name, rates in breakdown.groups.items():
            # A group that only covers for a tiny one must not pass unseen.
            if rates.left_out and rates.people >= FEWEST_PEOPLE and round(rates.share, 12) >= (min_share or 0):
                hidden = Estimate.undefined("the group is withheld, and --min-share does not leave it out")
                checks.append(Check(breakdown.label, name, hidden, "undecided"))
    return Requirement(f"{bound.metric}{bound.sign}{bound.limit:.12g}", checks)


def _estimates(bound: Bound, breakdown: Breakdown) -> Iterator[tuple[str, Estimate]]:
    metric = bound.metric
    if metric == _FOUR_FIFTHS:
        yield "", breakdown.four_fifths
    elif bound.is_gap_in_decisions and breakdown.overall.rates["selection_rate"].value == 0:
        yield "", Estimate.undefined("nobody gets the favorable decision, which closes any gap")
    elif metric in breakdown.metrics:
        yield "", breakdown.metrics[metric]
    elif any(metric in group.rates for group in breakdown.groups.values()):
        found = [(name, breakdown.groups[name].rates[metric]) for name in breakdown.compared]
        yield from found or [("", Estimate.undefined("no group is large enough to show"))]


def _verdict(bound: Bound, estimate: Estimate, *, has_sides: bool) -> Verdict:
    """Without two sides, no gap is negative and no ratio above 1. A bound out there must hold for either order."""
    low, high = estimate.low, estimate.high
    if not low <= high:
        return "undecided"
    is_upper = bound.sign in ("<=", "<")
    smallest, largest = max(low, -high, 0), max(-low, high)
    if bound.better == "zero" and is_upper and bound.limit >= 0:
        low, high = smallest, largest
    elif bound.better == "zero" and not has_sides and not is_upper and bound.limit <= 0:
        low, high = -largest, -smallest
    elif bound.better == "one" and not has_sides and is_upper and bound.limit >= 1:
        low, high = (max(end, 1 / end) if end else math.inf for end in (high, low))
    holds = [_SIGNS[bound.sign](end, bound.limit) for end in (low, high)]
    return "passed" if all(holds) else "undecided" if any(holds) else "failed"
