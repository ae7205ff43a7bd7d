"""What the runner needs to know about a way of dividing rows."""

from dataclasses import replace
from typing import ClassVar

import numpy as np

from evenhand.datasets import Dataset
from evenhand.datasets.splits import Split
from evenhand.reports.tables.spec import Strict

NO_ROWS = np.arange(0)


class Splitter(Strict):
    """A way of dividing rows. What it yields depends on nothing but the data and the seed.

    Attributes
    ----------
    in_sample : bool
        Whether generators train on all rows and are scored on the same.
    holds_out : bool
        Whether each seed has one set of training rows, and test rows apart from it. Frontiers need that.
    """

    in_sample: ClassVar[bool] = False
    holds_out: ClassVar[bool] = True
    protocol: str

    @property
    def columns(self) -> list[str]:
        """The columns that it goes by. They are no features."""
        return []

    def test_sets(self, data: Dataset) -> list[str]:
        """Return the name of each set of test rows that is reported by itself. A single set has no name."""
        return [""]

    def splits(self, data: Dataset, seed: int, test_set: str = "") -> list[Split]:
        """Return the splits whose predictions are pooled. Only their test rows depend on the test set."""
        raise NotImplementedError

    def table_split(self, data: Dataset, seed: int) -> Split:
        """Return the first split, with only such test rows as are drawn like the training rows.

        A synthetic table is held against these. Rows from another place or time would make it look as if it had
        memorized its training rows.
        """
        return replace(self.splits(data, seed)[0], test=NO_ROWS)

    def describe(self, data: Dataset, test_set: str = "") -> str:
        """Return the sentences that captions carry."""
        raise NotImplementedError


def person_clause(data: Dataset) -> str:
    """Return the sentence that captions carry when people have several rows."""
    return "" if data.people is None else " A person's rows stay together."


def keep_people_apart(data: Dataset, parts: np.ndarray, seed: int) -> np.ndarray:
    """Return each row's part, or -1 for a row that is left out so that no person is in two parts.

    Rows whose part is -1 are out already. A person stays in the part of one of their other rows, drawn at random.
    """
    if data.people is None:
        return parts
    people = data.person_codes
    shuffled = np.random.default_rng(seed).permutation(np.flatnonzero(parts >= 0))
    present, first = np.unique(people[shuffled], return_index=True)
    own_part = np.full(len(data), -1)
    own_part[present] = parts[shuffled[first]]
    return np.where(parts == own_part[people], parts, -1)
