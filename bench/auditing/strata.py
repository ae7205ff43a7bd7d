"""``--by``: the groups within each value of a column, and Mantel and Haenszel's estimates, which hold it fixed.

A cell is the rows of one group of the intersection in one stratum. Every value here is made of cells of five people or
more. What a group has outside those cells, which subtraction gives, is of five people or more too.
"""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import ndtr, ndtri

from evenhand.bench.auditing.breakdown import measure_breakdown
from evenhand.bench.auditing.disclosure import ShownGroups, decide_what_to_show
from evenhand.bench.auditing.gate import Bound, check_bound
from evenhand.bench.auditing.left_out import with_left_out
from evenhand.bench.auditing.request import Request
from evenhand.bench.auditing.sample import UNKNOWN, Grouping, Sample
from evenhand.metrics import METRICS
from evenhand.metrics.groups import FEWEST_PEOPLE, is_too_few
from evenhand.metrics.intervals import LEVEL, Estimate, holm
from evenhand.reports.pages.audit.values import Breakdown, Check, Pooled, Within

_METRICS = [METRICS[name] for name in ("risk_difference", "equalized_odds", "group_mean", "group_error", "group_bias")]


@dataclass(frozen=True, eq=False)
class Strata:
    """Each row's stratum, and whether it counts there in selection rates and in error rates."""

    grouping: Grouping
    is_decided: np.ndarray
    is_labeled: np.ndarray
    request: Request

    @classmethod
    def of(cls, sample: Sample, finest: ShownGroups, grouping: Grouping, request: Request) -> Self:
        decided = labeled = (grouping.codes != UNKNOWN) & (finest.decided.codes != UNKNOWN)
        if not request.show_small_groups:
            decided = _rows_to_show(sample, finest.decided, grouping, decided)
            labeled = _rows_to_show(sample, finest.labeled, grouping, decided)
        return cls(grouping, decided, labeled & (finest.labeled.codes != UNKNOWN), request)

    def measure(
        self, sample: Sample, shown: ShownGroups, whole: Breakdown, reference: str | None, bounds: list[Bound]
    ) -> tuple[Within, list[list[Check]]]:
        """Return the strata of the ``whole``, and each bound's checks in those that have two groups to judge."""
        column, codes = self.grouping.title, self.grouping.codes
        sample = sample.forgetting(~self.is_decided, ~self.is_labeled)  # So nothing below can give them away.
        metrics = [metric for metric in _METRICS if not self.request.unmet_need(metric)]
        metrics += [bound.metric for bound in bounds if bound.metric and bound.metric not in metrics]
        strata: dict[str, Breakdown] = {}
        checks: list[list[Check]] = [[] for _ in bounds]
        for place, name in enumerate(self.grouping.names):
            rows = np.flatnonzero((codes == place) | ((codes == UNKNOWN) & bool(bounds)))  # They could be in any.
            if not self.is_decided[rows].any():
                continue
            own, groups = sample.take(rows), replace(shown.listed, codes=shown.listed.codes[rows])
            (here,) = decide_what_to_show(own, [groups], self.request)
            absent = [group for group in groups.names if group not in here.decided.names]
            here = replace(
                here,
                not_compared=here.not_compared | dict.fromkeys(absent, "too few of its people have a decision here"),
            )
            found = measure_breakdown(own, here, metrics, reference if reference in here.compared else None)
            strata[name] = found = replace(found, label=f"{whole.label}, where {column} is {name}")
            if bounds and len(here.judged) > 1:
                found = with_left_out(found, own, here, ())
                for bound, of_bound in zip(bounds, checks, strict=True):
                    of_bound += check_bound(bound, found, own, here)
        is_lost = (shown.decided.codes != UNKNOWN) & ~self.is_decided
        lost = zip(shown.listed.names, shown.listed.among(is_lost).total().tolist(), strict=True)
        pooled = self._pool(sample, shown.listed.among(self.is_decided), whole)
        return Within(column, strata, pooled, {name: rows for name, rows in lost if rows}), checks

    def _pool(self, sample: Sample, groups: Grouping, whole: Breakdown) -> dict[str, Pooled]:
        found = {}
        for name in whole.compared:
            if whole.reference not in (None, name):
                pair = groups.only([name, str(whole.reference)])
                rows = np.flatnonzero(pair.codes != UNKNOWN)
                found[name] = mantel_haenszel(sample.take(rows), pair.codes[rows], self.grouping.codes[rows])
        # A reference that won by its rate could have been any group, so every pair counts as a test.
        tests = math.comb(len(found) + 1, 2) if whole.reference == whole.impact.highest else len(found)
        p_values = holm([one.p_value for one in found.values()], tests).tolist()
        return {name: replace(one, p_value=p) for (name, one), p in zip(found.items(), p_values, strict=True)}


def _rows_to_show(sample: Sample, groups: Grouping, strata: Grouping, rows: np.ndarray) -> np.ndarray:
    """Return the ``rows`` of cells with enough people. If that leaves out too few of a group, five more join them.

    They are drawn from its largest cell, whose rate they move least, and with no regard to their decisions.
    """
    cells = groups.split(strata.codes, len(strata.names))
    people = np.arange(len(sample)) if sample.people is None else sample.people
    rows, rng = rows & (cells.codes != UNKNOWN), np.random.default_rng(0)
    while rows.any():
        sizes = sample.count_people(cells.among(rows))
        rows = rows & ~is_too_few(sizes)[cells.codes]
        rest, sizes = sample.count_people(groups.among(~rows)), sizes.reshape(len(groups.names), -1)
        exposed = np.flatnonzero((rest > 0) & is_too_few(rest) & ~is_too_few(sizes).all(axis=1))
        if not len(exposed):
            break
        for group in exposed:
            in_largest = rows & (cells.codes == group * sizes.shape[1] + sizes[group].argmax())
            drawn = rng.choice(np.unique(people[in_largest]), FEWEST_PEOPLE, replace=False)
            rows = rows & ~(in_largest & np.isin(people, drawn))
    return np.asarray(rows)


def mantel_haenszel(sample: Sample, sides: np.ndarray, strata: np.ndarray) -> Pooled:
    """Return side 0 against side 1, by Cochran's test and the variances of Robins, Breslow and Greenland (1985, 1986).

    In each stratum, a and b are side 0's selected and refused, and c and d are side 1's.
    """
    cells, size = 4 * strata + 2 * sides + 1 - sample.decisions, 4 * (strata.max(initial=0) + 1)
    table = np.bincount(cells, sample.weights, size).reshape(-1, 2, 2)
    has_both = table.sum(axis=2).all(axis=1)
    if not has_both.any():
        nothing = Estimate.undefined("no stratum shows both groups")
        return Pooled(nothing, nothing, p_value=1.0, rows=0)
    a, b, c, d = table[has_both].reshape(-1, 4).T / _design_effect(sample, sides, strata)
    n, own, other = a + b + c + d, a + b, c + d
    r, s = a * other / n, c * own / n
    ratio = _quotient(r.sum(), s.sum(), ((own * other * (a + c) - a * c * n) / n**2).sum())
    r, s, p, q = a * d / n, b * c / n, (a + d) / n, (b + c) / n
    spread = p @ r * s.sum() / (r.sum() or 1) + p @ s + q @ r + q @ s * r.sum() / (s.sum() or 1)
    odds_ratio = _quotient(r.sum(), s.sum(), spread / 2)
    if_alike = (own * other * (a + c) * (b + d) / n**2 / np.maximum(n - 1, 1)).sum()
    p_value = 2 * ndtr(-abs((r - s).sum()) / math.sqrt(if_alike)) if if_alike else 1.0
    return Pooled(ratio, odds_ratio, float(p_value), int((has_both[strata] & (sides == 0)).sum()))


def _quotient(above: float, below: float, spread: float) -> Estimate:
    """Return a quotient whose logarithm has the variance spread / (above × below). At 0 its end is Poisson's."""
    if not below:
        return Estimate.undefined("it would divide by 0")
    if not above:
        return Estimate(0.0, 0.0, float(-math.log((1 - LEVEL) / 2) / below))
    value, margin = float(above / below), ndtri((1 + LEVEL) / 2) * math.sqrt(max(spread, 0) / (above * below))
    return Estimate(value, float(value * np.exp(-margin)), float(value * np.exp(margin)))


def _design_effect(sample: Sample, sides: np.ndarray, strata: np.ndarray) -> float:
    """Return the weight that is worth one independent row (Rao and Scott 1992). A person may be in many strata."""
    weights = sample.row_weights
    totals = np.bincount(strata, weights).clip(min=1e-300)
    x, y = (one - (np.bincount(strata, weights * one) / totals)[strata] for one in (sides, sample.decisions))
    parts = weights * x * y
    by_person = parts if sample.people is None else np.bincount(sample.people, parts)
    return float(max(parts @ parts, by_person @ by_person) / (parts @ (x * y))) if parts.any() else 1.0
