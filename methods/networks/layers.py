"""The trained form of the ``mlp`` network. It predicts without torch."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit

SLOPE = 0.2  # Of the leaky ReLU below 0.


@dataclass(frozen=True, eq=False)
class Layers:
    """Each layer's weights, in the shape (inputs, outputs), and its biases.

    A network for a numeric label has that label's mean and standard deviation as its ``scaling``.
    """

    weights: list[np.ndarray]
    biases: list[np.ndarray]
    scaling: tuple[float, float] | None = None

    def chances(self, matrix: Any) -> np.ndarray:
        """Return each row's chance of the favorable outcome, or its predicted number."""
        values = matrix @ self.weights[0] + self.biases[0]
        for weights, biases in zip(self.weights[1:], self.biases[1:], strict=True):
            values = np.maximum(values, SLOPE * values) @ weights + biases
        if self.scaling is None:
            return np.asarray(expit(values[:, 0]))
        center, spread = self.scaling
        return np.asarray(center + spread * values[:, 0])
