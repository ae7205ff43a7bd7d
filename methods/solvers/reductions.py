"""What the two reductions of Agarwal et al. (2018) share: a classifier that answers Lagrange multipliers.

Multipliers change what accepting a row gains by its cell, which is its group and label. So a classifier's error and
violations follow from how much of each cell it accepts, and only training it touches the rows.
"""

from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone
from sklearn.dummy import DummyClassifier

from evenhand.datasets import Dataset
from evenhand.datasets.sharing import shared
from evenhand.methods.classifiers import Classifier
from evenhand.methods.constraints import Constraint, cell_numbers, rate_members
from evenhand.methods.estimators.training import Stopping, stopping_rows, train_estimator
from evenhand.methods.rows.weights import cell_weights, row_weights


class Response(NamedTuple):
    """A trained classifier, with its cost of errors and each group's rates less the overall ones, on training rows."""

    estimator: Any
    error: float
    differences: np.ndarray


class Oracle:
    """Trains a classifier on the rows as multipliers relabel and reweight them.

    Attributes
    ----------
    shares : array of shape (cells,)
        Each cell's share of the rows.
    gains : array of shape (cells,)
        What accepting a row of each cell saves in errors. At a cut-off of one half, each error costs 1.
    to_differences : array of shape (cells, kinds of rate · groups)
        The share of all rows that is accepted in each cell, times this, gives a response's ``differences``.
    """

    def __init__(self, classifier: Classifier, train: Dataset, constraint: Constraint) -> None:
        classifier.require_weights()
        members = rate_members(constraint, train)
        self.classifier, self.cells, self.weights = classifier, cell_numbers(train), row_weights(train)
        self.stopping = stopping_rows(classifier.estimator, train, classifier.seed)
        self.matrix = classifier.learn_encoding(train.X)
        self.shares = cell_weights(train).ravel() / self.weights.sum()
        self.gains = np.tile([-2 * classifier.cutoff, 2 * (1 - classifier.cutoff)], len(train.group_names))
        own, overall = (
            counted / np.tensordot(self.shares, counted, 1) for counted in (members, members.sum(2, keepdims=True))
        )
        self.to_differences = (own - overall).reshape(len(members), -1)

    def respond(self, gains: np.ndarray) -> Response:
        """Return the classifier that is trained to gain most, given what accepting a row of each cell gains."""
        gains = gains.round(12) + 0.0  # One spelling of each number, so that equal requests are shared.
        counted = gains[(self.shares > 0) & (gains != 0)]
        if (counted < 0).all() or (counted > 0).all():
            return self.constant(int((counted > 0).any()))
        labels, weights = (gains > 0)[self.cells].astype(np.int64), np.abs(gains)[self.cells] * self.weights
        cutoff = self.classifier.cutoff
        # The weights hold the costs of errors, and a threshold of the estimator's own would add them again.
        if self.classifier.has_own_cutoff and cutoff != 0.5:
            without_costs = weights / np.where(labels, 1 - cutoff, cutoff)
            weights = without_costs * weights.sum() / without_costs.sum()
        return self._measure(*_train(self.classifier.estimator, self.matrix, labels, weights, self.stopping))

    def constant(self, decision: int) -> Response:
        """Return the classifier that gives everyone one decision, and so meets every constraint."""
        return self._measure(DummyClassifier().fit([[0]], [decision]), np.full(len(self.cells), decision))

    def _measure(self, estimator: Any, decisions: np.ndarray) -> Response:
        accepted = np.bincount(self.cells, self.weights * decisions, len(self.shares)) / self.weights.sum()
        error = self.shares @ self.gains.clip(min=0) - accepted @ self.gains
        return Response(estimator, float(error), accepted @ self.to_differences)


@shared
def _train(
    template: Any, matrix: Any, labels: np.ndarray, weights: np.ndarray, stopping: Stopping | None
) -> tuple[Any, np.ndarray]:
    """Return a trained copy of an estimator, and its decisions on the same rows."""
    estimator = train_estimator(clone(template), matrix, labels, weights, stopping)
    return estimator, np.asarray(estimator.predict(matrix), dtype=np.int8)
