"""Fairness through unawareness."""

from evenhand.datasets import Dataset
from evenhand.methods.kinds import Preprocessor


class Baseline(Preprocessor):
    """The classifier on the real rows, without the group."""

    outcomes = ("yes-or-no", "number")
    control = True
    takes_weights = True
    retrains = False

    def repair(self, train: Dataset) -> Dataset:
        return train
