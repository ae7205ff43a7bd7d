"""The metrics that need more than counts: each row's score, or its neighbors. Undefined is NaN."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from evenhand.metrics.counts import gap_between, ratio
from evenhand.metrics.rows import Rows

CALIBRATION_BINS = 10


def auc(rows: Rows) -> np.ndarray:
    """The chance that a favorable row outscores an unfavorable one, ties counting half."""
    return _auc(rows.labels, rows.levels, rows.weights)


def auc_influence(rows: Rows) -> np.ndarray:
    """Return each row's part in the error of the AUC (DeLong, DeLong and Clarke-Pearson 1988)."""
    weights = _by_level(rows.labels, rows.levels, rows.weights)
    totals = weights.sum(axis=0)
    shares = ratio(weights, totals)
    below = shares.cumsum(axis=0) - shares / 2
    wins = np.column_stack([1 - below[:, 1], below[:, 0]])  # The share of its pairs that a row has in the right order.
    area = shares[:, 1] @ wins[:, 1]
    return np.asarray(rows.weights * ratio(wins - area, totals)[rows.levels, rows.labels])


def group_auc(rows: Rows) -> np.ndarray:
    """Each group's AUC."""
    return _by_group(lambda y, scores, weights: _auc(y, np.unique(scores, return_inverse=True)[1], weights), rows)


def auc_gap(rows: Rows) -> np.ndarray:
    """The gap between the groups' AUCs."""
    return gap_between(group_auc(rows), rows.privileged)


def calibration_error(rows: Rows) -> np.ndarray:
    """The mean distance between score and favorable share, over ten bins of equal width."""
    return _calibration_error(rows.labels, rows.scores, rows.weights)


def group_calibration_error(rows: Rows) -> np.ndarray:
    """Each group's calibration error."""
    return _by_group(_calibration_error, rows)


def calibration_gap(rows: Rows) -> np.ndarray:
    """The gap between the groups' calibration errors."""
    return gap_between(group_calibration_error(rows), rows.privileged)


def score_distance(rows: Rows) -> np.ndarray:
    """The Kolmogorov–Smirnov distance between groups' scores: the largest risk difference that any cut-off gives."""
    size = rows.levels.max() + 1
    lowest, highest = np.ones(size), np.zeros(size)
    for members in _members(rows):
        weights = _totals(rows.levels[members], rows.weights[..., members], size)
        share_below = ratio(weights.cumsum(axis=-1), weights.sum(axis=-1, keepdims=True))
        lowest, highest = np.minimum(lowest, share_below), np.maximum(highest, share_below)
    return np.asarray((highest - lowest).max(axis=-1))


def consistency(rows: Rows) -> float:
    """One minus the mean distance between a row's decision and its nearest rows' mean decision (Zemel et al. 2013)."""
    counted = rows.weights > 0
    neighbors = rows.neighbors[counted]
    weights = rows.weights[neighbors]
    nearby = ratio((rows.decisions[neighbors] * weights).sum(axis=1), weights.sum(axis=1))
    return float(1 - np.average(np.abs(rows.decisions[counted] - nearby), weights=rows.weights[counted]))


def _auc(labels: np.ndarray, levels: np.ndarray, weights: np.ndarray) -> np.ndarray:
    unfavorable, favorable = np.moveaxis(_by_level(labels, levels, weights), -1, 0)
    wins = np.vecdot(favorable, unfavorable.cumsum(axis=-1) - unfavorable / 2)
    return ratio(wins, favorable.sum(axis=-1) * unfavorable.sum(axis=-1))


def _by_level(labels: np.ndarray, levels: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return the weight at each level of score with each label. Many draws of weights give a table for each."""
    return _totals(2 * levels + labels, weights, 2 * (levels.max(initial=0) + 1)).reshape(*weights.shape[:-1], -1, 2)


def _totals(cells: np.ndarray, weights: np.ndarray, size: int) -> np.ndarray:
    """Return the weight in each of so many cells, for each draw of weights."""
    draws = np.arange(len(np.atleast_2d(weights)))[:, np.newaxis]
    totals = np.bincount((draws * size + cells).ravel(), weights.ravel(), len(draws) * size)
    return totals.reshape(*weights.shape[:-1], size)


def _calibration_error(labels: np.ndarray, scores: np.ndarray, weights: np.ndarray) -> np.ndarray:
    inner_edges = np.linspace(0, 1, CALIBRATION_BINS + 1)[1:-1]
    excess = _totals(np.searchsorted(inner_edges, scores), weights * (labels - scores), CALIBRATION_BINS)
    are_chances = ~weights[..., (scores < 0) | (scores > 1)].any(axis=-1)
    return np.where(are_chances, ratio(np.abs(excess).sum(axis=-1), weights.sum(axis=-1)), np.nan)


def _by_group(formula: Callable[[np.ndarray, np.ndarray, np.ndarray], ArrayLike], rows: Rows) -> np.ndarray:
    values = [formula(rows.labels[own], rows.scores[own], rows.weights[..., own]) for own in _members(rows)]
    return np.stack(values, axis=-1)


def _members(rows: Rows) -> list[np.ndarray]:
    """Return the positions of each group's rows."""
    sizes = np.bincount(rows.groups, minlength=len(rows.group_names))
    return np.split(np.argsort(rows.groups, kind="stable"), sizes.cumsum()[:-1])
