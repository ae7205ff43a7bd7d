"""Layers that hold many models along a leading axis, so that one call serves them all."""

from collections.abc import Sequence
from copy import deepcopy
from typing import TypeVar

import torch
from torch import Tensor, nn
from torch.nn import functional

from evenhand.methods.networks.training import dense

_Network = TypeVar("_Network", bound=nn.Module)


class Dense(nn.Module):
    """A linear layer from (models, rows, inputs) to (models, rows, outputs). It starts with one model."""

    def __init__(self, inputs: int, outputs: int, rng: torch.Generator) -> None:
        super().__init__()
        single = dense(inputs, outputs, rng).requires_grad_(False)
        self.weight = nn.Parameter(single.weight.T[None].contiguous())
        self.bias = nn.Parameter(single.bias[None, None])

    def forward(self, rows: Tensor) -> Tensor:
        return torch.baddbmm(self.bias, rows, self.weight)


class BatchNorm(nn.Module):
    """Batch normalization of each model's own rows."""

    mean: Tensor
    variance: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.ones(1, width))
        self.bias = nn.Parameter(torch.zeros(1, width))
        self.register_buffer("mean", torch.zeros(1, width))
        self.register_buffer("variance", torch.ones(1, width))

    def forward(self, rows: Tensor) -> Tensor:
        mean, variance, weight, bias = (part.view(-1) for part in (self.mean, self.variance, self.weight, self.bias))
        side_by_side = functional.batch_norm(
            rows.transpose(0, 1).flatten(1), mean, variance, weight, bias, self.training
        )
        return side_by_side.view(-1, *self.weight.shape).transpose(0, 1)


def tensors(network: nn.Module) -> list[Tensor]:
    return [*network.parameters(), *network.buffers()]


def stacked(networks: Sequence[_Network]) -> _Network:
    """Return one new network that holds the models of several. A narrower one is padded with zeros at the front."""
    whole = deepcopy(networks[0])
    for joined, *parts in zip(tensors(whole), *map(tensors, networks), strict=True):
        widths = [max(sizes) for sizes in zip(*(part.shape[1:] for part in parts), strict=True)]
        joined.data = joined.new_zeros(len(parts), *widths)
        for model, part in enumerate(parts):
            _place(joined, model, part).copy_(part.detach())
    return whole


def unstacked(whole: _Network, networks: Sequence[_Network]) -> list[_Network]:
    """Return copies of the networks that were stacked, with the weights that their models have now."""
    singles = [deepcopy(network) for network in networks]
    for joined, *parts in zip(tensors(whole), *map(tensors, singles), strict=True):
        for model, part in enumerate(parts):
            part.data.copy_(_place(joined, model, part))
    return singles


def _place(joined: Tensor, model: int, part: Tensor) -> Tensor:
    return joined.data[model : model + 1, *(slice(-size, None) for size in part.shape[1:])]
