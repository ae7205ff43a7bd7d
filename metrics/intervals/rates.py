"""Intervals of rates, and of the gaps between them, that keep their level on few rows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import betainc, betaincinv, expit, logit, ndtr, ndtri, stdtrit

from evenhand.metrics.counts import ratio
from evenhand.metrics.intervals.estimate import Contrast, Estimate

_SECANT_STEPS = 6
_EXACT_BELOW = 100
"""With so many rows expected in each cell, the normal approximation is as good as Fisher's exact test."""


class Fraction(NamedTuple):
    """Each group's rate as so many ``hits`` among so many independent ``rows``. Neither need be whole."""

    hits: np.ndarray
    rows: np.ndarray

    @property
    def rates(self) -> np.ndarray:
        return ratio(self.hits, self.rows)

    def ends(self, level: float) -> tuple[np.ndarray, np.ndarray]:
        """Return the ends of each mid-p binomial interval.

        Examples
        --------
        >>> none_of_ten = Fraction(hits=np.array([0]), rows=np.array([10]))
        >>> np.round(none_of_ten.ends(0.95), 3).ravel()
        array([0.   , 0.259])
        """
        low, rest = _lower_end(np.stack([self.hits, self.rows - self.hits]), self.rows, (1 - level) / 2)
        return np.where(self.rows > 0, low, np.nan), np.where(self.rows > 0, 1 - rest, np.nan)


def effective_fraction(hits: np.ndarray, among: np.ndarray, groups: np.ndarray, by_row: np.ndarray) -> Fraction:
    """Return each group's rate among as many independent rows as would be as precise (Korn and Graubard 1998).

    ``hits`` and ``among`` are the weights of each person of ``groups``. ``by_row`` is what each group's rows would be
    worth if they were independent, which is the most that they can be.
    """

    def total(values: np.ndarray) -> np.ndarray:
        return np.bincount(groups, values, minlength=len(by_row))

    weight = total(among)
    rates = np.nan_to_num(ratio(total(hits), weight)).clip(0, 1)
    variance = ratio(total((hits - rates[groups] * among) ** 2), weight**2)
    by_person = np.nan_to_num(ratio(weight**2, total(among**2)))  # If all of a person's rows agree.
    measured = np.where(rates * (1 - rates) > 1e-12, ratio(rates * (1 - rates), variance.clip(min=1e-300)), by_person)
    # Few people give a rough variance, so any claim to be worth more than one row each is discounted.
    discount = (ndtri(0.975) / stdtrit(np.maximum(by_person - 1, 1e-3), 0.975)) ** 2
    rows = np.minimum.reduce([measured, by_row, np.maximum(by_person, measured * discount)])
    return Fraction(rates * rows, rows)


def unsigned_gap_ends(fractions: Sequence[Fraction], level: float, *, is_ratio: bool) -> tuple[float, float]:
    """Bound the largest difference, or the smallest ratio, by intervals that hold for all pairs of groups at once.

    Each pair's interval is put together from its two rates' intervals (the method of variance estimates recovery),
    at Šidák's level. Resampling would fail here: a small group's draws say little about the tails of its rate.
    """
    groups = len(fractions[0].rows)
    each = level_of_each(level, groups, len(fractions))
    rates = np.stack([fraction.rates for fraction in fractions])
    lows, highs = np.stack([fraction.ends(each) for fraction in fractions], axis=1)
    first, second = np.nonzero(~np.eye(groups, dtype=bool))
    a, b = rates[:, first], rates[:, second]
    up, down = highs[:, first] - a, b - lows[:, second]
    if is_ratio:
        largest = _largest_ratio(a, up, b, down)
        return float(1 / largest.max()), float(min(largest.min(), 1))
    largest = a - b + np.hypot(up, down)
    return float(max(0, -largest.min())), float(min(largest.max(), 1))


def contrast_rates(fraction: Fraction, ends: tuple[np.ndarray, np.ndarray], first: int, second: int) -> Contrast:
    """Compare two groups' rates, with intervals from the ``ends`` of theirs (Newcombe 1998; Donner and Zou 2012)."""
    pair = [first, second]
    rates = fraction.rates[pair]
    down, up = rates - ends[0][pair], ends[1][pair] - rates
    own, other = map(Estimate, rates.tolist(), ends[0][pair].tolist(), ends[1][pair].tolist())
    quotient = Estimate.undefined("the reference group's rate is 0")
    if rates[1] > 0:
        largest, largest_inverse = _largest_ratio(rates, up, rates[::-1], down[::-1]).tolist()
        quotient = Estimate(float(rates[0] / rates[1]), 1 / largest_inverse, largest)
    return Contrast(own.minus(other), quotient, _p_value(fraction.hits[pair], fraction.rows[pair]))


def level_of_each(level: float, groups: int, rates: int) -> float:
    """Return the level at which each pair of groups must be compared, in each rate, for all to hold at once."""
    return float(level ** (2 / (groups * (groups - 1)) / rates))


def _largest_ratio(a: np.ndarray, up: np.ndarray, b: np.ndarray, down: np.ndarray) -> np.ndarray:
    """Return the largest r with r·b − a ≤ √(up² + r²·down²), which is the upper end of a / b."""
    curvature = b**2 - down**2
    root = np.sqrt(((a * down) ** 2 + curvature * up**2).clip(min=0))
    return np.asarray(np.nan_to_num(ratio(a * b + root, curvature), nan=np.inf, posinf=np.inf))


def _p_value(hits: np.ndarray, rows: np.ndarray) -> float:
    """Return the two-sided p-value for two groups having one rate."""
    pooled = hits.sum() / rows.sum()
    if min(pooled, 1 - pooled) * rows.min() < _EXACT_BELOW:
        from scipy.stats import fisher_exact

        return float(fisher_exact(np.round([hits, rows - hits]).astype(np.int64)).pvalue)
    return float(2 * ndtr(-np.ptp(hits / rows) / np.sqrt(pooled * (1 - pooled) * (1 / rows).sum())))


def _lower_end(hits: np.ndarray, rows: np.ndarray, tail: float) -> np.ndarray:
    """Return the rate at which P(X > hits) + P(X = hits) / 2 equals the tail, or 0 if there is none."""
    misses = rows - hits

    def excess(rate: np.ndarray) -> np.ndarray:
        more = np.where(misses > 0, betainc(hits + 1, misses, rate), 0)
        return np.asarray(ndtri((betainc(hits, misses + 1, rate) + more) / 2) - ndtri(tail))

    # The secant method, on scales where the curve is nearly straight. It starts at Clopper and Pearson's end and at
    # Jeffreys'. SciPy's root finders take fifty times as long, and a study of one seed needs thousands of ends.
    old, new = (logit(betaincinv(hits + half, misses + 1 - half, tail).clip(min=1e-300)) for half in (0, 0.5))
    with np.errstate(all="ignore"):
        old_excess = excess(expit(old))
        for _ in range(_SECANT_STEPS):
            new_excess = excess(expit(new))
            step = new_excess * (new - old) / (new_excess - old_excess)
            old, old_excess, new = new, new_excess, np.where(np.isfinite(step), new - step, new)
    return np.where(hits > 0, expit(new), 0)
