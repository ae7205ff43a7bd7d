"""The classifier and the regressor ``mlp``. torch is imported only when one is fitted."""

from dataclasses import dataclass
from typing import Annotated, Any, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field, NonNegativeFloat, PositiveInt
from scipy import sparse
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, is_regressor
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from evenhand.datasets import InputError
from evenhand.methods.inputs import checked_weights
from evenhand.methods.parameters import check_parameters

SLOPE = 0.2  # Of the leaky ReLU below 0.
HIDDEN = 64
L2 = 10.0
STOPPING_SHARE = 0.1


@dataclass(frozen=True, eq=False)
class Layers:
    """The trained network, which predicts without torch: each layer's weights (inputs, outputs) and its biases.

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


@dataclass(kw_only=True, eq=False, repr=False)
class Perceptron(BaseEstimator):
    """A perceptron with two hidden layers. The neural methods train the same network.

    Parameters
    ----------
    hidden : int
        The width of the first hidden layer. The second has 16 units.
    l2 : float
        The penalty on the weights, on the scale of 1/C in logistic regression.
    steps : int, optional
        The most batches of 512 rows. By default 300, or five passes over the rows if that is more.
    early_stopping : bool
        Whether to keep the weights with the least loss on rows that it does not train on.
    validation_fraction : float
        The share of such rows, unless ``fit`` is given ``X_val``.
    """

    id = "mlp"

    hidden: PositiveInt = HIDDEN
    l2: NonNegativeFloat = L2
    steps: PositiveInt | None = None
    early_stopping: bool = True
    validation_fraction: Annotated[float, Field(gt=0, lt=1)] = STOPPING_SHARE
    random_state: int | None = None

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def fit(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        X_val: Any = None,
        y_val: ArrayLike | None = None,
        sample_weight_val: ArrayLike | None = None,
    ) -> Self:
        """Train on a matrix. The arguments that end in ``_val`` are the rows to stop on, as in boosting."""
        import torch

        from evenhand.methods.networks.mlp import Network

        check_parameters(self)
        matrix, labels = validate_data(self, X, y, accept_sparse="csr")
        self._note_labels(labels)
        rng = np.random.default_rng(self.random_state)
        weights = _weights(sample_weight, len(labels))
        if X_val is None:
            held = rng.permutation(np.flatnonzero(weights))[: int(self.validation_fraction * (weights > 0).sum())]
        else:
            more, more_labels = validate_data(self, X_val, y_val, accept_sparse="csr", reset=False)
            held = len(labels) + np.arange(len(more_labels))
            matrix = sparse.vstack([sparse.csr_matrix(matrix), sparse.csr_matrix(more)])
            labels, weights = np.append(labels, more_labels), np.append(weights, _weights(sample_weight_val, len(held)))
        stops = self.early_stopping and weights[held].any()
        chances = weights.copy()
        if stops or X_val is not None:
            chances[held] = 0
        seed = int(rng.integers(2**31)) if self.random_state is None else self.random_state
        network = Network(
            matrix,
            self._targets(labels),
            hidden=self.hidden,
            l2=self.l2,
            steps=self.steps,
            seed=seed,
            numeric=is_regressor(self),
        )
        stop_on = (lambda: network.mean_loss(torch.as_tensor(held), weights)) if stops else None
        self.layers_ = network.fit(network.mean_loss, network.batches(chances), stop_on=stop_on)
        return self

    def _note_labels(self, labels: np.ndarray) -> None:
        """Keep what predicting must know of the training labels."""

    def _targets(self, labels: np.ndarray) -> np.ndarray:
        return labels

    def _outputs(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return self.layers_.chances(validate_data(self, X, accept_sparse="csr", reset=False))


class MLPRegressor(RegressorMixin, Perceptron):
    """The perceptron on the squared error."""

    def predict(self, X: Any) -> np.ndarray:
        """Return a number for each row."""
        return self._outputs(X)


class MLP(ClassifierMixin, Perceptron):
    """The perceptron for two classes.

    Examples
    --------
    >>> corners = [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> MLP(random_state=0).fit(corners * 200, [0, 1, 1, 0] * 200).predict(corners)
    array([0, 1, 1, 0])
    """

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def _note_labels(self, labels: np.ndarray) -> None:
        self.classes_ = np.unique(labels)
        if len(self.classes_) != 2:
            raise InputError(f"mlp needs two classes, and y has {len(self.classes_)}.")

    def _targets(self, labels: np.ndarray) -> np.ndarray:
        return np.asarray(labels == self.classes_[1])

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return a column of chances for each of ``classes_``."""
        chances = self._outputs(X)
        return np.column_stack([1 - chances, chances])

    def predict(self, X: Any) -> np.ndarray:
        """Return the likelier class of each row."""
        likelier = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[likelier])


def _weights(given: ArrayLike | None, rows: int) -> np.ndarray:
    return np.ones(rows) if given is None else np.asarray(checked_weights(given, rows), dtype=float)
