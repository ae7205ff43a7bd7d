"""``--require``: whether a whole interval meets a bound, however the rows that were left out had fallen."""

import math
import operator
import re
from collections.abc import Iterator
from dataclasses import dataclass

from evenhand.bench.auditing.disclosure import ShownGroups
from evenhand.bench.auditing.request import Request
from evenhand.bench.auditing.sample import OF_SCORES, Sample
from evenhand.bench.auditing.worst_cases import span, worst_cases
from evenhand.datasets.errors import InputError, unknown
from evenhand.metrics import METRICS, Metric
from evenhand.metrics.intervals import Estimate
from evenhand.reports.pages.audit.values import Breakdown, Check, GateVerdict, Requirement

_FOUR_FIFTHS = "four_fifths"
_SIGNS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}
_FORM = re.compile(r"\s*([^\s<>=]+)\s*(>=|<=|>|<)\s*([+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?)\s*")


@dataclass(frozen=True)
class Bound:
    """A parsed requirement. The four-fifths ratio is no metric of the registry, so its ``metric`` is None."""

    name: str
    sign: str
    limit: float
    metric: Metric | None = None


def parse_requirement(text: str, request: Request) -> Bound:
    """Return the bound in a text such as ``four_fifths>=0.8``, if this audit can measure it."""
    if not (match := _FORM.fullmatch(text)):
        raise InputError(f"--require takes a bound such as 'four_fifths>=0.8', in quotes, not {text!r}.")
    name, sign, limit = match[1], match[2], float(match[3])
    metrics = {metric.id: metric for metric in request.registry.declared}
    if name != _FOUR_FIFTHS and name not in metrics:
        measurable = [metric.id for metric in metrics.values() if not request.unmet_need(metric)]
        raise unknown("metric", name, [_FOUR_FIFTHS, *measurable])
    metric = metrics.get(name)
    if metric and (need := request.unmet_need(metric)):
        raise InputError(f"--require {text!r} cannot be checked: {name} needs {need}.")
    if abs(limit) > 1 and (metric is None or _is_share(metric)):
        raise InputError(f"--require {text!r} bounds a value that is at most 1. Write {limit:g}% as {limit / 100:g}.")
    if abs(limit) > 1 and metric and metric.traits.unit:  # Such a bound is meant in the label's own unit.
        raise InputError(f"--require {text!r} bounds a value in {metric.traits.unit}. Give it in those, as 1 or less.")
    return Bound(name, sign, limit, metric)


def check_bound(bound: Bound, breakdown: Breakdown, sample: Sample, shown: ShownGroups) -> Iterator[Check]:
    """Yield a check for each value that a breakdown has of the bound's metric."""
    found = _estimates(bound, breakdown, shown.judged)
    cases = []
    if bound.metric is None:
        cases = [{"": case} for case in breakdown.impact.cases]
    elif any(estimate.is_defined for estimate in found.values()):
        cases = worst_cases(sample, shown, bound.metric, breakdown.privileged)
    has_sides = breakdown.privileged is not None and len(shown.judged) == 2
    for group, estimate in found.items():
        widest = span([estimate, *(case[group] for case in cases if estimate.is_defined)])
        verdict, as_it_stands = (_verdict(bound, one, has_sides=has_sides) for one in (widest, estimate))
        yield Check(breakdown.label, group, estimate, verdict, widest if cases else None, verdict != as_it_stands)


def judge(bound: Bound, checks: list[Check]) -> Requirement:
    """Return a requirement, which is as good as its worst check."""
    verdicts = {check.verdict for check in checks}
    verdict: GateVerdict = "failed" if "failed" in verdicts else "passed" if verdicts == {"passed"} else "undecided"
    text, metric = f"{bound.name}{bound.sign}{bound.limit:.12g}", bound.metric
    if metric is None:
        return Requirement(text, verdict, checks)
    return Requirement(text, verdict, checks, metric.traits.unit, is_about_numbers=metric.reads == "numbers")


def _is_share(metric: Metric) -> bool:
    is_made_of_rates = metric.id in METRICS and bool(metric.rates) and metric.better != "one"
    return is_made_of_rates or metric.traits.at_most == 1


def _estimates(bound: Bound, breakdown: Breakdown, judged: list[str]) -> dict[str, Estimate]:
    metric, selected = bound.metric, breakdown.overall.rates["selection_rate"].value
    is_gap_in_decisions = metric is None or (metric.gap and metric.reads not in OF_SCORES and not metric.of_table)
    if is_gap_in_decisions and selected == 1 and breakdown.threshold is not None:
        return {"": Estimate.undefined("the threshold selects everyone, which closes any gap")}
    if metric is None:
        return {"": breakdown.four_fifths}
    if is_gap_in_decisions and selected == 0:
        return {"": Estimate.undefined("nobody gets the favorable decision, which closes any gap")}
    if metric.id in breakdown.metrics:
        return {"": breakdown.metrics[metric.id]}
    if any(metric.id in group.rates for group in breakdown.groups.values()):
        found = {name: breakdown.groups[name].rates[metric.id] for name in judged}
        return found or {"": Estimate.undefined("no group is large enough to show")}
    return {}


def _verdict(bound: Bound, estimate: Estimate, *, has_sides: bool) -> GateVerdict:
    """Without two sides, no gap is negative and no ratio above 1. A bound out there must hold for either order."""
    low, high = estimate.low, estimate.high
    if not low <= high:
        return "undecided"
    better, is_upper = bound.metric and bound.metric.better, bound.sign in ("<=", "<")
    smallest, largest = max(low, -high, 0), max(-low, high)
    if better == "zero" and is_upper and bound.limit >= 0:
        low, high = smallest, largest
    elif better == "zero" and not has_sides and not is_upper and bound.limit <= 0:
        low, high = -largest, -smallest
    elif better == "one" and not has_sides and is_upper and bound.limit >= 1:
        low, high = (max(end, 1 / end) if end else math.inf for end in (high, low))
    holds = [_SIGNS[bound.sign](end, bound.limit) for end in (low, high)]
    return "passed" if all(holds) else "undecided" if any(holds) else "failed"
