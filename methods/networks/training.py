"""What the torch methods have in common. Import it inside ``learn``, so that reading results never loads torch."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn

HASTE = 10
"""How many times faster an adversary learns than the network that it plays against."""


def dense(inputs: int, outputs: int, rng: torch.Generator) -> nn.Linear:
    """Return a linear layer with torch's usual initial weights, drawn from ``rng`` instead of the global generator."""
    layer = nn.Linear(inputs, outputs, device="meta")
    bound = inputs**-0.5
    layer.weight = nn.Parameter(torch.empty(outputs, inputs).uniform_(-bound, bound, generator=rng))
    layer.bias = nn.Parameter(torch.empty(outputs).uniform_(-bound, bound, generator=rng))
    return layer


def perceptron(widths: Sequence[int], rng: torch.Generator) -> nn.Sequential:
    """Return linear layers from the first width to the last, with a leaky ReLU between each two."""
    layers = [layer for pair in pairwise(widths) for layer in (dense(*pair, rng), nn.LeakyReLU(0.2))]
    return nn.Sequential(*layers[:-1])


def as_tensor(values: ArrayLike) -> Tensor:
    """Return a copy in the networks' precision."""
    return torch.from_numpy(np.array(values, dtype=np.float32))


def descend(
    parameters: Iterable[nn.Parameter],
    loss: Callable[[Tensor], Tensor],
    batches: Iterable[Tensor],
    *,
    rate: float,
    fade_over: float = math.inf,
    adversary: Sequence[nn.Parameter] = (),
) -> None:
    """Take one step of Adam on ``loss(batch)`` for each batch of row numbers. Training ends when the batches do.

    The rate falls in a straight line that reaches 0 after ``fade_over`` steps. The parameters of an ``adversary``
    learn faster, and then both sides have little momentum: otherwise the two chase each other in circles.
    """
    players = [{"params": list(parameters), "haste": 1}, {"params": adversary, "haste": HASTE}]
    optimizer = torch.optim.Adam(players, betas=(0.5 if adversary else 0.9, 0.999), fused=True)
    for step, batch in enumerate(batches):
        for player in optimizer.param_groups:
            player["lr"] = player["haste"] * rate * (1 - step / fade_over)
        loss(batch).backward()
        optimizer.step()
        optimizer.zero_grad()


def random_batches(
    rows: int, *, size: int, steps: int, rng: torch.Generator, weights: ArrayLike | None = None
) -> Iterator[Tensor]:
    """Yield row numbers drawn with replacement, so a table smaller than a batch trains like any other.

    With weights, rows are drawn in proportion to them, and a plain mean over a batch estimates the weighted mean.
    """
    ends = None if weights is None else torch.from_numpy(np.asarray(weights, dtype=float).cumsum())
    for _ in range(steps):
        if ends is None:
            yield torch.randint(rows, (size,), generator=rng)
        else:
            yield torch.searchsorted(ends, ends[-1] * torch.rand(size, generator=rng, dtype=ends.dtype))


@contextmanager
def one_thread() -> Iterator[None]:
    """Run torch on one thread. Networks this small gain nothing from more, and sums would come out in another order."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)
