"""The past trains, and the future tests."""

import numpy as np
import pandas as pd
from pandas.api.types import is_any_real_numeric_dtype
from pydantic import Field

from evenhand.bench.study.splits.splitter import Splitter, keep_people_apart
from evenhand.datasets import Dataset, InputError
from evenhand.datasets.errors import listed
from evenhand.datasets.reading.spelling import find
from evenhand.datasets.splits import Split

TRAIN, VALIDATION, TEST = range(3)


class ByTime(Splitter):
    """Test on the latest rows, validate on those before them, and train on the earliest.

    Rows with one time stay together, so the shares ``test`` (of all rows) and ``validation`` (of the rest) are met
    as nearly as the times allow.
    """

    protocol: str = "time"
    column: str
    test: float = Field(default=0.3, gt=0, lt=1)
    validation: float = Field(default=0.25, ge=0, lt=1)

    @property
    def columns(self) -> list[str]:
        return [self.column]

    def splits(self, data: Dataset, seed: int, test_set: str = "") -> list[Split]:
        periods = keep_people_apart(data, self._periods(data), seed)
        return [Split(*(np.flatnonzero(periods == period) for period in (TRAIN, VALIDATION, TEST)))]

    def describe(self, data: Dataset, test_set: str = "") -> str:
        train, validation, test = np.bincount(self._periods(data)) / len(data)
        choose = f", the next {validation:.0%} validate" if validation else ""
        sentence = f"By {self.column}, the earliest {train:.0%} of the rows train{choose} and the last {test:.0%} test."
        if data.people is None:
            return sentence
        return f"{sentence} A person with rows in several of these periods is kept in one, which each seed draws."

    def _periods(self, data: Dataset) -> np.ndarray:
        ranks, times = pd.factorize(self._times(data), sort=True)
        needed = 3 if self.validation else 2
        if len(times) < needed:
            raise InputError(
                f"Column {self.column!r} of {data.name} holds only {listed(times)}, and a split by time needs "
                f'{needed} different times. In [split], use protocol = "column".'
            )
        rows_before = np.bincount(ranks).cumsum() - np.bincount(ranks)
        first_test = _nearest(rows_before, (1 - self.test) * len(data), at_least=needed - 1)
        first_validation = first_test
        if self.validation:
            wanted = (1 - self.validation) * rows_before[first_test]
            first_validation = _nearest(rows_before[:first_test], wanted, at_least=1)
        return np.select([ranks >= first_test, ranks >= first_validation], [TEST, VALIDATION], default=TRAIN)

    def _times(self, data: Dataset) -> pd.Series:
        assert data.extras is not None
        column = data.extras[find("column", self.column, data.extras)]
        is_ordered = column.dtype == "category" and column.cat.ordered
        if not (is_ordered or column.dtype.kind in "Mm" or is_any_real_numeric_dtype(column)):
            raise InputError(
                f"Column {self.column!r} of {data.name} holds words, whose order in time is unknown. A split by time "
                'needs dates or numbers. For named periods, use protocol = "column".'
            )
        if column.hasnans:
            raise InputError(
                f"In {data.name}, {column.isna().sum():,} rows have no {self.column!r}, so a split by time cannot "
                "place them. Fill it in, or remove those rows."
            )
        return column


def _nearest(rows_before: np.ndarray, wanted: float, *, at_least: int) -> int:
    """Return the rank of the time before which the number of rows is nearest the wanted one."""
    return at_least + int(np.abs(rows_before[at_least:] - wanted).argmin())
