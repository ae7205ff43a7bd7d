"""Group distributionally robust optimization."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

import numpy as np
from pydantic import NonNegativeFloat

from evenhand.datasets import Dataset
from evenhand.methods.base import Strength
from evenhand.methods.constraints import cell_numbers
from evenhand.methods.inprocessors.neural.base import NetworkMethod, chances_for_shares
from evenhand.methods.inputs import require_both_labels
from evenhand.methods.networks.classifier import Layers
from evenhand.methods.rows.weights import cell_weights

if TYPE_CHECKING:
    from torch import Tensor

    from evenhand.methods.networks.mlp import Network


@dataclass(kw_only=True, eq=False, repr=False)
class GroupDRO(NetworkMethod):
    """Train a neural network to do well on the combination of group and label on which it does worst.

    Each step multiplies a cell's weight q by exp(η·(its loss + C/√its rows)), scales the weights to a sum of 1, and
    descends Σ q·loss. Batches hold all cells equally.

    Parameters
    ----------
    eta : float
        η. At 0 all cells count alike throughout.
    adjustment : float
        C, which favors the small cells, whose training loss flatters most.
    balance_labels : bool
        Whether the labels compete too, as in the paper. If not, each keeps its share, and groups compete within it.
    hidden, l2, steps
        As for the classifier ``mlp``.

    Attributes
    ----------
    cell_weights_ : ndarray
        The last q of each group's unfavorable and favorable rows.

    Notes
    -----
    It aims at the worst cell's accuracy and at no gap, though equalized odds is the nearest. Where one label is rare,
    as on Adult, the paper's form costs plain accuracy, and ``balance_labels=False``, which is not in the paper, keeps
    more. It is regularized by ``l2`` and does not stop early.
    """

    id = "group-dro"
    title = "Group DRO"
    citation = "Sagawa, Koh, Hashimoto and Liang (2020), ICLR"
    strength = Strength("eta", grid=(0.01, 0.1, 1))
    tune: ClassVar = {"balance_labels": (True, False), "adjustment": (0, 2)}
    follows_objective = False  # Its own weights on the labels make its scores no chances.

    eta: NonNegativeFloat = 0.01
    adjustment: NonNegativeFloat = 0
    balance_labels: bool = True

    def train_network(self, network: "Network", train: Dataset) -> Layers:
        import torch

        from evenhand.methods.networks.training import as_tensor

        require_both_labels(train, "that cell's loss cannot be measured")
        cells, totals = torch.as_tensor(cell_numbers(train)), cell_weights(train)
        label_shares = as_tensor(totals.sum(axis=0) / totals.sum())
        adjustments = as_tensor(self.adjustment / np.sqrt(train.cell_sizes))
        log_q = torch.zeros(totals.shape)

        def q() -> "Tensor":
            if self.balance_labels:
                return log_q.flatten().softmax(dim=0).view_as(log_q)
            return log_q.softmax(dim=0) * label_shares

        def loss(batch: "Tensor") -> "Tensor":
            sums = torch.zeros(totals.size).index_add(0, cells[batch], network.losses(network.logits(batch), batch))
            means = (sums / cells[batch].bincount(minlength=totals.size).clamp(min=1)).view_as(log_q)
            log_q.add_(self.eta * (means.detach() + adjustments))
            return (q() * means).sum()

        layers = network.fit(loss, network.batches(chances_for_shares(train, np.ones_like(totals))))
        self.cell_weights_ = q().numpy()
        return layers
