"""The metrics of a count table. ``y`` is the label, ``ŷ`` the prediction and ``s`` the group. Undefined is NaN."""

import numpy as np

from evenhand.metrics.counts import Counts, ratio


def accuracy(counts: Counts) -> np.ndarray:
    """P(ŷ = y)."""
    return counts.pooled.accuracy[..., 0]


def balanced_accuracy(counts: Counts) -> np.ndarray:
    """The mean of the two labels' recalls."""
    recalls = ratio(np.diagonal(counts.confusion, axis1=-2, axis2=-1), counts.confusion.sum(axis=-1))
    return np.asarray(recalls.mean(axis=-1))


def accepted_share(counts: Counts) -> np.ndarray:
    """P(ŷ=1)."""
    return counts.pooled.selection_rate[..., 0]


def precision(counts: Counts) -> np.ndarray:
    """P(y=1 | ŷ=1)."""
    return counts.pooled.precision[..., 0]


def recall(counts: Counts) -> np.ndarray:
    """P(ŷ=1 | y=1)."""
    return counts.pooled.tpr[..., 0]


def f1(counts: Counts) -> np.ndarray:
    """The harmonic mean of precision and recall."""
    confusion = counts.confusion
    hits, errors = confusion[..., 1, 1], confusion[..., 0, 1] + confusion[..., 1, 0]
    return ratio(2 * hits, 2 * hits + errors)


def worst_group_accuracy(counts: Counts) -> np.ndarray:
    """The lowest P(ŷ = y | s)."""
    return np.asarray(counts.accuracy.min(axis=-1))


def dataset_risk_difference(counts: Counts) -> np.ndarray:
    """The gap in P(y=1 | s)."""
    return counts.gap(counts.base_rate)


def risk_difference(counts: Counts) -> np.ndarray:
    """The gap in P(ŷ=1 | s): demographic parity, and FairGAN's variant."""
    return counts.gap(counts.selection_rate)


def joint_risk_difference(counts: Counts) -> np.ndarray:
    """The gap in P(ŷ=1 and y=1 | s): ImpartialGAN's variant."""
    return counts.gap(counts.joint_rate)


def disparate_impact(counts: Counts) -> np.ndarray:
    """The other group's P(ŷ=1 | s) over the privileged group's, or the smallest over the largest."""
    rates = counts.selection_rate
    if counts.privileged is None:
        return ratio(rates.min(axis=-1), rates.max(axis=-1))
    return ratio(rates[..., 1 - counts.privileged], rates[..., counts.privileged])


def equal_opportunity(counts: Counts) -> np.ndarray:
    """The gap in true positive rates."""
    return counts.gap(counts.tpr)


def equalized_odds(counts: Counts) -> np.ndarray:
    """The larger of the absolute gaps in true and in false positive rates."""
    return np.asarray(np.maximum(np.ptp(counts.tpr, axis=-1), np.ptp(counts.fpr, axis=-1)))


def fpr_gap(counts: Counts) -> np.ndarray:
    """The gap in false positive rates."""
    return counts.gap(counts.fpr)


def precision_gap(counts: Counts) -> np.ndarray:
    """The gap in P(y=1 | ŷ=1, s): predictive parity."""
    return counts.gap(counts.precision)


def generalized_entropy(counts: Counts) -> np.ndarray:
    """The generalized entropy index, with α = 2, of the benefits ŷ − y + 1 (Speicher and others 2018)."""
    benefits = np.array([[1, 2], [0, 1]])
    rows, total, squares = ((counts.confusion * benefits**power).sum(axis=(-2, -1)) for power in (0.0, 1.0, 2.0))
    return np.asarray((ratio(squares * rows, total**2) - 1) / 2)


def prejudice_index(counts: Counts) -> np.ndarray:
    """I(ŷ; s), in nats."""
    several_groups = (counts.sizes > 0).sum(axis=-1) > 1
    return np.where(several_groups, _information(counts.table.sum(axis=-2)), np.nan)


def npi(counts: Counts) -> np.ndarray:
    """I(ŷ; s) / √(H(ŷ)·H(s))."""
    return _normalized_information(counts.table.sum(axis=-2))


def nmi(counts: Counts) -> np.ndarray:
    """I(ŷ; y) / √(H(ŷ)·H(y))."""
    return _normalized_information(counts.confusion)


def pi_over_mi(counts: Counts) -> np.ndarray:
    """I(ŷ; s) / I(ŷ; y)."""
    return ratio(prejudice_index(counts), _information(counts.confusion))


def _information(joint: np.ndarray) -> np.ndarray:
    # On counts, not shares: whole numbers multiply exactly, so independence gives exactly 0.
    total = joint.sum(axis=(-2, -1), keepdims=True).astype(float)
    margins = joint.sum(axis=-1, keepdims=True).astype(float) * joint.sum(axis=-2, keepdims=True)
    terms = ratio(joint, total) * np.log(np.where(joint > 0, ratio(joint * total, margins), 1))
    return np.asarray(terms.sum(axis=(-2, -1)).clip(min=0))


def _entropy(counts: np.ndarray) -> np.ndarray:
    shares = ratio(counts, counts.sum(axis=-1, keepdims=True))
    return np.asarray(-(shares * np.log(np.where(shares > 0, shares, 1))).sum(axis=-1))


def _normalized_information(joint: np.ndarray) -> np.ndarray:
    return ratio(_information(joint), np.sqrt(_entropy(joint.sum(axis=-1)) * _entropy(joint.sum(axis=-2))))
