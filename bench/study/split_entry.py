"""How a study divides its rows."""

from typing import Literal

import numpy as np
from pydantic import Field
from sklearn.model_selection import train_test_split

from evenhand.datasets import Dataset, InputError
from evenhand.datasets.splits import Split, three_way
from evenhand.reports.tables.spec import Strict


class SplitEntry(Strict):
    """The ``[split]`` of a study.

    ``holdout`` draws a new split for each seed. ``folds`` pools the predictions of fixed folds.
    ``thesis`` is ImpartialGAN's: one fixed half for classifiers, and all rows, in sample, for generators.
    """

    protocol: Literal["holdout", "folds", "thesis"] = "holdout"
    test: float = Field(default=0.3, gt=0, lt=1)
    validation: float = Field(default=0.25, ge=0, lt=1)
    folds: int = Field(default=5, ge=2)

    def splits(self, data: Dataset, seed: int, *, in_sample: bool = False) -> list[Split]:
        """Return the splits whose predictions are pooled. They depend on nothing but the data and the seed."""
        rows = np.arange(len(data))
        none = rows[:0]
        if in_sample:
            return [Split(rows, none, rows)]
        if self.protocol == "thesis":
            train, test = train_test_split(rows, test_size=0.5, random_state=0)
            return [Split(train, none, test)]
        if self.protocol == "folds":
            return [Split(rows[rows % self.folds != k], none, rows[k :: self.folds]) for k in range(self.folds)]
        return [three_way(data, test=self.test, validation=self.validation, seed=seed)]

    def require_test_rows(self, data: Dataset) -> None:
        """Refuse a share that leaves nothing to test on. Sizes do not depend on the seed."""
        if not len(self.splits(data, 0)[0].test):
            raise InputError(f"A test share of {self.test:g} leaves {data.name} no test rows. Raise it, in [split].")

    def describe(self, seeds: int) -> str:
        """Return the sentence that captions carry."""
        spread = f"Mean ± standard deviation over {seeds} seeds." if seeds > 1 else "One seed."
        if self.protocol == "thesis":
            return f"{spread} Real-to-real uses one fixed half/half split; generators train on all real rows."
        if self.protocol == "folds":
            return (
                f"{spread} Predictions are pooled over {self.folds} fixed folds. A training table is the first fold's."
            )
        kept = f", with {self.validation:.0%} of the training rows kept for validation" if self.validation else ""
        shares = f"{100 * (1 - self.test):.0f}/{100 * self.test:.0f}"
        return f"{spread} Each seed draws a {shares} split, stratified by label and group{kept}."
