"""The gap in mean scores as a penalty: DiffDP, DiffEopp and DiffEodd."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from pydantic import NonNegativeFloat

from evenhand.methods.base import Strength
from evenhand.methods.constraints import Constraint
from evenhand.methods.inprocessors.neural.base import PenalizedNetwork

if TYPE_CHECKING:
    from torch import Tensor


@dataclass(kw_only=True, eq=False, repr=False)
class GapPenalty(PenalizedNetwork):
    """Train a neural network with a penalty on the gap between the groups' mean scores.

    Train the ``mlp`` network on cross-entropy + λ·|the gap between the groups' mean scores|.

    For equal opportunity the means are over the favorable rows. For equalized odds the two labels' gaps are added.

    Parameters
    ----------
    constraint : {"demographic-parity", "equal-opportunity", "equalized-odds"}
    lam : float
        λ.
    hidden, l2, steps
        As for the classifier ``mlp``.

    Notes
    -----
    These are DiffDP, DiffEopp and DiffEodd of the FFB benchmark. With more than two groups the gap is the highest mean
    less the lowest. FFB trains a wider network for a fixed number of steps, where this stops early. Small (group,
    label) cells are drawn more often and count less, so that every batch shows their mean.

    Equal mean scores are not equal rates of decisions, so some gap in decisions can stay at any λ. For a numeric
    label the loss is half the squared error, and a score is a quarter of the prediction, both in standard units.
    """

    citation = "Han, Chi, Chen, Wang, Zhao, Zou and Hu (2024), ICLR"
    strength = Strength("lam", grid=(0.15, 0.3, 0.5, 1, 1.5, 4))
    outcomes = ("yes-or-no", "number")

    constraint: Constraint = "demographic-parity"
    lam: NonNegativeFloat = 0.5

    def penalty(self, scores: "Tensor", members: "Tensor") -> "Tensor":
        totals = members.sum(dim=0)
        means = (scores[:, None, None] * members).sum(dim=0) / totals.clamp(min=1e-12)
        highest = means.amax(dim=1)
        lowest = means.where(totals > 0, highest[:, None]).amin(dim=1)  # A group that the batch lacks has no mean.
        return (highest - lowest).sum()
