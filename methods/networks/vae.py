"""A variational autoencoder of table rows, for the methods that were published with one, or a GAN, for images."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn
from torch.nn import functional

from evenhand.datasets.binning import Binning
from evenhand.datasets.encoding import OneHotEncoding
from evenhand.methods.networks.binned_softmax import BinnedSoftmax, gumbel
from evenhand.methods.networks.classifier import SLOPE
from evenhand.methods.networks.inputs import Inputs, as_inputs
from evenhand.methods.networks.training import as_tensor, dense, descend, one_thread, perceptron, random_batches

BATCH = 128
BINS = 8
HIDDEN = 64
RATE = 0.015


class Posterior(NamedTuple):
    """q(z | x), a Gaussian for each row, and the encoder's further outputs, which are not random."""

    mean: Tensor
    log_variance: Tensor
    logits: Tensor

    def draw(self, rng: torch.Generator) -> Tensor:
        return self.mean + (self.log_variance / 2).exp() * torch.randn(self.mean.shape, generator=rng)

    def divergence(self) -> Tensor:
        """Return each row's KL(q(z | x) ‖ N(0, I))."""
        return (self.mean.square() + self.log_variance.exp() - self.log_variance - 1).sum(dim=1) / 2


class TableVAE(nn.Module):
    """The encoder reads the one-hot encoding. The decoder gives each column a distribution over its bins.

    Parameters
    ----------
    latents : int
        The size of z.
    logits : int
        How many further outputs the encoder has.
    decode_logits : bool
        Whether the decoder reads those after z.
    """

    def __init__(
        self, X: pd.DataFrame, seed: int, *, latents: int, logits: int = 0, decode_logits: bool = False
    ) -> None:
        super().__init__()
        self.rng = torch.Generator().manual_seed(seed)
        self.encoding, self.binning = OneHotEncoding(X), Binning(X, bins=BINS)
        self.outputs = [latents, latents, logits]
        self.bins = BinnedSoftmax(self.binning.sizes)
        first = dense(len(self.encoding.names), HIDDEN, self.rng)
        self.first_weights, self.first_biases = nn.Parameter(first.weight.detach().T.contiguous()), first.bias
        self.second = dense(HIDDEN, sum(self.outputs), self.rng)
        self.decoder = perceptron([latents + logits * decode_logits, HIDDEN, self.bins.width], self.rng)

    def tensors(self, X: pd.DataFrame) -> tuple[Inputs, Tensor]:
        """Return the training rows as the encoder's inputs and as the decoder's targets."""
        return as_inputs(self.encoding.sparse(X)), torch.as_tensor(self.binning.encode(X))

    def encode(self, inputs: Inputs) -> Posterior:
        hidden = functional.leaky_relu(inputs @ self.first_weights + self.first_biases, SLOPE)
        mean, log_variance, logits = self.second(hidden).split(self.outputs, dim=1)
        return Posterior(mean, log_variance.clamp(-12, 8), logits)

    def reconstruction(self, code: Tensor, targets: Tensor) -> Tensor:
        """Return each row's −log p(x | code)."""
        return self.bins.surprise(self.decoder(code), targets)

    @one_thread()
    def minimize(
        self, loss: Callable[[Tensor], Tensor], rows: int, steps: int, weights: pd.Series | None = None, **options: Any
    ) -> None:
        """Train on batches drawn by the weights. The options replace those of ``descend``."""
        batches = random_batches(rows, size=BATCH, steps=steps, rng=self.rng, weights=weights)
        descend(self.parameters(), loss, **{"batches": batches, "rate": RATE, "fade_over": steps, **options})

    @one_thread()
    @torch.no_grad()
    def posterior(self, X: pd.DataFrame) -> Posterior:
        """Return the encoder's outputs for any rows."""
        return self.encode(as_inputs(self.encoding.sparse(X)))

    @one_thread()
    @torch.no_grad()
    def generate(self, z: np.ndarray, seed: int) -> pd.DataFrame:
        """Draw a row from p(x | z) for each z. Under one seed, the rows of two calls differ through z alone."""
        rng = np.random.default_rng(seed)
        noise = torch.Generator().manual_seed(seed)
        columns = self.decoder(as_tensor(z)).split(self.binning.sizes, dim=1)
        bins = [(logits + gumbel(logits.shape, noise)).numpy().argmax(axis=1) for logits in columns]
        return self.binning.decode(np.column_stack(bins), rng)
