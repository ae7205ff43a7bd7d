"""A column of scores: the decisions that a threshold makes of it, its calibration, and the gaps at every threshold."""

from dataclasses import dataclass, replace

import numpy as np

from evenhand.bench.auditing.disclosure import ShownGroups
from evenhand.bench.auditing.estimates import Estimator
from evenhand.bench.auditing.label_checks import why_errors_are_unknown
from evenhand.bench.auditing.request import MEDIAN
from evenhand.bench.auditing.sample import UNKNOWN, Grouping, Sample
from evenhand.datasets.reading.groups import CUTS
from evenhand.metrics.catalog import RATES
from evenhand.metrics.counts import ratio
from evenhand.metrics.groups import FEWEST_PEOPLE
from evenhand.metrics.intervals import Estimate
from evenhand.metrics.objective import top_cutoff
from evenhand.reports.pages.audit.values import Band, ScoreCurves

_BANDS, _MOST_LEVELS, _THRESHOLDS = 10, 12, 100
_WITHHELD = Estimate.undefined(f"withheld: it would show, or give away, the outcomes of under {FEWEST_PEOPLE} people")


@dataclass(frozen=True, eq=False)
class Selection:
    """Each row's decision. One that comes from a threshold has ``words`` such as ``'risk' below 5``.

    ``is_borderline`` is as in ``Sample``.
    """

    decisions: np.ndarray
    threshold: float | None = None
    words: str = ""
    is_borderline: np.ndarray | None = None


@dataclass(frozen=True, eq=False)
class Scores:
    """A column of scores, as the user wrote them. A missing one is NaN."""

    name: str
    values: np.ndarray
    low_is_favorable: bool

    @property
    def are_chances(self) -> bool:
        return bool(np.nanmin(self.values) >= 0 and np.nanmax(self.values) <= 1)

    @property
    def favorable_high(self) -> np.ndarray:
        """The scores as metrics take them. Low ones are mirrored within their range, so only chances look like any."""
        values = self.values.astype(float)
        if not self.low_is_favorable:
            return values
        return np.asarray((1 if self.are_chances else np.nanmin(values) + np.nanmax(values)) - values)

    def cut(self, threshold: float | str, weights: np.ndarray | None, rows: np.ndarray) -> Selection:
        """Return whom a threshold selects. The median, or a top share such as ``top=0.1``, is that of ``rows``."""
        is_missing, is_low = np.isnan(self.values), self.low_is_favorable
        if not isinstance(threshold, str):  # A number splits alike for either direction.
            side, compare = ("below", CUTS["<"][0]) if is_low else ("at or above", CUTS[">="][0])
            is_selected = compare(self.values, threshold)  # NumPy compares at the column's own precision.
            decisions = np.where(is_missing, UNKNOWN, is_selected).astype(np.int8)
            return Selection(decisions, threshold, f"{self.name!r} {side} {threshold:.12g}")
        top = None if threshold == MEDIAN else float(threshold.partition("=")[2])
        sign, side, compare = -1 if is_low else 1, "below" if is_low else "above", CUTS[">=" if top else ">"][0]
        values, is_counted = sign * self.values.astype(float), rows & ~is_missing
        lowest = highest = cut = _cut_off(values, weights, is_counted, top)
        if is_missing.any():
            extremes = (np.where(is_missing, end, values) for end in (np.nanmin(values) - 1, np.nanmax(values) + 1))
            lowest, highest = (_cut_off(one, weights, rows | is_missing, top) for one in extremes)
        decisions = np.where(is_missing, UNKNOWN, compare(values, cut)).astype(np.int8)
        words = f"{side} its median of {sign * cut:z.6g}"
        if top:
            share = np.average(decisions[is_counted], weights=None if weights is None else weights[is_counted])
            ties = "" if f"{share:.1%}" == f"{top:.1%}" else f"; {share:.1%} reach that score"
            words = f"at or {side} {sign * cut:z.6g} (the best {100 * top:g}%{ties})"
        is_borderline = compare(values, lowest) != compare(values, highest)
        return Selection(decisions, sign * cut + 0.0, f"{self.name!r} {words}", is_borderline)


def _cut_off(values: np.ndarray, weights: np.ndarray | None, rows: np.ndarray, top: float | None) -> float:
    """Return the highest value that at least a ``top`` share of the weight reaches, or else the median."""
    values, weights = values[rows], None if weights is None else weights[rows]
    upper = top_cutoff(values, top or 0.5, weights)
    return upper if top else (upper - top_cutoff(-values, 0.5, weights)) / 2


def trace_scores(sample: Sample, scores: Scores, shown: ShownGroups) -> ScoreCurves | None:
    """Return the calibration of the groups that are shown, and the gaps between those that are compared."""
    if not shown.decided.names:
        return None
    is_withheld = (shown.decided.codes == UNKNOWN) & (shown.listed.codes != UNKNOWN)  # A cut would be such a score.
    sample, in_order = replace(sample, scores=None), np.sort(scores.values[sample.has_decision & ~is_withheld])
    compared = shown.compared
    cuts = _cut_points(in_order, _THRESHOLDS, _THRESHOLDS)
    steps = np.searchsorted(cuts, scores.values, side="right")
    gaps = {}
    if len(compared) > 1 and len(cuts):
        decided, labeled = shown.decided.only(compared), shown.labeled.only(compared)
        populations = {"selection_rate": decided}
        if sample.labels is not None and not why_errors_are_unknown(sample, decided):
            populations |= {"tpr": labeled.among(sample.labels == 1), "fpr": labeled.among(sample.labels == 0)}
        for rate, grouping in populations.items():
            table = grouping.split(steps, len(cuts) + 1).total(sample.weights).reshape(len(compared), -1)
            below = ratio(table.cumsum(axis=1)[:, :-1], table.sum(axis=1, keepdims=True))
            gaps[rate] = np.ptp(below, axis=0).tolist()
            if rate == "selection_rate":
                selected = 1 - below if not scores.low_is_favorable else below
                gaps["four_fifths"] = ratio(selected.min(axis=0), selected.max(axis=0)).tolist()
    edges = _cut_points(in_order, _BANDS, _MOST_LEVELS)
    bands = [] if sample.labels is None else _calibrate(sample, scores, shown.labeled, in_order, edges)
    return ScoreCurves(scores.name, scores.are_chances, scores.low_is_favorable, cuts.tolist(), gaps, bands)


def _cut_points(in_order: np.ndarray, parts: int, most_levels: int) -> np.ndarray:
    """Return scores that start a new part of the rows. With few distinct scores, each is a part."""
    starts = np.flatnonzero(np.diff(in_order)) + 1
    if len(starts) >= most_levels:
        parts = min(parts, len(in_order) // FEWEST_PEOPLE)
        starts = np.arange(1, parts) * len(in_order) // max(parts, 1)
    cuts = np.unique(in_order[starts])
    return np.asarray(cuts[cuts > in_order[0]])


def _calibrate(
    sample: Sample, scores: Scores, labeled: Grouping, in_order: np.ndarray, edges: np.ndarray
) -> list[Band]:
    count = len(edges) + 1
    cells = labeled.split(np.searchsorted(edges, scores.values, side="right"), count)
    weights = sample.row_weights
    means = ratio(cells.total(weights * scores.values), cells.total(weights)).reshape(-1, count)
    people = sample.count_people(cells).reshape(-1, count)
    shares = list(Estimator(sample.predictions(cells)).by_group(RATES["base_rate"]).values())
    starts = np.searchsorted(in_order, edges)
    lowest, highest = in_order[[0, *starts]].tolist(), in_order[[*(starts - 1), -1]].tolist()
    bands = [Band(low, high, {}, {}) for low, high in zip(lowest, highest, strict=True)]
    for group, name in enumerate(labeled.names):
        is_hidden = _hide_small(people[group])
        for place in np.flatnonzero(people[group]):
            bands[place].favorable[name] = _WITHHELD if is_hidden[place] else shares[group * count + place]
            bands[place].mean_score[name] = np.nan if is_hidden[place] else float(means[group, place])
    return bands


def _hide_small(people: np.ndarray) -> np.ndarray:
    """Return a group's bands to withhold. They hold enough people together, or its base rate would give them away."""
    is_hidden = people < FEWEST_PEOPLE
    if 0 < people[is_hidden].sum() < FEWEST_PEOPLE:
        is_hidden[np.where(is_hidden, np.inf, people).argmin()] = True
    return is_hidden
