"""Training on some values of a column and testing on others: an official split, or one state and then another."""

from collections.abc import Sequence
from datetime import date
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import BeforeValidator, Field

from evenhand.bench.study.parsing import ONE_OR_MORE
from evenhand.bench.study.splits.splitter import NO_ROWS, Splitter, keep_people_apart
from evenhand.datasets import Dataset, InputError
from evenhand.datasets.errors import listed
from evenhand.datasets.reading.groups import name_values
from evenhand.datasets.reading.spelling import find
from evenhand.datasets.splits import Split, three_way

Value = Annotated[str | bool | int | float, BeforeValidator(lambda one: str(one) if isinstance(one, date) else one)]
Values = Annotated[list[Value], ONE_OR_MORE, Field(min_length=1)]


class ByColumn(Splitter):
    """Train on the rows whose ``column`` has one of the ``train`` values, and test on each ``test`` value by itself.

    The share ``held_out`` of the training values' rows is one more test set, which shows the results with no shift.
    The share ``validation`` of the rest chooses settings.
    """

    protocol: str = "column"
    column: str
    train: Values
    test: Values
    held_out: float = Field(default=0.3, ge=0, lt=1)
    validation: float = Field(default=0.25, ge=0, lt=1)

    @property
    def columns(self) -> list[str]:
        return [self.column]

    def test_sets(self, data: Dataset) -> list[str]:
        train, test = self._spell(data, self.train), self._spell(data, self.test)
        if both := [value for value in test if value in train]:
            raise InputError(f"In [split], {listed(both)} cannot both train and test. Name it once.")
        return [" and ".join(train), *test] if self.held_out else test

    def splits(self, data: Dataset, seed: int, test_set: str = "") -> list[Split]:
        values = self._values(data)
        away = self._spell(data, self.test)
        sides = np.select([values.isin(self._spell(data, self.train)), values.isin(away)], [0, 1], default=-1)
        sides = keep_people_apart(data, sides, seed)
        home = np.flatnonzero(sides == 0)
        if not len(home):
            return [Split(NO_ROWS, NO_ROWS, NO_ROWS)]
        at_home = three_way(data.take(home), test=self.held_out, validation=self.validation, seed=seed)
        test = np.flatnonzero((sides == 1) & (values == test_set)) if test_set in away else home[at_home.test]
        return [Split(home[at_home.train], home[at_home.validation], test)]

    def table_split(self, data: Dataset, seed: int) -> Split:
        return self.splits(data, seed)[0]

    def describe(self, data: Dataset, test_set: str = "") -> str:
        home = " or ".join(self._spell(data, self.train))
        sentences = [f"Training and validation rows are those whose {self.column} is {home}."]
        if self.held_out:
            sentences.append(f"Each seed holds out {self.held_out:.0%} of them as test rows with no shift.")
        if self.validation:
            sentences.append(f"Of those that are not tested, {self.validation:.0%} are kept for validation.")
        sentences.append(f"Each other {self.column} is tested by itself.")
        if data.people is not None:
            sentences.append("A person with rows on both sides is kept on one of them.")
        return " ".join(sentences)

    def _values(self, data: Dataset) -> pd.Series:
        """Return the column as text, with whole numbers written without decimals and dates as 2020-01-31."""
        assert data.extras is not None
        column = data.extras[find("column", self.column, data.extras)].astype("category")
        return column.cat.rename_categories(name_values(column.cat.categories))

    def _spell(self, data: Dataset, values: Sequence[object]) -> list[str]:
        """Return values as the table has them, each once."""
        known = self._values(data).cat.categories
        return list(dict.fromkeys(find(f"{self.column!r} value", value, known) for value in values))
