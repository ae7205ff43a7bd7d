"""Cross-validation over fixed folds."""

from typing import ClassVar

import numpy as np
from pydantic import Field

from evenhand.bench.study.splits.splitter import NO_ROWS, Splitter, person_clause
from evenhand.datasets import Dataset
from evenhand.datasets.splits import Split


class Folds(Splitter):
    """Deal people out in the table's order, test on each fold in turn, and pool the predictions."""

    holds_out: ClassVar[bool] = False
    protocol: str = "folds"
    folds: int = Field(default=5, ge=2, le=1000)

    def splits(self, data: Dataset, seed: int, test_set: str = "") -> list[Split]:
        folds = data.person_codes % self.folds
        return [
            Split(np.flatnonzero(folds != fold), NO_ROWS, np.flatnonzero(folds == fold)) for fold in range(self.folds)
        ]

    def table_split(self, data: Dataset, seed: int) -> Split:
        return self.splits(data, seed)[0]

    def describe(self, data: Dataset, test_set: str = "") -> str:
        pooled = f"Predictions are pooled over {self.folds} fixed folds."
        return f"{pooled} A training table is the first fold's.{person_clause(data)}"
