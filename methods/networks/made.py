"""A masked autoregressive network (MADE; Germain, Gregor, Murray and Larochelle 2015) over binned columns."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from evenhand.methods.networks.binned_softmax import BinnedSoftmax
from evenhand.methods.networks.training import dense, descend, one_thread, random_batches

HIDDEN = 192
BATCH = 256
RATE = 0.008
PRIOR = 4  # On the squared output weights. It keeps a rare category from recalling the rest of its row.
AVERAGING = 0.02  # Rows are sampled from a moving average of the weights, which takes this much of each step.
HELD_OUT, MOST_HELD_OUT = 0.15, 1000  # The share and the number of rows whose likelihood ends training.
CHECK_EVERY = 10
PATIENCE, TOLERANCE = 6, 0.002  # Training ends when so many checks gain less than so many nats a row.
MOST_STEPS = 3000
AT_ONCE = 4096  # Rows sampled together.


class MADE(nn.Module):
    """P(row) = Π_j P(column j | the columns before it), from one hidden layer and direct links.

    A row is one one-hot block per column. A hidden unit of degree d sees columns up to d and informs those after d.
    """

    def __init__(self, codes: Tensor, sizes: Sequence[int], rng: torch.Generator) -> None:
        super().__init__()
        self.bins = BinnedSoftmax(sizes)
        self.width, self.shares = self.bins.width, self.bins.shares(codes)
        column, degree = self.bins.column, torch.arange(HIDDEN) * (len(sizes) - 1) // HIDDEN
        self.unit_starts = torch.searchsorted(degree, torch.arange(len(sizes)))
        self.inner_mask = (column <= degree[:, None]).float()
        self.outer_mask = (torch.cat([column, degree]) < column[:, None]).float()
        self.inner = dense(self.width, HIDDEN, rng)
        self.outer = dense(self.width + HIDDEN, self.width, rng)
        with torch.no_grad():  # It starts as independent columns, which is also the most that a tiny table supports.
            self.outer.weight.zero_()
            self.outer.bias.copy_(self.shares.log())

    def loss(self, codes: Tensor) -> Tensor:
        """Return the mean negative log-likelihood of rows of bin numbers."""
        rows = torch.zeros(len(codes), self.width).scatter_(1, codes + self.bins.starts, 1.0)
        hidden = torch.addmm(self.inner.bias, rows, (self.inner.weight * self.inner_mask).T).relu()
        logits = torch.addmm(self.outer.bias, torch.cat([rows, hidden], dim=1), (self.outer.weight * self.outer_mask).T)
        return self.bins.surprise(logits, codes).mean()

    @one_thread()
    def sample(self, first: np.ndarray, seed: int) -> np.ndarray:
        """Return the bin of each column, for one row per bin of the first column."""
        rng = torch.Generator().manual_seed(seed)
        return torch.cat([self.complete(part, rng) for part in torch.as_tensor(first).split(AT_ONCE)]).numpy()

    @torch.no_grad()
    def complete(self, first: Tensor, rng: torch.Generator, *, calibrate: bool = False) -> Tensor:
        """Draw the other columns in turn. Each unit is computed once, so all of it costs one forward pass.

        ``calibrate`` first moves each column's biases, for good, until its bins come at their real shares.
        """
        rows, hidden = torch.zeros(self.width, len(first)), torch.zeros(HIDDEN, len(first))
        rows.scatter_(0, first[None], 1.0)
        codes = [first]
        steps = zip(
            pairwise([*self.bins.starts[1:].tolist(), self.width]), pairwise(self.unit_starts.tolist()), strict=True
        )
        for (start, end), (old, new) in steps:
            inner, outer, bias = self.inner.weight[old:new], self.outer.weight[start:end], self.outer.bias[start:end]
            hidden[old:new] = torch.addmm(self.inner.bias[old:new, None], inner[:, :start], rows[:start]).relu()
            logits = outer[:, :start] @ rows[:start] + outer[:, self.width : self.width + new] @ hidden[:new]
            for _ in range(3 if calibrate else 0):
                bias += (self.shares[start:end] / (logits + bias[:, None]).softmax(dim=0).mean(dim=1)).log()
            below = (logits + bias[:, None]).softmax(dim=0).cumsum(dim=0)[:-1]
            codes.append((below < torch.rand(len(first), generator=rng)).sum(dim=0))
            rows.scatter_(0, start + codes[-1][None], 1.0)
        return torch.stack(codes, dim=1)


@one_thread()
def train_made(codes: np.ndarray, sizes: Sequence[int], seed: int) -> tuple[MADE, dict[str, np.ndarray]]:
    """Return the network that gives held-out rows the highest likelihood, and the curve of their loss.

    Training on would memorize a small table.
    """
    rng = torch.Generator().manual_seed(seed)
    rows = torch.as_tensor(codes)[torch.randperm(len(codes), generator=rng)]
    held_out, kept = rows.tensor_split([min(int(np.ceil(HELD_OUT * len(rows))), MOST_HELD_OUT)])
    network = MADE(rows, sizes, rng)
    average, best = (deepcopy(network).requires_grad_(False) for _ in range(2))
    losses = [average.loss(held_out).item()]

    def penalized(batch: Tensor) -> Tensor:
        return network.loss(kept[batch]) + PRIOR / len(kept) * network.outer.weight.square().sum()

    def batches() -> Iterator[Tensor]:
        for step, batch in enumerate(random_batches(len(kept), size=BATCH, steps=MOST_STEPS, rng=rng), start=1):
            yield batch
            for mean, new in zip(average.parameters(), network.parameters(), strict=True):
                mean.lerp_(new.detach(), max(AVERAGING, 1 / step))
            if step % CHECK_EVERY == 0:
                losses.append(average.loss(held_out).item())
                if losses[-1] == min(losses):
                    best.load_state_dict(average.state_dict())
                if len(losses) > PATIENCE and min(losses[:-PATIENCE]) - min(losses) < TOLERANCE:
                    return

    descend(network.parameters(), penalized, batches(), rate=RATE)
    best.complete(rows[torch.arange(AT_ONCE) % len(rows), 0], rng, calibrate=True)
    return best, {"step": CHECK_EVERY * np.arange(len(losses)), "held-out loss": np.array(losses)}
