"""The trick that passes every test of a table's own fairness and changes no decision."""

from dataclasses import replace

import numpy as np

from evenhand.datasets import Dataset
from evenhand.datasets.binning import even_draws
from evenhand.methods.classifiers import Classifier
from evenhand.methods.kinds import Generator


class ShuffledGroup(Generator):
    """The real rows with their groups permuted. Its classifier is the baseline's.

    A sample larger than the training set goes through the rows again, with a new permutation. Rows that have weights
    are drawn in proportion to them, since a sample has none.
    """

    outcomes = ("yes-or-no", "number")
    control = True
    takes_weights = True

    def learn(self, train: Dataset) -> None:
        self.train_ = train

    def finish(self, train: Dataset) -> None:
        self.classifier_ = Classifier.of(self).fit(self.train_)

    def generate(self, rows: int, rng: np.random.Generator) -> Dataset:
        if self.train_.weights is None:
            passes, rest = divmod(rows, len(self.train_))
            everyone = np.arange(len(self.train_))
            chosen = np.concatenate([np.tile(everyone, passes), rng.choice(everyone, rest, replace=False)])
        else:
            chosen = even_draws(self.train_.weights.to_numpy(), rows, rng)
        return replace(self.train_.take(chosen), groups=self.train_.take(rng.permutation(chosen)).groups, weights=None)
