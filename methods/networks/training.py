"""What the torch methods have in common. Import it inside ``learn``, so that reading results never loads torch."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn
from torch.optim.adam import adam

DRAWN_AT_ONCE = 16  # Batches.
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
    betas = (0.5 if adversary else 0.9, 0.999)
    own, opposing = Adam(parameters, betas), Adam(adversary, betas)
    for step, batch in enumerate(batches):
        loss(batch).backward()
        faded = rate * (1 - step / fade_over)
        own.step(faded)
        opposing.step(HASTE * faded)


def random_batches(
    rows: int, *, size: int, steps: int, rng: torch.Generator, weights: ArrayLike | None = None
) -> Iterator[Tensor]:
    """Yield row numbers drawn with replacement, so a table smaller than a batch trains like any other.

    With weights, rows are drawn in proportion to them, and a plain mean over a batch estimates the weighted mean.
    """
    ends = None if weights is None else np.asarray(weights, dtype=float).cumsum()
    for start in range(0, steps, DRAWN_AT_ONCE):
        shape = (min(DRAWN_AT_ONCE, steps - start), size)
        if ends is None:
            yield from torch.randint(rows, shape, generator=rng)
        else:
            places = ends[-1] * torch.rand(shape, generator=rng, dtype=torch.float64).numpy().ravel()
            order, drawn = places.argsort(), np.empty(len(places), dtype=np.int64)
            drawn[order] = ends.searchsorted(places[order])  # Places are found several times as fast in order.
            yield from torch.from_numpy(drawn).view(shape)


@contextmanager
def one_thread() -> Iterator[None]:
    """Run torch on one thread. Networks this small gain nothing from more, and sums would come out in another order."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)


class Adam:
    """The running moments of some parameters' gradients. ``betas`` are the shares of each that a step keeps.

    It takes torch's own fused step. The class ``torch.optim.Adam`` imports a compiler on first use, which makes a small
    run with a network 11% slower.
    """

    def __init__(self, parameters: Iterable[Tensor], betas: tuple[float, float]) -> None:
        self.betas = betas
        self.states = [
            (parameter, torch.zeros_like(parameter), torch.zeros_like(parameter), parameter.new_zeros(()))
            for parameter in parameters
        ]

    @torch.no_grad()
    def step(self, rate: float | Tensor) -> None:
        """Move each parameter that has a gradient, and clear that gradient."""
        moving = [(*state, state[0].grad) for state in self.states if state[0].grad is not None]
        if not moving:
            return
        parameters, means, squares, counts, gradients = map(list, zip(*moving, strict=True))
        adam(
            parameters,
            gradients,
            means,
            squares,
            [],
            counts,
            fused=True,
            lr=rate,
            beta1=self.betas[0],
            beta2=self.betas[1],
            eps=1e-8,
            weight_decay=0,
            amsgrad=False,
            maximize=False,
        )
        for parameter in parameters:
            parameter.grad = None
