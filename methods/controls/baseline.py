"""Fairness through unawareness."""

from typing import Any

from evenhand.datasets import Dataset
from evenhand.methods.kinds import Preprocessor


class Baseline(Preprocessor):
    """The classifier on the real rows, without the group."""

    control = True
    takes_weights = True
    retrains = False

    def __init__(self, *, classifier: Any = "logistic", random_state: int | None = None) -> None:
        self.classifier = classifier
        self.random_state = random_state

    def repair(self, train: Dataset) -> Dataset:
        return train
