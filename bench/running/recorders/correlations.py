"""Pearson's correlation of each column of a training table with the group."""

import numpy as np
import pandas as pd

from evenhand.bench.running.recorders.training_table import SAMPLED_ROWS
from evenhand.bench.store.record import Measurement, Record
from evenhand.datasets import Dataset
from evenhand.datasets.catalog.thesis import THESIS_CODES
from evenhand.datasets.encoding import OneHotEncoding
from evenhand.datasets.splits import Split
from evenhand.methods import Generator, Method, Unsupported


def correlations_record(model: Method, data: Dataset, split: Split) -> Record:
    """Correlate the one-hot columns and the label with being in the privileged group, or else the second one.

    The real rows of a thesis dataset get the thesis's own table instead, which correlates integer codes.
    """
    if len(data.group_names) != 2:
        raise Unsupported("A correlation with the group needs two groups.")
    table: Dataset = model.sample(SAMPLED_ROWS) if isinstance(model, Generator) else model.repaired_
    weights = table.weights
    if data.card in THESIS_CODES and table.digest() == data.digest():
        coded, against = THESIS_CODES[data.card]
        columns, weights = coded(), None
        group = columns[against]
    else:
        # Named from all rows where it can be, so that a rare category has a row in every seed.
        encoding = OneHotEncoding(data.X if table.X.dtypes.equals(data.X.dtypes) else table.X)
        columns = pd.DataFrame(encoding.dense(table.X), columns=encoding.names)
        columns["favorable label"] = table.y.to_numpy()
        group = table.groups == (data.privileged or data.group_names[1])
    figures = []
    for name, column in columns.items():
        if column.nunique() < 2:
            figures.append(Measurement("pearson", np.nan, "the column is constant", feature=name))
        else:
            (first, both), (_, second) = np.cov(column, group, aweights=weights)
            figures.append(Measurement("pearson", float(both / np.sqrt(first * second)), feature=name))
    return Record(measurements=figures)
