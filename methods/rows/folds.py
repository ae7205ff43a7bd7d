"""Cross-fitting: estimates for the training rows from models that did not train on them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from evenhand.datasets import Dataset
from evenhand.datasets.splits import assign_folds
from evenhand.methods.inputs import Unsupported

FOLDS = 3
COMMON = 10  # Features that so many people share are common.

Predictor = Callable[..., np.ndarray]
"""Takes the features, and any further columns that ``TrainingFolds.fit`` was given."""


@dataclass(frozen=True, eq=False)
class MeanOf:
    """The mean of the folds' models, which is what new rows get."""

    models: Sequence[Predictor]

    def __call__(self, X: pd.DataFrame, *columns: pd.Series | None) -> np.ndarray:
        return np.asarray(np.mean([model(X, *columns) for model in self.models], axis=0))


@dataclass(frozen=True, eq=False)
class CrossFit:
    """A model for new rows, and the training rows' estimates."""

    model: Predictor
    out_of_fold: np.ndarray


class TrainingFolds:
    """The training rows in folds that keep each person together.

    Rows with common features get the estimate that a new row would, on which no one person has much effect. Otherwise
    a rule could meet its gap by splitting equal rows by their fold, which it cannot do to new rows.
    """

    def __init__(self, train: Dataset, seed: int) -> None:
        self.train = train
        folds = assign_folds(train, FOLDS, seed)
        if not folds.any():
            raise Unsupported("The training rows are about one person, so none can be held out to set the rule.")
        self.held = [folds == fold for fold in np.unique(folds)]
        features = pd.util.hash_pandas_object(train.X, index=False).to_numpy()
        self.is_common = pd.Series(train.person_codes).groupby(features).transform("nunique").to_numpy() >= COMMON

    def fit(self, fit_one: Callable[[Dataset], Predictor], *columns: pd.Series) -> CrossFit:
        """Train a model for each fold, on the other folds. It reads the features and any such columns of the rows."""
        mean = MeanOf([fit_one(self.train.take(np.flatnonzero(~held))) for held in self.held])
        served = [np.flatnonzero(rows) for rows in (*(held & ~self.is_common for held in self.held), self.is_common)]
        models: list[Predictor] = [*mean.models, mean]
        pairs = zip(models, served, strict=True)
        estimates = [
            model(*(part.iloc[rows] for part in (self.train.X, *columns))) for model, rows in pairs if len(rows)
        ]
        return CrossFit(mean, np.concatenate(estimates)[np.argsort(np.concatenate(served))])
