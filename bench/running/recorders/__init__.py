"""What a job measures about a prepared method, one file for each kind of record."""

from collections.abc import Callable
from typing import NamedTuple

from evenhand.bench.store.record import Record
from evenhand.datasets import Dataset
from evenhand.datasets.splits import Split
from evenhand.methods import Method


class Recorder(NamedTuple):
    """A kind of record that needs no classifier.

    A method whose class has one as its ``recorder`` gets that record alone, and makes no predictions.

    Attributes
    ----------
    contents : str
        What the manifest calls it.
    of_table : bool
        Whether it is about the training table, and so the same for every set of test rows.
    """

    contents: str
    record: Callable[[Method, Dataset, Split], Record]
    of_table: bool
