"""Adam, by torch's own fused step.

The class ``torch.optim.Adam`` imports a compiler on first use, which makes a small run with a network 11% slower
(6.0 s against 5.4 s, over ten pairs of runs).
"""

from collections.abc import Iterable

import torch
from torch import Tensor
from torch.optim.adam import adam


class Adam:
    """The running moments of some parameters' gradients. ``betas`` are the shares of each that a step keeps."""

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
