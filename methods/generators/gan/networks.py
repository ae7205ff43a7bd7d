"""The networks of FairGAN and ImpartialGAN. Tensors are (models, rows, width), on the CPU as on a GPU."""

from collections.abc import Sequence
from copy import deepcopy

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from evenhand.methods.generators.gan.pairs import PairShares
from evenhand.methods.generators.gan.stacking import BatchNorm, Dense
from evenhand.methods.networks.binned_softmax import BinnedSoftmax, gumbel
from evenhand.methods.networks.training import one_thread

HIDDEN = 128
# The papers give each discriminator 256 and 128 units, at about twice the cost of a step.
D1_HIDDEN = (128, 64)
D2_HIDDEN = (64, 32)  # Also of D3.
NOISE = 32  # The length of z.


class Blocks(nn.Module):
    """The layout of a row: one one-hot block per column, with the label's block last.

    ``ordered`` lists the columns whose bins have an order, and ``shares`` holds each bin's share of the real rows.

    Other training rows give other bins, so in a stack the narrower layouts start with padding. It is 0 in real and
    generated rows alike and belongs to no column, so its weights stay 0 and the model trains as it would alone.
    """

    column: Tensor
    member: Tensor
    before_end: Tensor
    is_ordered: Tensor
    scale: Tensor
    center: Tensor

    def __init__(self, sizes: Sequence[int], ordered: Sequence[int], shares: Tensor, label_scale: float) -> None:
        super().__init__()
        self.sizes = list(sizes)
        bins = BinnedSoftmax(sizes)
        column = bins.column[None, None]
        self.register_buffer("column", column)
        self.register_buffer("member", bins.member[None])
        self.register_buffer("before_end", (bins.width - bins.starts)[None, None])
        self.register_buffer("is_ordered", torch.isin(column, torch.tensor(ordered, dtype=torch.long)).float())
        self.register_buffer("scale", torch.where(column == len(sizes) - 1, float(label_scale), 1.0))
        self.register_buffer("center", torch.zeros(column.shape))
        self.center = self.shown(shares)

    @property
    def width(self) -> int:
        return self.column.shape[-1]

    def one_hot(self, codes: Tensor) -> Tensor:
        places = codes + (self.width - self.before_end)
        return self.member.new_zeros(*codes.shape[:-1], self.width).scatter_(-1, places, 1.0)

    def shown(self, rows: Tensor) -> Tensor:
        """Return one-hot rows as the discriminators see them. Nothing is lost, so the game stays the same.

        Ordered columns are cumulative, so that neighboring bins look alike, and the label is multiplied by its scale.
        """
        return torch.lerp(rows, rows.cumsum(dim=-1) - self.column, self.is_ordered) * self.scale - self.center

    def below_peak(self, logits: Tensor) -> Tensor:
        """Shift each block so that its largest logit is 0."""
        peaks = logits.new_full((*logits.shape[:-1], len(self.sizes)), -torch.inf)
        peaks.scatter_reduce_(-1, self.column.expand_as(logits), logits.detach(), "amax")
        return logits - peaks.gather(-1, self.column.expand_as(logits))

    def softmax(self, below_peak: Tensor) -> Tensor:
        weights = below_peak.clamp(min=-30).exp()  # Smaller weights would be denormal in the backward pass, and slow.
        return weights * ((weights @ self.member).reciprocal() @ self.member.mT)

    def draw(self, logits: Tensor, noise: Tensor) -> Tensor:
        """Draw one bin per column by Gumbel noise, with the gradient of a Gumbel softmax (straight-through)."""
        noisy = self.below_peak(logits + noise)
        soft = self.softmax(noisy)
        return soft + ((noisy == 0).float() - soft).detach()


class RowGenerator(nn.Module):
    """(x, y) = Dec(G(z, s)). G has two hidden layers with batch norm and a shortcut; Dec is the autoencoder's.

    Each column's bin is drawn from the softmax of its logits over ``temperature``.
    """

    temperature: Tensor

    def __init__(self, sizes: Sequence[int], groups: int, rng: torch.Generator) -> None:
        super().__init__()
        self.sizes = list(sizes)
        self.groups = groups
        self.first = nn.Sequential(Dense(NOISE + groups, HIDDEN, rng), BatchNorm(HIDDEN), nn.ReLU())
        self.second = nn.Sequential(Dense(HIDDEN, HIDDEN, rng), BatchNorm(HIDDEN), nn.Tanh())
        self.decoder = Dense(HIDDEN, sum(sizes), rng)
        self.register_buffer("temperature", torch.ones(1, 1, 1))

    def forward(self, z: Tensor, group: Tensor) -> Tensor:
        """Return the logits of one row for each noise vector and one-hot group."""
        hidden = self.first(torch.cat([z, group], dim=-1))
        logits: Tensor = self.decoder(hidden + self.second(hidden))
        return logits

    @one_thread()
    @torch.no_grad()
    def sample(self, groups: np.ndarray, seed: int) -> np.ndarray:
        """Return the bin of each column, for one row per group code, from a network that holds one model."""
        rng = torch.Generator().manual_seed(seed)
        codes = []
        for part in torch.as_tensor(groups).split(4096):
            z = torch.randn(1, len(part), NOISE, generator=rng)
            (logits,) = self(z, functional.one_hot(part[None], self.groups).float())
            noisy = (logits + self.temperature[0] * gumbel(logits.shape, rng)).split(self.sizes, dim=1)
            codes.append(torch.stack([block.argmax(dim=1) for block in noisy], dim=1))
        return torch.cat(codes).numpy()


class Players(nn.Module):
    """The generator, its moving average, and the three discriminators. ``balance`` is 1 / P(s)."""

    balance: Tensor

    def __init__(self, blocks: Blocks, pairs: PairShares, group_sizes: Tensor, rng: torch.Generator) -> None:
        super().__init__()
        groups = len(group_sizes)
        self.blocks = blocks
        self.pairs = pairs
        self.register_buffer("balance", (group_sizes.sum() / group_sizes)[None])
        self.generator = RowGenerator(blocks.sizes, groups, rng)
        self.average = deepcopy(self.generator).eval()
        self.d1 = _discriminator(blocks.width + groups, D1_HIDDEN, 1, rng)  # (x, y, s): real or generated?
        self.d2 = _discriminator(blocks.width, D2_HIDDEN, groups, rng)  # (x, y): which group?
        self.d3 = _discriminator(blocks.width - 2, D2_HIDDEN, groups, rng)  # x: which group?


def _discriminator(inputs: int, hidden: tuple[int, int], outputs: int, rng: torch.Generator) -> nn.Sequential:
    first, second = hidden
    return nn.Sequential(
        Dense(inputs, first, rng),
        nn.LeakyReLU(0.2, inplace=True),
        Dense(first, second, rng),
        nn.LeakyReLU(0.2, inplace=True),
        Dense(second, outputs, rng),
    )
