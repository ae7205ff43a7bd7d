"""Dropping the features that carry the gap."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from evenhand.datasets import Dataset
from evenhand.methods.base import Strength
from evenhand.methods.constraints import Constraint
from evenhand.methods.kinds import Preprocessor
from evenhand.methods.parameters import Share
from evenhand.methods.solvers.elimination import eliminate_features


@dataclass(kw_only=True, eq=False, repr=False)
class DropFeatures(Preprocessor):
    """Retrain the classifier without the features whose removal closes the most gap for the least loss.

    Parameters
    ----------
    constraint : {"demographic-parity", "equal-opportunity", "equalized-odds"}
    share : float
        The share of the gap to close. If no step of the search closes so much, the closest is taken.

    Attributes
    ----------
    dropped_ : list
        The features that the classifier does without.
    path_ : DataFrame
        A row for each step of the search: the ``feature`` that goes, the ``gap`` and the ``objective`` without it and
        all before it, and whether it is ``dropped``. Step 0 has every feature.

    Notes
    -----
    The search drops one feature at a time from an additive logistic model, so that it trains the classifier only once.
    The figures in ``path_`` are that model's, on training rows out of fold. A classifier that finds the group in
    interactions keeps more of its gap. A dropped column stays in the table with one value for everyone, so a Pipeline
    that names it still works.
    """

    citation = "The usual search for a less discriminatory alternative in lending"
    strength = Strength("share", grid=(0.1, 0.25, 0.4, 0.55, 0.7, 0.85))
    takes_weights = True

    constraint: Constraint = "demographic-parity"
    share: Share = 0.25

    def repair(self, train: Dataset) -> Dataset:
        path = eliminate_features(train, self.constraint, self._study_objective, self.seed_)
        gaps = path["gap"].to_numpy()
        last = np.argmax(gaps <= max((1 - self.share) * gaps[0], gaps.min()))
        self.path_ = path.assign(dropped=(path.index > 0) & (path.index <= last))
        self.dropped_ = path["feature"].iloc[1 : last + 1].tolist()
        self.fillers_ = {name: _usual_value(train.X[name]) for name in self.dropped_}
        return replace(train, X=self.transform_rows(train.X, None))

    def transform_rows(self, X: pd.DataFrame, groups: pd.Series | None) -> pd.DataFrame:
        blanked = X.copy()
        for name, value in self.fillers_.items():
            blanked[name] = pd.Series(value, index=X.index, dtype=self.feature_types_[name])
        return blanked


def _usual_value(column: pd.Series) -> Any:
    if column.dtype == "category":
        return column.mode().get(0)
    return column.quantile(0.5, interpolation="lower")
