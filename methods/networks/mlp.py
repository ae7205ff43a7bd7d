"""The network that the classifier ``mlp`` and the neural methods share, and its training. It imports torch."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn
from torch.nn import functional

from evenhand.methods.networks.classifier import SLOPE, Layers
from evenhand.methods.networks.inputs import as_inputs
from evenhand.methods.networks.training import as_tensor, dense, descend, one_thread, random_batches

BATCH = 512
RATE = 0.015
LINEAR_RATE = 0.04  # Without a hidden layer, the weights have further to go.
CODE = 16  # The width of the second hidden layer.
FEWEST_STEPS, FEWEST_EPOCHS = 300, 5  # Of a training whose length is not given.
CHECKS = 15  # How often in a full training the rows to stop on are looked at.
PATIENCE = 8  # So many looks without a new best end it.


class Network:
    """A perceptron together with the rows that it learns from, which its methods take by number.

    Parameters
    ----------
    hidden : int
        The width of the first of two hidden layers. With 0 there is none, and this is logistic regression.
    l2 : float
        The penalty is l2/2 times the sum of the squared weights, beside the *sum* of the rows' losses.
    steps : int or None
        The most batches that it trains on.
    numeric : bool
        Whether ``y`` holds numbers. The logits then predict their standard scores, and the loss is half the square.
    """

    def __init__(
        self, matrix: Any, y: ArrayLike, *, hidden: int, l2: float, steps: int | None, seed: int, numeric: bool = False
    ) -> None:
        labels = np.asarray(y, dtype=float)
        self.scaling = (float(labels.mean()), float(labels.std()) or 1.0) if numeric else None
        center, spread = self.scaling or (0, 1)
        self.inputs, self.y = as_inputs(matrix), as_tensor((labels - center) / spread)
        self.rng = torch.Generator().manual_seed(seed)
        self.l2 = l2 / len(self.y)
        self.rate = RATE if hidden else LINEAR_RATE
        self.steps = steps or max(FEWEST_STEPS, FEWEST_EPOCHS * len(self.y) // BATCH)
        widths = [matrix.shape[1], hidden, CODE, 1] if hidden else [matrix.shape[1], 1]
        layers = [dense(inputs, outputs, self.rng) for inputs, outputs in pairwise(widths)]
        self.weights = [nn.Parameter(layer.weight.detach().T.contiguous()) for layer in layers]
        self.biases = [layer.bias for layer in layers]
        self.parameters = [*self.weights, *self.biases]
        if not hidden:  # There is no symmetry to break.
            for parameter in self.parameters:
                nn.init.zeros_(parameter)

    def forward(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        """Return the rows' last hidden layer, and their logits."""
        code = values = self.inputs[rows] @ self.weights[0] + self.biases[0]
        for weights, biases in zip(self.weights[1:], self.biases[1:], strict=True):
            code = functional.leaky_relu(values, SLOPE)
            values = torch.addmm(biases, code, weights)
        return code, values.view(-1)

    def logits(self, rows: Tensor) -> Tensor:
        return self.forward(rows)[1]

    def scores(self, logits: Tensor) -> Tensor:
        """Return the chances. Numbers take the sigmoid's tangent at 0, so that one scale of penalties suits both."""
        return 0.5 + logits / 4 if self.scaling else logits.sigmoid()

    def slopes(self, logits: Tensor, rows: Tensor) -> Tensor:
        """Return the derivative of each row's loss in its logit."""
        return (logits if self.scaling else logits.sigmoid()) - self.y[rows]

    def losses(self, logits: Tensor, rows: Tensor) -> Tensor:
        """Return each row's cross-entropy, or half its squared error."""
        if self.scaling:
            return (logits - self.y[rows]).square() / 2
        return functional.binary_cross_entropy_with_logits(logits, self.y[rows], reduction="none")

    def mean_loss(self, rows: Tensor, weights: np.ndarray | None = None) -> Tensor:
        """Return the mean cross-entropy of some rows. ``weights`` has an entry for every row of the table."""
        losses = self.losses(self.logits(rows), rows)
        if weights is None:
            return losses.mean()
        counts = as_tensor(weights[rows.numpy()])
        return losses @ counts / counts.sum()

    def batches(self, chances: ArrayLike | None, steps: int | None = None, size: int = BATCH) -> Iterator[Tensor]:
        """Yield row numbers drawn in proportion to ``chances``, by default for a whole training."""
        return random_batches(len(self.y), size=size, steps=steps or self.steps, rng=self.rng, weights=chances)

    def fit(
        self,
        loss: Callable[[Tensor], Tensor],
        batches: Iterable[Tensor],
        *,
        stop_on: Callable[[], Tensor] | None = None,
        adversary: Sequence[nn.Parameter] = (),
    ) -> Layers:
        """Descend ``loss(batch)`` plus the penalty. Return the last weights, or those with the least ``stop_on()``."""

        def penalized(batch: Tensor) -> Tensor:
            for weights in self.weights:
                weights.grad = self.l2 * weights.detach()  # The loss's own gradient is added to this.
            return loss(batch)

        if stop_on is not None:
            batches = self._until_no_gain(batches, stop_on)
        with one_thread():
            descend(self.parameters, penalized, batches, rate=self.rate, fade_over=self.steps, adversary=adversary)
        weights, biases = ([each.detach().double().numpy() for each in part] for part in (self.weights, self.biases))
        return Layers(weights, biases, self.scaling)

    def _until_no_gain(self, batches: Iterable[Tensor], stop_on: Callable[[], Tensor]) -> Iterator[Tensor]:
        """Pass batches on while the network gains from them, and then put its best parameters back."""
        interval = math.ceil(self.steps / CHECKS)
        least, best_step, best = math.inf, 0, self.parameters
        for step, batch in enumerate(batches, start=1):
            yield batch
            if step % interval and step < self.steps:
                continue
            with torch.no_grad():
                value = float(stop_on())
            if value < least:
                least, best_step = value, step
                best = [nn.Parameter(parameter.detach().clone()) for parameter in self.parameters]
            elif step - best_step >= PATIENCE * interval:
                break
        for parameter, kept in zip(self.parameters, best, strict=True):
            parameter.data = kept.data
