"""A new random split for each seed."""

from pydantic import Field

from evenhand.bench.study.splits.splitter import Splitter, person_clause
from evenhand.datasets import Dataset
from evenhand.datasets.splits import Split, three_way


class Holdout(Splitter):
    """Hold out the share ``test`` of all people, then the share ``validation`` of the rest."""

    protocol: str = "holdout"
    test: float = Field(default=0.3, gt=0, lt=1)
    validation: float = Field(default=0.25, ge=0, lt=1)

    def splits(self, data: Dataset, seed: int, test_set: str = "") -> list[Split]:
        return [three_way(data, test=self.test, validation=self.validation, seed=seed)]

    def table_split(self, data: Dataset, seed: int) -> Split:
        return self.splits(data, seed)[0]

    def describe(self, data: Dataset, test_set: str = "") -> str:
        kept = f", with {self.validation:.0%} of the training rows kept for validation" if self.validation else ""
        shares = f"{100 * (1 - self.test):.0f}/{100 * self.test:.0f}"
        return f"Each seed draws a {shares} split, stratified by label and group{kept}.{person_clause(data)}"
