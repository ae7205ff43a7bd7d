"""Third parties' metrics of a synthetic table. The store keeps no such table, so they are measured in the job."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from evenhand.bench.running.recorders.shown_rows import only_groups, shown_groups, too_few_to_compare
from evenhand.bench.store.record import Measurement, Record
from evenhand.datasets import Dataset
from evenhand.datasets.splits import Split
from evenhand.methods import Method


@dataclass(frozen=True)
class AddedMetrics:
    """Makes the record of some functions of the training rows and as many synthetic ones, by the metric's id."""

    functions: Mapping[str, Callable[[Dataset, Dataset], float]]

    def __call__(self, model: Method, data: Dataset, split: Split) -> Record:
        shown = shown_groups(data, split.train, split.validation, split.test)
        if len(shown) < 2:
            return Record(measurements=too_few_to_compare(self.functions, data, shown))
        real, synthetic = (
            only_groups(rows, shown) for rows in (data.take(split.train), model.sample(len(split.train)))
        )
        values = {name: float(function(real, synthetic)) for name, function in self.functions.items()}
        undefined = "its formula has no value on this table"
        return Record(
            measurements=[Measurement(name, value, undefined * bool(np.isnan(value))) for name, value in values.items()]
        )
