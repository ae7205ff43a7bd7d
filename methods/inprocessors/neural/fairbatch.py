"""FairBatch: fairness from the make-up of the batches alone."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from evenhand.datasets import Dataset
from evenhand.methods.base import Strength
from evenhand.methods.constraints import Constraint, cell_numbers
from evenhand.methods.inprocessors.neural.base import NetworkMethod, chances_for_shares
from evenhand.methods.inputs import require_both_labels
from evenhand.methods.networks.classifier import Layers
from evenhand.methods.parameters import Share
from evenhand.methods.rows.weights import cell_weights

if TYPE_CHECKING:
    from torch import Tensor

    from evenhand.methods.networks.mlp import Network

ROUNDS = 100  # How often the shares move.
MEASURED_ROWS = 1024  # The losses that decide a move are those of so many rows.


@dataclass(kw_only=True, eq=False, repr=False)
class FairBatch(NetworkMethod):
    """Train a neural network on batches that hold more rows of whichever group the criterion finds worse off.

    Train the ``mlp`` network on batches whose shares of (group, label) cells move toward the criterion.

    Each label keeps its share. After each round, α of one label's share passes from one group to another.

    Parameters
    ----------
    constraint : {"demographic-parity", "equal-opportunity", "equalized-odds"}
    alpha : float
        α.
    hidden, l2, steps
        As for the classifier ``mlp``.

    Attributes
    ----------
    shares_ : ndarray
        The last share of each group's unfavorable and favorable rows.

    Notes
    -----
    The authors move the shares once an epoch, for hundreds of epochs. Here they move 100 times, by losses measured on a
    sample of each cell, so a small α stops short of the criterion. With more than two groups, the share passes between
    the two that are furthest apart. It equalizes losses, which stand in for rates. It does not stop early.

    Where the features say little about the group, as on COMPAS, the gap stays.
    """

    id = "fairbatch"
    title = "FairBatch"
    citation = "Roh, Lee, Whang and Suh (2021), ICLR"
    strength = Strength("alpha", grid=(0.001, 0.002, 0.003, 0.005, 0.01, 0.03))

    constraint: Constraint = "demographic-parity"
    alpha: Share = 0.005

    def train_network(self, network: "Network", train: Dataset) -> Layers:
        import torch
        from torch.nn import functional

        require_both_labels(train, "its share of the batches cannot move")
        cells, totals = cell_numbers(train), cell_weights(train)
        evenly = chances_for_shares(train, np.ones_like(totals))
        samples = network.batches(evenly, steps=ROUNDS, size=MEASURED_ROWS)
        self.shares_ = totals / totals.sum()

        @torch.no_grad()
        def cell_losses(rows: "Tensor") -> np.ndarray:
            logits, drawn = network.logits(rows), cells[rows.numpy()]
            for_parity = self.constraint == "demographic-parity"
            losses = functional.softplus(-logits) if for_parity else network.losses(logits, rows)
            sizes = np.bincount(drawn, minlength=totals.size).clip(min=1)
            means = (np.bincount(drawn, losses.numpy(), totals.size) / sizes).reshape(-1, 2)
            # For parity the loss is that against the favorable label, and a cell's sum is divided by its group's size.
            return np.asarray(means * totals / totals.sum(axis=1, keepdims=True) if for_parity else means)

        def batches() -> Iterator["Tensor"]:
            length = math.ceil(network.steps / ROUNDS)
            for start in range(0, network.steps, length):
                yield from network.batches(evenly * self.shares_.ravel()[cells], min(length, network.steps - start))
                self.shares_ = move_shares(self.shares_, cell_losses(next(samples)), self.constraint, self.alpha)

        return network.fit(network.mean_loss, batches())


def move_shares(shares: np.ndarray, losses: np.ndarray, constraint: Constraint, alpha: float) -> np.ndarray:
    """Return the shares after one step, in the label whose losses differ most. Both arrays are (groups, labels)."""
    label = 1 if constraint == "equal-opportunity" else int(np.ptp(losses, axis=0).argmax())
    # For parity, a group whose unfavorable rows are far from the favorable label needs fewer of them.
    needs = -losses[:, 0] if (constraint, label) == ("demographic-parity", 0) else losses[:, label]
    giver, taker = np.where(shares[:, label] > 0, needs, np.inf).argmin(), needs.argmax()
    amount = min(alpha * shares[:, label].sum(), shares[giver, label])
    moved = shares.copy()
    moved[giver, label] -= amount
    moved[taker, label] += amount
    return moved
