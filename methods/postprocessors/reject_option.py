"""Reject option classification: doubtful cases go to the worse-off group."""

from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal

import numpy as np
import pandas as pd
from pydantic import Field

from evenhand.datasets import Dataset
from evenhand.methods.base import Strength
from evenhand.methods.inputs import group_codes, require_both_labels
from evenhand.methods.kinds import Postprocessor
from evenhand.methods.parameters import Share
from evenhand.methods.rows.weights import cell_weights, row_weights


@dataclass(kw_only=True, eq=False, repr=False)
class RejectOption(Postprocessor):
    """Within a margin of the threshold, give the worse-off group the favorable decision and the other group not.

    Parameters
    ----------
    constraint : {"demographic-parity", "equal-opportunity"}
    gap : float
        The gap allowed on the training rows.
    threshold : float, optional
        The middle of the critical region. The paper has 0.5. By default it is searched, as in aif360, unless the
        classifier has a cut-off of its own. That is then the middle, and its costs of errors choose the margin.

    Notes
    -----
    The paper leaves the margin to the user. This follows aif360: of 100 thresholds and 50 margins, take the pair
    within the gap that has the best *balanced* accuracy. Where one label is rare, as on Adult, that costs plain
    accuracy, and ``threshold=0.5`` keeps more. The search is written anew and finds aif360's pair, except when none is
    within the gap: then this takes the smallest gap, and aif360 the one most against the worse-off group. At each
    threshold, the worse-off group is the one whose constrained rate is lower with no margin.
    """

    citation = "Kamiran, Karim and Zhang (2012), ICDM"
    strength = Strength("gap", grid=(0.01, 0.05, 0.1, 0.2))
    tune: ClassVar = {"threshold": (None, 0.5)}
    max_groups = 2
    takes_weights = True
    follows_cutoff = True

    constraint: Literal["demographic-parity", "equal-opportunity"] = "demographic-parity"
    gap: Share = 0.05
    threshold: Annotated[float, Field(gt=0, lt=1)] | None = None

    def adjust(self, scores: np.ndarray, train: Dataset) -> None:
        require_both_labels(train, "its margin cannot be set")
        sizes, weights = cell_weights(train), row_weights(train)
        labels = [0, 1] if self.constraint == "demographic-parity" else [1]

        def accepted_at(cuts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            """Return the rows accepted by candidate, group and label, and the constraint's rates."""
            accepted = np.empty((len(cuts), 2, 2))
            for group, label in np.ndindex(2, 2):
                cell = np.flatnonzero((train.group_codes == group) & (train.y == label))
                cell = cell[np.argsort(scores[cell])]
                rejected = np.append(0, weights[cell].cumsum())
                below = np.searchsorted(scores[cell], cuts[:, group], side="right")
                accepted[:, group, label] = rejected[-1] - rejected[below]
            return accepted, accepted[:, :, labels].sum(axis=2) / sizes[:, labels].sum(axis=1)

        has_own_cutoff = self.cutoff_ != 0.5
        middle = self.cutoff_ if self.threshold is None and has_own_cutoff else self.threshold
        thresholds = np.linspace(0.01, 0.99, 100) if middle is None else np.array([middle])
        margins = np.linspace(0, np.minimum(thresholds, 1 - thresholds), 50, axis=1)
        middles = np.column_stack([thresholds, thresholds])
        worse_off = accepted_at(middles)[1].argmin(axis=1, keepdims=True)
        sides = np.where(np.arange(2) == worse_off, -1, 1)
        cuts = middles.repeat(50, axis=0) + margins.reshape(-1, 1) * sides.repeat(50, axis=0)  # By candidate and group.
        accepted, rates = accepted_at(cuts)
        gaps = np.ptp(rates, axis=1)
        false, true = accepted.sum(axis=1).T
        if has_own_cutoff:
            merits = (1 - self.cutoff_) * true - self.cutoff_ * false
        else:
            merits = true / sizes[:, 1].sum() + (1 - false / sizes[:, 0].sum())
        self.cuts_ = cuts[np.argmax(np.where(gaps <= max(self.gap, gaps.min()), merits, -np.inf))]

    def decide(self, scores: np.ndarray, groups: pd.Series | None, rng: np.random.Generator) -> np.ndarray:
        return np.asarray(scores > self.cuts_[group_codes(groups)])
