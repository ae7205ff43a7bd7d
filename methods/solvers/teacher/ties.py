"""Breaking ties among rows without drawing lots.

Where many rows have nearly the same margin, a step through them would hang on how the folds' models differ. New rows
get the mean of those models, so its gap would not hold for them. A small nudge that is the same function for every
row puts them in an order that does carry over, and that a classifier can learn.
"""

import numpy as np
import pandas as pd
from sklearn.linear_model import Ridge

from evenhand.datasets import Dataset
from evenhand.datasets.encoding import OneHotEncoding

KNOTS = 50  # The quantiles that stand for the training rows' ranks.
PENALTY = 100  # Keeps a rare category from giving away its rows' labels.


class TieBreaker:
    """Nudges each row's margin by its rank on a linear score of the label, over a range of this width around 0."""

    def __init__(self, train: Dataset, width: float) -> None:
        self.width, self.encoding = width, OneHotEncoding(train.X)
        matrix = self.encoding.sparse(train.X)
        self.score = Ridge(PENALTY).fit(matrix, train.y, sample_weight=train.weights)
        self.knots = np.unique(np.quantile(self.score.predict(matrix), np.linspace(0, 1, KNOTS)))

    def __call__(self, X: pd.DataFrame) -> np.ndarray:
        scores = self.score.predict(self.encoding.sparse(X))
        return np.asarray(self.width * np.interp(scores, self.knots, np.linspace(-0.5, 0.5, len(self.knots))))
