"""The best group thresholds under a fairness constraint: exact, for any number of groups, with row weights.

A group's rule is a random mixture of thresholds. Only those at the corners of the convex hull of its ROC curve are
worth mixing (Hardt, Price and Srebro 2016), so the search is over a few dozen numbers however many rows there are.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import block_diag
from scipy.optimize import isotonic_regression, linprog

from evenhand.methods.constraints import Constraint


@dataclass(frozen=True, eq=False)
class GroupThresholds:
    """One rule for each gap that was asked for.

    Attributes
    ----------
    thresholds : list of arrays
        Each group's candidate thresholds, falling from infinity to minus infinity. A score at or above one passes it.
    mixtures : list of arrays of shape (gaps, thresholds)
        The chance that a rule applies each of them.
    """

    thresholds: list[np.ndarray]
    mixtures: list[np.ndarray]

    def for_everyone(self, groups: int) -> "GroupThresholds":
        """Return the rules that were fitted to one pooled group, as the rules of so many groups."""
        return GroupThresholds(self.thresholds * groups, self.mixtures * groups)

    def chances(self, scores: np.ndarray, group: int) -> np.ndarray:
        """Return the chance that each rule accepts each of one group's scores: gap × row."""
        at_most = self.mixtures[group][:, ::-1].cumsum(axis=1)[:, ::-1]  # The chance of this or a lower threshold.
        return np.asarray(at_most[:, np.searchsorted(-self.thresholds[group], -scores)])

    def counts(
        self, scores: np.ndarray, y: np.ndarray, groups: np.ndarray, weights: np.ndarray | None = None
    ) -> np.ndarray:
        """Return each rule's expected table of counts on these rows: gap × group × label × decision."""
        tables = []
        for group, (thresholds, mixture) in enumerate(zip(self.thresholds, self.mixtures, strict=True)):
            rows = groups == group
            cells = 2 * np.searchsorted(-thresholds, -scores[rows]) + y[rows]
            passing = np.bincount(cells, None if weights is None else weights[rows], 2 * len(thresholds))
            passing = passing.reshape(-1, 2).cumsum(axis=0)
            accepted = mixture @ passing
            tables.append(np.stack([(passing[-1] - accepted).clip(min=0), accepted], axis=-1))
        return np.stack(tables, axis=1)


def best_thresholds(
    scores: np.ndarray,
    y: np.ndarray,
    groups: np.ndarray,
    *,
    constraint: Constraint,
    gaps: Sequence[float],
    weights: np.ndarray | None = None,
    break_even: float = 0.5,
) -> GroupThresholds:
    """Return the rules that gain most while the largest difference between two groups stays within each gap.

    Accepting a row gains ``y − break_even``, so one half maximizes accuracy. ``groups`` are codes from 0.
    A constraint on error rates needs both labels in every group.

    Examples
    --------
    >>> scores, y, groups = np.array([2, 1, 2, 1]), np.array([1, 1, 1, 0]), np.array([0, 0, 1, 1])
    >>> rules = best_thresholds(scores, y, groups, constraint="demographic-parity", gaps=[0, 1], break_even=0.6)
    >>> rules.counts(scores, y, groups)[..., 1].sum(axis=-1)  # The rows that each group has accepted.
    array([[1., 1.],
           [2., 1.]])
    """
    weights = np.ones(len(y)) if weights is None else weights
    hulls = [_hull(scores[rows], y[rows], weights[rows]) for rows in groups == np.arange(groups.max() + 1)[:, None]]
    gains = [((1 - break_even) * true - break_even * false) / weights.sum() for _, false, true in hulls]
    if constraint == "equalized-odds":
        points = [np.stack([false / false[-1], true / true[-1]]) for _, false, true in hulls]
        solutions = [_within_box(points, gains, gap) for gap in gaps]
        mixtures = [np.stack(of_group) for of_group in zip(*solutions, strict=True)]
    else:
        counted = [true + false * (constraint == "demographic-parity") for _, false, true in hulls]
        mixtures = _within_window([rows / rows[-1] for rows in counted], gains, np.asarray(gaps, dtype=float))
    return GroupThresholds([thresholds for thresholds, _, _ in hulls], mixtures)


def _hull(scores: np.ndarray, y: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the thresholds at the hull's corners, and the false and true positives of each."""
    levels, level = np.unique(-scores[weights > 0], return_inverse=True)
    size, true = (np.bincount(level, counted[weights > 0]) for counted in (weights, weights * y))
    # The hull's edges are the blocks of the isotonic regression of the label on the score.
    ends = isotonic_regression(true / size, weights=size, increasing=False).blocks[1:] - 1
    thresholds = np.concatenate([[np.inf], -levels[ends[:-1]], [-np.inf]])
    return thresholds, np.append(0, (size - true).cumsum()[ends]), np.append(0, true.cumsum()[ends])


def _within_window(rates: list[np.ndarray], gains: list[np.ndarray], gaps: np.ndarray) -> list[np.ndarray]:
    """Keep one rate of every group within [low, low + gap].

    A group's gain is concave in its rate, so it takes the rate in the window nearest its own best. The total is
    then piecewise linear in ``low``, and peaks where an end of the window meets a corner.
    """
    sizes = [len(rate) for rate in rates]
    useful = [np.searchsorted(rate, 1) + 1 for rate in rates]  # Past a TPR of 1 there are only false positives.
    curves = [(rate[:end], gain[:end]) for rate, gain, end in zip(rates, gains, useful, strict=True)]
    corners = np.unique(np.concatenate(rates))
    widths = gaps[:, np.newaxis]
    lows = np.hstack([np.tile(corners, (len(gaps), 1)), corners - widths])

    def taken(rate: np.ndarray, gain: np.ndarray, low: np.ndarray) -> np.ndarray:
        return np.asarray(np.clip(rate[gain.argmax()], low, low + widths))

    total = sum(np.interp(taken(*curve, lows), *curve) for curve in curves)
    best_low = np.take_along_axis(lows, np.argmax(total, axis=1)[:, np.newaxis], axis=1)
    positions = [np.interp(taken(rate, gain, best_low), rate, np.arange(len(rate))) for rate, gain in curves]
    return [(1 - np.abs(at - np.arange(size))).clip(min=0) for at, size in zip(positions, sizes, strict=True)]


def _within_box(points: list[np.ndarray], gains: list[np.ndarray], gap: float) -> list[np.ndarray]:
    """Keep every group's (FPR, TPR) in one square, by a linear program over the mixtures and the square's corner."""
    offsets = np.hstack([block_diag(*points), -np.tile(np.eye(2), (len(points), 1))])
    totals = np.hstack([block_diag(*(np.ones(len(gain)) for gain in gains)), np.zeros((len(points), 2))])
    # Many mixtures reach one point. The small convex term picks the one whose thresholds lie closest together.
    cost = np.concatenate([1e-5 * point.sum(axis=0) ** 2 - gain for point, gain in zip(points, gains, strict=True)])
    solution = linprog(
        np.append(cost, [0, 0]),
        A_ub=np.vstack([offsets, -offsets]),
        b_ub=np.repeat([gap, 0], len(offsets)),
        A_eq=totals,
        b_eq=np.ones(len(points)),
    )
    return np.split(solution.x[:-2].clip(min=0), np.cumsum([len(gain) for gain in gains])[:-1])
