"""A GAN's training rows, and the batches that are drawn from them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from evenhand.datasets import Dataset
from evenhand.datasets.binning import Binning
from evenhand.methods.generators.gan.networks import NOISE, Blocks
from evenhand.methods.generators.gan.pairs import PairShares
from evenhand.methods.networks.binned_softmax import gumbel
from evenhand.methods.rows.weights import row_weights

BATCH = 128


class BinnedRows:
    """A training set as ``codes``, the bin of each feature and then the label, with the layout of such a row."""

    def __init__(self, train: Dataset, bins: int, label_scale: float) -> None:
        self.binning = Binning(train.X, bins=bins)
        self.codes = torch.tensor(np.column_stack([self.binning.encode(train.X), train.y]))
        self.groups = torch.tensor(train.group_codes)

        weights = torch.tensor(row_weights(train))
        self.group_sizes = torch.bincount(self.groups, weights)
        self.running_weight = weights.cumsum(dim=0)

        ordered = [position for position, dtype in enumerate(train.X.dtypes) if dtype != "category"]
        self.pairs = PairShares(self.binning.sizes, self.codes, weights / weights.sum())
        self.blocks = Blocks([*self.binning.sizes, 2], ordered, self.pairs.bin_shares(), label_scale)

    def draw(self, rng: torch.Generator) -> Tensor:
        """Return the row numbers of a batch. Each row's chance is in proportion to its weight."""
        places = torch.rand(BATCH, dtype=torch.float64, generator=rng) * self.running_weight[-1]
        return torch.searchsorted(self.running_weight[:-1], places, right=True)


class Batch(NamedTuple):
    """Real rows' bins and groups, and the noise for as many generated rows: normal, Gumbel and uniform."""

    codes: Tensor
    groups: Tensor
    z: Tensor
    for_bins: Tensor
    for_penalty: Tensor


class Feed:
    """One phase's batches, for models given by their rows and seeds. Models that have both in common get the same.

    They are drawn on the CPU, by seed and phase alone, so a model gets the same ones in any stack and on any device.
    They are overwritten in place, because a CUDA graph reads fixed addresses.
    """

    def __init__(self, models: Sequence[tuple[BinnedRows, int]], phase: int, device: torch.device) -> None:
        self.sources = sources = list(dict.fromkeys(models))
        self.entries = torch.tensor([sources.index(model) for model in models], device=device)
        self.rngs = [
            torch.Generator().manual_seed(int(np.random.default_rng([seed, phase]).integers(2**63)))
            for _, seed in sources
        ]
        shape, width = (len(sources), BATCH), max(rows.blocks.width for rows, _ in sources)
        self.drawn = Batch(
            codes=torch.empty(*shape, sources[0][0].codes.shape[1], dtype=torch.long),
            groups=torch.empty(shape, dtype=torch.long),
            z=torch.empty(*shape, NOISE),
            for_bins=torch.full((*shape, width), -torch.inf),  # No bin of a narrower row's padding can be drawn.
            for_penalty=torch.empty(*shape, 1),
        )
        self.on_device = Batch(*(part.to(device) for part in self.drawn))

    def batch(self) -> Batch:
        """Return the current batch, with an entry for each model."""
        return Batch(*(part.index_select(0, self.entries) for part in self.on_device))

    def advance(self) -> None:
        """Draw the next batch."""
        for entry, ((rows, _), rng) in enumerate(zip(self.sources, self.rngs, strict=True)):
            codes, groups, z, for_bins, for_penalty = (part[entry] for part in self.drawn)
            chosen = rows.draw(rng)
            torch.index_select(rows.codes, 0, chosen, out=codes)
            torch.index_select(rows.groups, 0, chosen, out=groups)
            z.normal_(generator=rng)
            for_bins[:, -rows.blocks.width :] = gumbel((BATCH, rows.blocks.width), rng)
            for_penalty.uniform_(generator=rng)
        for on_device, drawn in zip(self.on_device, self.drawn, strict=True):
            on_device.copy_(drawn)
