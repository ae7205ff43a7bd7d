"""Each validation and test row's nearest rows, which are the same for every method."""

import numpy as np

from evenhand.bench.store.record import Record
from evenhand.datasets import Dataset
from evenhand.datasets.encoding import OneHotEncoding
from evenhand.datasets.splits import Split
from evenhand.methods import Method

NEIGHBORS = 5


class Neighbors(Method):
    """The scale on which rows are compared. It decides nothing, so it is not in the registry."""

    kind = "reference"
    control = True
    takes_weights = True

    def __init__(self, *, random_state: int | None = None) -> None:
        self.random_state = random_state

    def prepare(self, train: Dataset) -> None:
        self.encoding_ = OneHotEncoding(train.X)


def neighbors_record(model: Method, data: Dataset, split: Split) -> Record:
    """Return the arrays ``neighbors/SPLIT``: the places in that split of each row's nearest, itself included."""
    from sklearn.neighbors import NearestNeighbors

    arrays = {}
    for name, positions in {"test": split.test, "validation": split.validation}.items():
        if len(positions):
            matrix = model.encoding_.dense(data.take(positions).X)
            search = NearestNeighbors(n_neighbors=min(NEIGHBORS, len(positions))).fit(matrix)
            arrays[f"neighbors/{name}"] = search.kneighbors(matrix, return_distance=False).astype(np.int32)
    return Record(arrays)
