"""The classifier that sees the group."""

from dataclasses import replace

import pandas as pd

from evenhand.datasets import Dataset
from evenhand.methods.classifiers import Classifier
from evenhand.methods.controls.baseline import Baseline
from evenhand.methods.estimators.parts import allow_one_more_column, drops_column
from evenhand.methods.inputs import Unsupported

COLUMN = "(protected group)"


class Aware(Baseline):
    """The classifier on the real rows, with the group as one more feature."""

    needs_group = True
    retrains = True

    def repair(self, train: Dataset) -> Dataset:
        return replace(train, X=self.transform_rows(train.X, train.groups))

    def transform_rows(self, X: pd.DataFrame, groups: pd.Series | None) -> pd.DataFrame:
        return X.assign(**{COLUMN: groups})

    def finish(self, train: Dataset) -> None:
        super().finish(train)
        if drops_column(self.classifier_.estimator, COLUMN):
            raise Unsupported(f"The classifier picks its columns and leaves out {COLUMN!r}, so it would not be aware.")

    def _suit_new_columns(self, classifier: Classifier) -> None:
        if not allow_one_more_column(classifier.estimator):
            super()._suit_new_columns(classifier)
