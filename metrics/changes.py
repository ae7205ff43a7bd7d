"""Whose decision changes: under another rule, with another seed, or with another draw of lots.

Each function takes one ``Predictions`` for each seed. ``after`` and ``before`` are two rules on the same rows.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from evenhand.metrics.catalog import RATES
from evenhand.metrics.groups import FEWEST_PEOPLE
from evenhand.metrics.intervals import Estimate, Intervals
from evenhand.metrics.intervals.interface import Measured
from evenhand.metrics.intervals.spread import Means
from evenhand.metrics.predictions import Predictions


class Change(NamedTuple):
    """The shares of a whole group that only the new rule accepts, and only the old one."""

    gained: Estimate
    lost: Estimate


def gains_and_losses(after: Sequence[Predictions], before: Sequence[Predictions]) -> dict[str, Change]:
    """Return each group's change. What it gained less what it lost is the rise in its selection rate.

    Examples
    --------
    >>> old, new, zeros = np.array([[1, 1, 0, 0, 0], [1, 0, 1, 1, 0], [0, 0, 0, 0, 0]])
    >>> change = gains_and_losses([Predictions(zeros, new, zeros, ("a",))], [Predictions(zeros, old, zeros, ("a",))])
    >>> change["a"].gained.value, change["a"].lost.value
    (0.4, 0.2)
    """
    gained, lost = measure_changes(after, before)
    return {group: Change(gained[group].estimate, lost[group].estimate) for group in gained}


def measure_changes(after: Sequence[Predictions], before: Sequence[Predictions]) -> list[dict[str, Measured]]:
    """Return the share of each group that gains, and the share that loses, with their values in each seed."""
    # With gains in the labels' place and losses in the decisions', both are rates of one table of counts.
    marked = [
        replace(new, labels=new.decisions > old.decisions, decisions=new.decisions < old.decisions)
        for new, old in zip(after, before, strict=True)
    ]
    found = Intervals(marked).measure([RATES["base_rate"], RATES["selection_rate"]])
    return [dict(zip(after[0].group_names, shares, strict=True)) for shares in found.values()]


def decided_otherwise(rule: Sequence[Predictions], other: Sequence[Predictions]) -> Measured:
    """Return the share of everyone on whom two rules disagree."""
    rate, pairs = RATES["selection_rate"], zip(rule, other, strict=True)
    marked = [replace(own.pooled, decisions=own.decisions != theirs.decisions) for own, theirs in pairs]
    return Intervals(marked).measure([rate])[rate][0]


def arbitrariness(by_seed: Sequence[Predictions]) -> Estimate:
    """Return the chance that two seeds which both tested a person decide otherwise about them."""
    return seeds_disagree([one.pooled for one in by_seed])["all"].estimate


def arbitrariness_by_group(by_seed: Sequence[Predictions]) -> dict[str, Estimate]:
    """Return the same for the people of each group."""
    return {group: found.estimate for group, found in seeds_disagree(by_seed).items()}


def seeds_disagree(by_seed: Sequence[Predictions]) -> dict[str, Measured]:
    """Return for each group and seed how often the other seeds that tested its rows decided otherwise.

    Unlike the share of people on whom any seeds disagree, this does not grow with the number of seeds.
    """
    names, positions = by_seed[0].group_names, [one.positions for one in by_seed if one.positions is not None]
    if len(by_seed) == 1:
        return dict.fromkeys(names, _undefined(1, "one seed cannot show what retraining changes"))
    if len(positions) < len(by_seed):
        return dict.fromkeys(names, _undefined(len(by_seed), "the stored rows cannot be matched across seeds"))

    size = 1 + max(own.max(initial=0) for own in positions)
    seeds_by_decision = np.zeros((2, size))
    for one, own in zip(by_seed, positions, strict=True):
        seeds_by_decision[one.decisions.astype(np.intp), own] += 1
    seeds, compared = seeds_by_decision.sum(axis=0), []
    for one, own in zip(by_seed, positions, strict=True):
        others = seeds[own] - 1
        disagree = seeds_by_decision[1 - one.decisions.astype(np.intp), own]
        people = own if one.people is None else one.people
        compared.append(replace(one, scores=disagree / others.clip(min=1), people=people).take(others > 0))
    return {name: _mean_score([one.take(one.groups == at) for one in compared]) for at, name in enumerate(names)}


def _mean_score(by_seed: Sequence[Predictions]) -> Measured:
    """Return the mean of scores that each compare their seed with the others."""
    if any(one.people_by_group.sum() < FEWEST_PEOPLE for one in by_seed):
        return _undefined(len(by_seed), f"a seed tests fewer than {FEWEST_PEOPLE} people whom another tests too")
    values, parts, people = [], [], []
    for one in by_seed:
        assert one.scores is not None
        assert one.people is not None
        shares = one.row_weights / one.row_weights.sum()
        values.append(shares @ one.scores)
        parts.append(shares * (one.scores - values[-1]) / len(by_seed))
        people.append(one.people)
    mean, persons = float(np.mean(values)), np.unique(np.concatenate(people), return_inverse=True)[1]
    # One more person who disagrees keeps 0 of 5 from looking certain.
    from_rows = np.square(np.bincount(persons, np.concatenate(parts))).sum() + (1 + persons.max()) ** -2.0
    # Each seed is on both sides of the comparisons, so its luck moves the mean twice as far as its own value shows.
    doubled = mean + 2 * (np.array(values)[:, np.newaxis] - mean)
    (margin,) = Means.of(doubled, np.array([from_rows]), np.zeros_like(doubled)).margins().tolist()
    return Measured(np.array(values), Estimate(mean, max(mean - margin, 0), min(mean + margin, 1)))


def _undefined(seeds: int, reason: str) -> Measured:
    return Measured(np.full(seeds, np.nan), Estimate.undefined(reason))
