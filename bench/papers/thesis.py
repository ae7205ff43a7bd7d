"""The split of Bhargava's thesis on ImpartialGAN (2022)."""

from typing import ClassVar

import numpy as np
from sklearn.model_selection import train_test_split

from evenhand.bench.study.splits.splitter import NO_ROWS, Splitter
from evenhand.datasets import Dataset
from evenhand.datasets.splits import Split


class ThesisSplitter(Splitter):
    """One fixed half of the people for classifiers, and all rows, in sample, for generators."""

    in_sample: ClassVar[bool] = True
    holds_out: ClassVar[bool] = False
    protocol: str = "thesis"

    def splits(self, data: Dataset, seed: int, test_set: str = "") -> list[Split]:
        people = data.person_codes
        order = np.concatenate(train_test_split(np.arange(people.max() + 1), test_size=0.5, random_state=0))
        place = np.argsort(order)[people]
        rows = np.argsort(place, kind="stable")
        is_training = place[rows] < len(order) // 2
        return [Split(rows[is_training], NO_ROWS, rows[~is_training])]

    def table_split(self, data: Dataset, seed: int) -> Split:
        rows = np.arange(len(data))
        return Split(rows, NO_ROWS, rows)

    def describe(self, data: Dataset, test_set: str = "") -> str:
        return "Real-to-real uses one fixed half/half split; generators train on all real rows, as in the thesis."
