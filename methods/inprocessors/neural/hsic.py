"""The Hilbert–Schmidt independence criterion as a penalty."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

from pydantic import NonNegativeFloat

from evenhand.methods.base import Strength
from evenhand.methods.constraints import Constraint
from evenhand.methods.inprocessors.neural.base import PenalizedNetwork

if TYPE_CHECKING:
    from torch import Tensor

TERMS = 8  # Of the kernel's power series. The rest adds less than 1e-7.


@dataclass(kw_only=True, eq=False, repr=False)
class HSIC(PenalizedNetwork):
    """Train a neural network with a penalty on any dependence between its scores and the group.

    Train the ``mlp`` network on cross-entropy + λ·HSIC, the kernel dependence of the scores and the group.

    For a batch of m rows HSIC is tr(K·H·L·H) / m², where H centers, K_ij = exp(−(score_i − score_j)²), and L_ij is 1
    within a group and 1/e between groups.

    Parameters
    ----------
    constraint : {"demographic-parity", "equal-opportunity", "equalized-odds"}
    lam : float
        λ.
    hidden, l2, steps
        As for the classifier ``mlp``.

    Notes
    -----
    The paper has kernel regression. This is the FFB benchmark's form for networks, with its kernels, and with m² for
    its (m − 1)². Both aim at parity only: for the other constraints the dependence is measured among the favorable
    rows, or within each label and added. Batches and early stopping are those of ``gap-penalty``.

    The penalty shrinks with the square of a group's share, so a small group needs a large λ. A numeric label has the
    loss and the scores of ``gap-penalty``.
    """

    id = "hsic"
    title = "HSIC penalty"
    citation = "Pérez-Suay, Laparra, Mateo-García, Muñoz-Marí, Gómez-Chova and Camps-Valls (2017), ECML PKDD"
    strength = Strength("lam", grid=(10, 30, 100, 300, 1000))
    outcomes = ("yes-or-no", "number")

    constraint: Constraint = "demographic-parity"
    lam: NonNegativeFloat = 100

    def penalty(self, scores: "Tensor", members: "Tensor") -> "Tensor":
        """Return HSIC in time linear in the rows: with K = Φ·Φᵀ it is the squared covariance of Φ and the group."""
        features = _kernel_features(scores)
        shares = members / members.sum(dim=(0, 2), keepdim=True).clamp(min=1e-12)
        sums = shares.permute(1, 2, 0) @ features  # By kind of rate, group and feature.
        covariances = sums - shares.sum(dim=0)[:, :, None] * sums.sum(dim=1, keepdim=True)
        return (1 - 1 / math.e) * covariances.square().sum()


def _kernel_features(scores: "Tensor") -> "Tensor":
    """Return Φ, from exp(−(a − b)²) = exp(−a²)·exp(−b²)·Σ_k (2ab)^k / k!."""
    centered = scores[:, None] - 0.5
    factors = scores.new_tensor([math.sqrt(2**k / math.factorial(k)) for k in range(TERMS)])
    return (-centered.square()).exp() * factors * centered ** scores.new_tensor(range(TERMS))
