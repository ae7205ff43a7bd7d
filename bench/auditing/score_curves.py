"""What a score does apart from any one threshold: its calibration by group, and the gaps at every cut."""

from dataclasses import replace

import numpy as np

from evenhand.bench.auditing.disclosure import ShownGroups
from evenhand.bench.auditing.estimates import Estimator
from evenhand.bench.auditing.reading.label_checks import why_errors_are_unknown
from evenhand.bench.auditing.reading.rules import Scores
from evenhand.bench.auditing.sample import UNKNOWN, Grouping, Sample
from evenhand.metrics.counts import ratio
from evenhand.metrics.groups import FEWEST_PEOPLE
from evenhand.reports.pages.audit import Band, Estimate, ScoreCurves

_BANDS, _MOST_LEVELS, _CUTS = 10, 12, 100
_WITHHELD = Estimate.undefined(f"withheld: it would show, or give away, the outcomes of under {FEWEST_PEOPLE} people")


def trace_scores(sample: Sample, scores: Scores, shown: ShownGroups, compared: list[str]) -> ScoreCurves:
    """Return the calibration of the groups that are shown, and the gaps between those that are ``compared``."""
    sample, in_order = replace(sample, scores=None), np.sort(scores.values)
    cuts = _cut_points(in_order, _CUTS, _CUTS)
    steps = np.searchsorted(cuts, scores.values, side="right")
    gaps = {}
    if len(compared) > 1 and len(cuts):
        decided, labeled = shown.decided.only(compared), shown.labeled.only(compared)
        populations = {"selection_rate": decided}
        if sample.labels is not None and not why_errors_are_unknown(sample, decided):
            populations |= {"tpr": labeled.among(sample.labels == 1), "fpr": labeled.among(sample.labels == 0)}
        for rate, grouping in populations.items():
            table = _split(grouping, steps, len(cuts) + 1).total(sample.weights).reshape(len(compared), -1)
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


def _split(grouping: Grouping, parts: np.ndarray, count: int) -> Grouping:
    """Return each group cut into so many parts, one group after the other."""
    codes = np.where(grouping.codes == UNKNOWN, UNKNOWN, grouping.codes * count + parts)
    return Grouping("", tuple(map(str, range(len(grouping.names) * count))), codes)


def _calibrate(
    sample: Sample, scores: Scores, labeled: Grouping, in_order: np.ndarray, edges: np.ndarray
) -> list[Band]:
    count = len(edges) + 1
    cells = _split(labeled, np.searchsorted(edges, scores.values, side="right"), count)
    weights = np.ones(len(sample)) if sample.weights is None else sample.weights
    means = ratio(cells.total(weights * scores.values), cells.total(weights)).reshape(-1, count)
    people = sample.count_people(cells).reshape(-1, count)
    shares = list(Estimator(sample.predictions(cells)).rate_by_group("base_rate").values())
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
