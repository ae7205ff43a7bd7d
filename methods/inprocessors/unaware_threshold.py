"""The fair teacher itself as the classifier."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from evenhand.datasets import Dataset
from evenhand.methods.base import Strength
from evenhand.methods.classifiers import Classifier
from evenhand.methods.constraints import Constraint
from evenhand.methods.inputs import Unsupported
from evenhand.methods.kinds import Inprocessor
from evenhand.methods.parameters import Share
from evenhand.methods.solvers.teacher import GAP, GAPS, Teacher

UNDECIDED = 0.001
"""The width of the band of scores, around one half, of the rows that are decided by lot."""


@dataclass(kw_only=True, eq=False, repr=False)
class UnawareThreshold(Inprocessor):
    """A threshold that moves with the group that the features suggest. It never sees a new row's group.

    Its models of the label and of the group are the classifier ``blend``.

    Scores rank rows by their distance from that threshold. They are not chances. Where no single threshold meets the
    constraint at a good accuracy, it mixes several, and the rows on which they disagree are decided by lot.

    Parameters
    ----------
    constraint : {"demographic-parity", "equal-opportunity", "equalized-odds"}
    gap : float
        The largest difference allowed between two groups' rates.
    randomize : bool
        Whether it may decide by lot.
    classifier : str or estimator, optional
        The model of the label, in place of ``blend``.

    Notes
    -----
    A third or further group of under 50 people may differ by more than the gap, as far as its rate could by chance.

    It was developed on ``adult``, ``acs-public-coverage``, ``acs-excerpts``, ``hmda``, ``communities``, ``drug`` and
    ``student-dropout``.
    """

    citation = "After Menon and Williamson (2018), FAT*"
    strength = Strength("gap", grid=GAPS)
    own_model = "blend"
    takes_weights = True
    retrains = False
    follows_objective = True
    labels_by_rule = True

    constraint: Constraint = "demographic-parity"
    gap: Share = GAP
    randomize: bool = True
    classifier: Any = None
    random_state: int | None = None

    def prepare(self, train: Dataset) -> None:
        self.teacher_ = Teacher(train, self.seed_, blends=True)

    def learn(self, train: Dataset) -> None:
        if self.uses_group:
            raise Unsupported(f"{self.title} never sees a new row's group, and its classifier would need it.")
        classifier = None if self.classifier is None else Classifier.of(self)
        # The teacher measures a classifier's log-odds from its own cut-off, if it has one.
        break_even = 0.5 if classifier and classifier.has_own_cutoff else self.break_even_
        self.rule_ = self.teacher_.rule(
            self.constraint, self.gap, break_even=break_even, randomize=self.randomize, classifier=classifier
        )
        del self.teacher_  # It holds the training rows, which a saved model must not.

    def scores(self, X: pd.DataFrame, groups: pd.Series | None) -> np.ndarray:
        """Return scores whose place in the band of undecided rows is their chance. All others lie outside it."""
        rows = self.rule_.read(X)
        chances, distances = self.rule_.chances(rows), expit(2 * self.rule_.margins(rows)) - 0.5
        beyond = np.select([chances == 0, chances == 1], [distances.clip(max=0), distances.clip(min=0)])
        return np.asarray(0.5 + UNDECIDED * (chances - 0.5) + (1 - UNDECIDED) * beyond).clip(0, 1)

    def decide(self, scores: np.ndarray, groups: pd.Series | None, rng: np.random.Generator) -> np.ndarray:
        return np.asarray(scores > 0.5 + UNDECIDED * (rng.random(len(scores)) - 0.5))
