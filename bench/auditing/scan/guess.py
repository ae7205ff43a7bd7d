"""Guessing, from the searched half of the people, which subgroups suffer a harm most."""

import numpy as np

from evenhand.bench.auditing.sample import Sample
from evenhand.bench.auditing.scan.search import Conditions, Menu, Search
from evenhand.bench.auditing.scan.targets import Target

_GUESSES = 3
_STRONG = 10
"""Noise hardly ever scores this much. Such a subgroup is set aside, and the search is run again without it."""


def guess_subgroups(menu: Menu, sample: Sample, target: Target, is_searched: np.ndarray) -> list[Conditions]:
    """Return a few subgroups that hardly overlap, from the searched rows alone."""
    rows = np.flatnonzero(is_searched & target.at_risk)
    guesses: list[Conditions] = []
    while len(guesses) < _GUESSES and 0 < target.is_harmed[rows].sum() < len(rows):
        found = Search(menu, rows, target.is_harmed[rows], _worth(sample, rows, target.is_harmed[rows])).subgroups()
        if found and found[0][0] >= _STRONG:
            guesses.append(found[0][1])
            rows = rows[~menu.members(found[0][1])[rows]]
            continue
        taken: list[np.ndarray] = []
        for _, conditions in found:
            members = menu.members(conditions)[rows]
            if len(guesses) < _GUESSES and not any(_overlap(members, other) for other in taken):
                guesses.append(conditions)
                taken.append(members)
        break
    return guesses


def _worth(sample: Sample, rows: np.ndarray, is_harmed: np.ndarray) -> np.ndarray:
    """Return weights that add up to the number of independent rows. The heaviest are capped, or they would be all."""
    weights = np.ones(len(rows)) if sample.weights is None else sample.weights[rows]
    weights = weights.clip(max=np.quantile(weights, 0.98)) / weights.mean()
    rate = np.average(is_harmed, weights=weights)
    errors = weights * (is_harmed - rate)
    by_person = errors if sample.people is None else np.bincount(sample.people[rows], errors)
    variance = max((errors**2).sum(), (by_person**2).sum())
    return np.asarray(weights * weights.sum() * rate * (1 - rate) / variance)


def _overlap(first: np.ndarray, second: np.ndarray) -> bool:
    return bool((first & second).sum() > 0.5 * min(first.sum(), second.sum()))
