"""LAFTR: a representation that an adversary cannot trace to the group."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from pydantic import NonNegativeFloat

from evenhand.datasets import Dataset
from evenhand.methods.base import Strength
from evenhand.methods.constraints import Constraint, cell_numbers, rate_members
from evenhand.methods.inprocessors.neural.base import NetworkMethod, small_cell_boosts
from evenhand.methods.networks.classifier import Layers
from evenhand.methods.rows.weights import row_weights

if TYPE_CHECKING:
    from torch import Tensor

    from evenhand.methods.networks.mlp import Network

ADVERSARY_WIDTH = 16
RESTRAINT = 0.02  # The penalty on the adversary's squared logits. The L1 loss has no slope where they are large.


@dataclass(kw_only=True, eq=False, repr=False)
class LAFTR(NetworkMethod):
    """Train a neural network whose last layer hides the group from an adversary.

    Train the ``mlp`` network on cross-entropy + γ·(what an adversary learns of the group from its last layer).

    The adversary's loss is the mean absolute error within each group, and for error rates within each group and label.
    The best adversary's objective is at least the gap of any classifier on that layer.

    Parameters
    ----------
    constraint : {"demographic-parity", "equal-opportunity", "equalized-odds"}
    gamma : float
        γ.
    hidden, l2, steps
        As for the classifier ``mlp``.

    Notes
    -----
    There is no decoder (the authors' default), and the classifier is the one that is trained along with the encoder.
    Both players step at once. The adversary learns faster, has a small penalty on its logits, and has one output for
    each group and kind of rate in place of the label as an input. For equal opportunity it sees the favorable rows,
    where the authors' code has the label 0. A game has no fixed loss to stop early on, so it trains on all rows for all
    steps.
    """

    id = "laftr"
    title = "LAFTR"
    citation = "Madras, Creager, Pitassi and Zemel (2018), ICML"
    strength = Strength("gamma", grid=(0.2, 0.35, 0.6, 1, 3, 10))

    constraint: Constraint = "demographic-parity"
    gamma: NonNegativeFloat = 1

    def train_network(self, network: "Network", train: Dataset) -> Layers:
        import torch

        from evenhand.methods.networks.mlp import CODE
        from evenhand.methods.networks.training import as_tensor, perceptron

        cells, members = torch.as_tensor(cell_numbers(train)), as_tensor(rate_members(self.constraint, train))
        adversary = perceptron([CODE, ADVERSARY_WIDTH, members[0].numel()], network.rng)
        boosts = small_cell_boosts(train)
        corrections = as_tensor(1 / boosts)

        def loss(batch: "Tensor") -> "Tensor":
            code, logits = network.forward(batch)
            counts = corrections[batch]
            reversed_code = code.detach() - self.gamma * (code - code.detach())  # Its gradient is times −γ.
            guesses = adversary(reversed_code).unflatten(1, members.shape[1:])
            objective = adversary_objective(guesses.softmax(dim=2), members[cells[batch]] * counts[:, None, None])
            restraint: Tensor = RESTRAINT * adversary(code.detach()).square().mean()
            return network.losses(logits, batch) @ counts / counts.sum() - objective + restraint

        batches = network.batches(row_weights(train) * boosts)
        return network.fit(loss, batches, adversary=list(adversary.parameters()))


def adversary_objective(guesses: "Tensor", members: "Tensor") -> "Tensor":
    """Return, summed over the kinds of rate, Σ_groups (the mean chance given to the true group) − 1.

    With two groups that is 1 less each group's mean absolute error. Both arguments are (rows, kinds of rate, groups).
    """
    hits = (guesses * members).sum(dim=0) / members.sum(dim=0).clamp(min=1e-12)
    return (hits.sum(dim=1) - 1).sum()
