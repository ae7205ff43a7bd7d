"""What the labels say about the rest of a table: that it is read upside down, or that outcomes are one-sided."""

import numpy as np

from evenhand.bench.auditing.sample import Grouping, Sample
from evenhand.datasets.errors import InputError
from evenhand.metrics import METRICS
from evenhand.metrics.catalog import RATES
from evenhand.metrics.counts import NEAR_CONSTANT_SHARE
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
    tpr, fpr, accuracy = (found.by_group(RATES[rate])["all"] for rate in ("tpr", "fpr", "accuracy"))
    # Where one label is rare, reversed decisions can be right more than half the time.
    if accuracy.high < 0.5 or tpr.high < fpr.low:
        raise InputError(
            f"With {selected} as favorable, the decisions in {name!r} go against the labels: they agree in "
            f"{accuracy.value:.0%} of the rows. The two columns may be coded in opposite ways. Name the "
            "decision that is good for the person with --selected VALUE."
        )


def check_scores(sample: Sample, name: str) -> None:
    """Refuse scores of which the high ones clearly go with the unfavorable label."""
    if not sample.has_outcome.any():
        return
    predictions, auc = sample.predictions(sample.everyone.among(sample.has_outcome)), METRICS["auc"]
    area = auc.measure(predictions)[0]
    if area < 0.5 and Intervals(predictions, level=_CLEARLY).estimate(auc).high < 0.5:
        raise InputError(
            f"High scores in {name!r} go with the unfavorable outcome (AUC {area:.2f}), as a risk score's do. Which "
            "scores are good for the person? Say --selected low or --selected high."
        )


def warn_of_constant_decisions(sample: Sample, rule: str) -> list[str]:
    """Return a warning if nearly everyone gets one decision. Without labels to compare with, it must be everyone."""
    sample = sample.take(np.flatnonzero(sample.has_decision))
    selected = np.average(sample.decisions, weights=sample.weights)
    rarer_label = 0.0
    if sample.labels is not None and sample.has_outcome.all():
        favorable = np.average(sample.labels, weights=sample.weights)
        rarer_label = min(favorable, 1 - favorable)
    if min(selected, 1 - selected) > NEAR_CONSTANT_SHARE * rarer_label:
        return []
    where = f" when {rule} is selected" if rule else ""
    return [f"Nearly everyone gets the same decision{where}. That closes most gaps, whatever the rule."]


def warn_of_one_sided_outcomes(sample: Sample, is_shown: np.ndarray) -> list[str]:
    """Return a warning if outcomes are known mostly for the selected, or the declined, among the rows shown."""
    rows = np.bincount(sample.decisions[is_shown], minlength=2)
    known = np.bincount(sample.decisions[is_shown & sample.has_outcome], minlength=2)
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
