"""What the methods on the ``mlp`` network share."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

import numpy as np
import pandas as pd
from pydantic import NonNegativeFloat, PositiveInt

from evenhand.datasets import Dataset
from evenhand.datasets.encoding import OneHotEncoding
from evenhand.datasets.splits import hold_out
from evenhand.methods.constraints import Constraint, cell_numbers, rate_members
from evenhand.methods.kinds import Inprocessor
from evenhand.methods.networks.classifier import HIDDEN, L2, STOPPING_SHARE, Layers
from evenhand.methods.rows.weights import cell_weights, row_weights

if TYPE_CHECKING:
    from torch import Tensor

    from evenhand.methods.networks.mlp import Network

MEASURED_ROWS = 4096  # The size of a sample that stands for all training rows.


@dataclass(kw_only=True, eq=False, repr=False)
class NetworkMethod(Inprocessor):
    """A method that trains the network of the classifier ``mlp``. Write ``train_network``."""

    own_model = "mlp"
    takes_weights = True
    tune: ClassVar = {"l2": (L2, 1)}
    quick_params: ClassVar = {"steps": 10}

    hidden: PositiveInt = HIDDEN
    l2: NonNegativeFloat = L2
    steps: PositiveInt | None = None
    random_state: int | None = None

    def train_network(self, network: "Network", train: Dataset) -> Layers:
        """Return what ``network.fit`` does."""
        raise NotImplementedError(f"{type(self).__name__} must define train_network(network, train).")

    def learn(self, train: Dataset) -> None:
        from evenhand.methods.networks.mlp import Network

        self.encoding_ = OneHotEncoding(train.X)
        matrix = self.encoding_.sparse(train.X)
        network = Network(
            matrix,
            train.y,
            hidden=self.hidden,
            l2=self.l2,
            steps=self.steps,
            seed=self.seed_,
            numeric=train.outcome.is_number,
        )
        self.layers_ = self.train_network(network, train)

    def scores(self, X: pd.DataFrame, groups: pd.Series | None) -> np.ndarray:
        return self.layers_.chances(self.encoding_.sparse(X))


class PenalizedNetwork(NetworkMethod):
    """A network trained on cross-entropy + λ·penalty, which stops early on the same sum. Write ``penalty``.

    In that sum the cross-entropy is that of the rows held out. The penalty is measured on a large sample of the
    others, because a gap among a few held-out rows is mostly noise.
    """

    constraint: Constraint
    lam: float

    def penalty(self, scores: "Tensor", members: "Tensor") -> "Tensor":
        """Return the fairness term. ``members`` holds each row's weight in each rate: (rows, kinds of rate, groups)."""
        raise NotImplementedError(f"{type(self).__name__} must define penalty(scores, members).")

    def train_network(self, network: "Network", train: Dataset) -> Layers:
        import torch

        from evenhand.methods.networks.training import as_tensor

        weights, cells = row_weights(train), torch.as_tensor(cell_numbers(train))
        members = as_tensor(rate_members(self.constraint, train))
        held = hold_out(train, STOPPING_SHARE, self.seed_)[1]
        boosts = small_cell_boosts(train)
        chances, corrections = weights * boosts, as_tensor(1 / boosts)
        chances[held] = 0
        measured = next(network.batches(chances, size=MEASURED_ROWS))

        def weighted_penalty(logits: "Tensor", rows: "Tensor") -> "Tensor":
            return self.lam * self.penalty(network.scores(logits), members[cells[rows]] * corrections[rows, None, None])

        def loss(batch: "Tensor") -> "Tensor":
            logits, counts = network.logits(batch), corrections[batch]
            return network.losses(logits, batch) @ counts / counts.sum() + weighted_penalty(logits, batch)

        def stop_on() -> "Tensor":
            held_loss = network.mean_loss(torch.as_tensor(held), weights)
            return held_loss + weighted_penalty(network.logits(measured), measured)

        return network.fit(loss, network.batches(chances), stop_on=stop_on if len(held) else None)


def chances_for_shares(train: Dataset, shares: np.ndarray) -> np.ndarray:
    """Return the rows' chances of being drawn that give each cell a share of the batches."""
    cells = cell_numbers(train)
    return np.asarray(row_weights(train) * shares.ravel()[cells] / cell_weights(train).ravel()[cells])


def small_cell_boosts(train: Dataset) -> np.ndarray:
    """Return how many times more often to draw each row, so that no cell has much under half an equal share.

    A batch then shows every group's rate. Each row drawn must count that many times less.
    """
    totals = cell_weights(train).ravel()
    return np.asarray(np.maximum(1, totals.mean() / 2 / totals[cell_numbers(train)]))
