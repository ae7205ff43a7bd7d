"""What the labels say about the rest of a table: that it is read upside down, or that outcomes are one-sided."""

import numpy as np

from evenhand.bench.auditing.sample import Grouping, Sample
from evenhand.datasets.errors import InputError
from evenhand.metrics.intervals import Intervals

_CLEARLY = 0.99
"""The level of the intervals that must contradict a coding."""

_ONE_SIDED = 0.75
"""Outcomes are one-sided if one decision's share of known outcomes is under this part of the other's."""


def check_decisions(sample: Sample, name: str, selected: str) -> None:
    """Refuse decisions that clearly go against the labels, since their favorable value is likely another."""
    if not sample.has_outcome.any():
        return
    found = Intervals(sample.predictions(sample.everyone.among(sample.has_outcome)), level=_CLEARLY)
    # Where one label is rare, reversed decisions can be right more than half the time.
    favors_the_unfavorable = found.of_rate("tpr")[1] < found.of_rate("fpr")[0]
    if found.of_rate("accuracy")[1] < 0.5 or favors_the_unfavorable:
        raise InputError(
            f"With {selected} as favorable, the decisions in {name!r} go against the labels: they agree in "
            f"{found.counts.accuracy[0]:.0%} of the rows. The two columns may be coded in opposite ways. Name the "
            "decision that is good for the person with --selected VALUE."
        )


def warn_of_one_sided_outcomes(sample: Sample) -> list[str]:
    """Return a warning if outcomes are known mostly for the selected, or mostly for the declined."""
    rows = np.bincount(sample.decisions, minlength=2)
    known = np.bincount(sample.decisions[sample.has_outcome], minlength=2)
    if sample.labels is None or not rows.all():
        return []
    shares = known / rows
    if shares.min() >= _ONE_SIDED * shares.max():
        return []
    side = "selected" if shares[1] > shares[0] else "declined"
    effect = "describe only those rows, and may be far from everyone's" if known.all() else "are undefined"
    return [
        f"Outcomes are known {'mostly' if known.all() else 'only'} for the {side}: for {known[1]:,} of {rows[1]:,} "
        f"selected rows and {known[0]:,} of {rows[0]:,} declined rows. Error rates {effect}. Selection rates use "
        "every row."
    ]


def why_errors_are_unknown(sample: Sample, grouping: Grouping) -> dict[str, str]:
    """Return the groups that have no outcome for one of their decisions. Their TPR would be 1 or 0 by construction."""
    reasons = {}
    for decision, side in enumerate(("declined", "selected")):
        is_on_side = sample.decisions == decision
        is_blind = (grouping.total(is_on_side) > 0) & (grouping.total(is_on_side & sample.has_outcome) == 0)
        for name in np.array(grouping.names, dtype=object)[is_blind]:
            where = "" if is_blind.all() else f" of group {name}"
            reasons[name] = f"no {'' if name in reasons else f'{side} '}row{where} has an outcome"
    return reasons
