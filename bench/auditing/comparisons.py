"""Each group's rate against a reference group's, and the four-fifths ratio."""

import numpy as np

from evenhand.datasets.errors import listed
from evenhand.datasets.reading.groups import SMALL_GROUP
from evenhand.metrics.counts import ratio
from evenhand.metrics.intervals.rates import LEVEL, Fraction, unsigned_gap_ends
from evenhand.reports.pages.audit import FOUR_FIFTHS, Comparison, Estimate

SMALL_SHARE = 0.02
"""By default a group with a smaller share of the people is not the reference. The top of many is often mere luck."""

_EXACT_BELOW = 100
"""With so many rows expected in each cell, the normal approximation is as good as Fisher's exact test."""


def large_enough(people: np.ndarray) -> np.ndarray:
    """Return which of two or more groups can be the default reference. At least two can."""
    fewest, second = max(SMALL_GROUP, SMALL_SHARE * people.sum()), np.sort(people)[-2]
    return np.asarray(people >= (fewest if second >= fewest else second / 2))


def compare(own: Estimate, reference: Estimate, p_value: float) -> Comparison:
    """Return a difference and a ratio, with intervals from the two rates' (Newcombe 1998; Donner and Zou 2012)."""
    difference = own.value - reference.value
    down = np.hypot(own.value - own.low, reference.high - reference.value)
    up = np.hypot(own.high - own.value, reference.value - reference.low)
    note = own.note or reference.note
    quotient = Estimate.undefined("the reference group's rate is 0")
    if reference.value > 0:
        inverse = _lowest_ratio(reference, own)
        high = 1 / inverse if inverse > 0 else np.inf
        quotient = Estimate(own.value / reference.value, _lowest_ratio(own, reference), high, note)
    return Comparison(Estimate(difference, float(difference - down), float(difference + up), note), quotient, p_value)


def p_value(fraction: Fraction, first: int, second: int) -> float:
    """Return the two-sided p-value for two groups having one rate, on as many independent rows as they are worth."""
    from scipy.stats import fisher_exact, norm

    hits, rows = fraction.hits[[first, second]], fraction.rows[[first, second]]
    pooled = hits.sum() / rows.sum()
    if min(pooled, 1 - pooled) * rows.min() < _EXACT_BELOW:
        return float(fisher_exact(np.round([hits, rows - hits]).astype(np.int64)).pvalue)
    return float(2 * norm.sf(np.ptp(hits / rows) / np.sqrt(pooled * (1 - pooled) * (1 / rows).sum())))


def four_fifths_ratio(selection: Fraction, names: tuple[str, ...], highest: int, caution: str) -> Estimate:
    """Return the lowest selection rate over the ``highest`` group's, with the verdict of the rule as its note."""
    impact = ratio(selection.rates, selection.rates[highest])
    if np.isnan(impact).all():
        return Estimate.undefined("nobody gets the favorable decision")
    is_above = impact > 1 + 1e-12
    value = float(impact.min())
    others = Fraction(selection.hits[~is_above], selection.rows[~is_above])
    low, high = unsigned_gap_ends([others], LEVEL, is_ratio=True)
    # Rounding keeps a ratio of exactly four fifths, such as 0.6 / 0.75, from falling short by a last bit.
    below = [name for name, own in zip(names, impact, strict=True) if round(own, 12) < FOUR_FIFTHS]
    notes = [f"under four fifths of the highest selection rate: {listed(below)}"]
    notes = notes if below else ["every group has at least four fifths of the highest selection rate"]
    if is_above.any():  # Setting a small group aside must not clear a rule that clearly favors it.
        low = min(low, unsigned_gap_ends([selection], LEVEL, is_ratio=True)[1])
        notes.append(f"selected more often, but too small to set that rate: {listed(np.array(names)[is_above])}")
    if low < FOUR_FIFTHS < high:
        notes.append("the interval holds 0.8, so these rows do not settle it")
    return Estimate(value, min(low, value), max(high, value), "; ".join(filter(None, [*notes, caution])))


def _lowest_ratio(top: Estimate, bottom: Estimate) -> float:
    """Return the smallest r with a − r·b ≤ √(down² + r²·up²), which is the lower end of a / b."""
    a, b = top.value, bottom.value
    down, up = a - top.low, bottom.high - b
    constant = a**2 - down**2
    if constant <= 0:
        return 0.0
    return float(constant / (a * b + np.sqrt(max((a * b) ** 2 - constant * (b**2 - up**2), 0))))
