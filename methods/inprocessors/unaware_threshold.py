"""The fair teacher itself as the classifier."""

import numpy as np
import pandas as pd
from scipy.special import expit

from evenhand.datasets import Dataset
from evenhand.methods.base import Strength
from evenhand.methods.kinds import Inprocessor
from evenhand.methods.solvers.teacher import GAP, GAPS, Teacher, TeacherConstraint


class UnawareThreshold(Inprocessor):
    """Boosting with a threshold that moves with the group that the features suggest. It never sees a new row's group.

    Scores rank rows by their distance from that threshold. They are not chances.

    Parameters
    ----------
    constraint : {"demographic-parity", "equal-opportunity"}
    gap : float
        The largest difference allowed between two groups' rates.
    """

    citation = "Menon and Williamson (2018), FAT*"
    strength = Strength("gap", grid=GAPS)
    own_model = "boosting"

    def __init__(
        self, *, constraint: TeacherConstraint = "demographic-parity", gap: float = GAP, random_state: int | None = None
    ) -> None:
        self.constraint = constraint
        self.gap = gap
        self.random_state = random_state

    def check_params(self) -> None:
        self.require("gap", 0 <= self.gap <= 1, "from 0 to 1")

    def learn(self, train: Dataset) -> None:
        self.rule_ = Teacher(train, self.seed_).rule(self.constraint, self.gap)

    def scores(self, X: pd.DataFrame, groups: pd.Series | None) -> np.ndarray:
        return np.asarray(expit(2 * self.rule_.margins(X)))
