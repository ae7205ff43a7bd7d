"""What fairlearn's reductions need: a constraint, and a classifier that they refit under many weightings."""

from copy import copy
from typing import Any, Self

import numpy as np
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression

from evenhand.datasets import Dataset
from evenhand.methods.classifiers import Classifier
from evenhand.methods.constraints import Constraint
from evenhand.methods.estimators.training import stopping_rows, train_estimator
from evenhand.methods.inputs import require_both_labels
from evenhand.methods.rows.weights import row_weights

_MOMENTS = {
    "demographic-parity": "DemographicParity",
    "equal-opportunity": "TruePositiveRateParity",
    "equalized-odds": "EqualizedOdds",
}


def moment(constraint: Constraint, train: Dataset, cutoff: float = 0.5, **bound: float) -> Any:
    """Return fairlearn's object for a constraint. Its objective has the costs of errors that a cut-off stands for."""
    from fairlearn import reductions

    from evenhand.methods.solvers import moments

    if constraint != "demographic-parity":
        require_both_labels(train, "its error rates cannot be constrained")
    if train.weights is None and cutoff == 0.5:
        return getattr(reductions, _MOMENTS[constraint])(**bound)
    return getattr(moments, _MOMENTS[constraint])(row_weights(train), cutoff, **bound)


class Oracle:
    """The estimator that a reduction sees. Its "features" are ``row_numbers``, so no fit checks or copies the table.

    Clones share their work: a weighting that comes up again is not fitted again, and logistic regression starts
    from the solution of the nearest earlier weighting. Its optimum is unique, so neither changes an answer.
    """

    def __init__(self, classifier: Classifier, train: Dataset) -> None:
        classifier.require_weights()
        self.template, self.cutoff = classifier.estimator, classifier.cutoff
        self.has_own_cutoff = classifier.has_own_cutoff
        self.stopping = stopping_rows(self.template, train, classifier.seed)
        self.matrix = classifier.learn_encoding(train.X)
        self.row_numbers = np.arange(len(train))[:, np.newaxis]
        self.fits: dict[bytes, tuple[Any, np.ndarray, np.ndarray]] = {}
        # A reduction scales the weights of all rows of one group and label alike, so one row of each stands for them.
        _, self.examples = np.unique(2 * train.group_codes + train.y, return_index=True)

    def __sklearn_clone__(self) -> Self:
        return copy(self)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:  # The grid search clones in this way.
        return copy(self)

    def fit(self, row_numbers: np.ndarray, y: np.ndarray, sample_weight: np.ndarray) -> Self:
        y, sample_weight = np.asarray(y), np.asarray(sample_weight)
        costs = ((2 * y - 1) * sample_weight)[self.examples]
        key = costs.round(9).tobytes()
        if key not in self.fits:
            estimator = clone(self.template)
            if isinstance(estimator, LogisticRegression) and self.fits:
                nearest, *_ = min(self.fits.values(), key=lambda fit: np.abs(fit[2] - costs).sum())
                estimator.warm_start = True
                estimator.coef_, estimator.intercept_ = nearest.coef_.copy(), nearest.intercept_.copy()
            # The weights hold the costs of errors, and a threshold of the estimator's own would add them again.
            if self.has_own_cutoff and self.cutoff != 0.5:
                without_costs = sample_weight / np.where(y, 1 - self.cutoff, self.cutoff)
                sample_weight = without_costs * sample_weight.sum() / without_costs.sum()
            train_estimator(estimator, self.matrix, y, sample_weight, self.stopping)
            self.fits[key] = estimator, estimator.predict(self.matrix), costs
        self.estimator_, self.predictions_, _ = self.fits[key]
        return self

    def predict(self, row_numbers: np.ndarray) -> np.ndarray:
        return np.asarray(self.predictions_[np.asarray(row_numbers)[:, 0]])


def fitted_estimator(predictor: Any) -> Any:
    """Return the classifier behind one of a reduction's predictors, which may be fairlearn's own constant one."""
    return predictor.estimator_ if isinstance(predictor, Oracle) else predictor
