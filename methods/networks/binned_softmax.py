"""A softmax over each column's bins, for networks whose outputs are a table's binned columns side by side."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional


class BinnedSoftmax:
    """The layout of such outputs: the ``column`` that each belongs to, and where each column ``starts``."""

    def __init__(self, sizes: Sequence[int]) -> None:
        counts = torch.tensor(sizes)
        self.width = sum(sizes)
        self.column = torch.repeat_interleave(counts)
        self.starts = counts.cumsum(0) - counts
        self.member = functional.one_hot(self.column).float()

    def surprise(self, logits: Tensor, codes: Tensor) -> Tensor:
        """Return each row's negative log-likelihood."""
        logits = logits.clamp(-40, 40)
        return ((logits.exp() @ self.member).log() - logits.gather(1, codes + self.starts)).sum(dim=1)


def gumbel(shape: Sequence[int], rng: torch.Generator) -> Tensor:
    """Return the noise that makes the largest of some logits a draw from their softmax."""
    return torch.rand(shape, generator=rng).clamp_(min=1e-10).log_().neg_().log_().neg_()
