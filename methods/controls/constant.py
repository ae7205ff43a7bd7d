"""The predictor that closes every gap by deciding nothing."""

import numpy as np
import pandas as pd

from evenhand.datasets import Dataset
from evenhand.methods.kinds import Inprocessor


class Constant(Inprocessor):
    """One answer for everyone: the majority label, the one that serves another objective best, or a number's mean."""

    outcomes = ("yes-or-no", "number")
    control = True
    takes_weights = True

    def learn(self, train: Dataset) -> None:
        self.base_rate_ = float(np.average(train.y, weights=train.weights))

    def scores(self, X: pd.DataFrame, groups: pd.Series | None) -> np.ndarray:
        return np.full(len(X), self.base_rate_)
