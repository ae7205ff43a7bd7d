"""Pearson's correlation of each column of a training table with the group."""

import numpy as np
import pandas as pd

from evenhand.bench.running.recorders.shown_rows import only_groups, shown_groups
from evenhand.bench.running.recorders.training_table import SAMPLED_ROWS
from evenhand.bench.store.record import Measurement, Record
from evenhand.datasets import BUNDLED, Dataset
from evenhand.datasets.encoding import OneHotEncoding
from evenhand.datasets.splits import Split
from evenhand.methods import Generator, Method, Unsupported
from evenhand.metrics.groups import FEWEST_PEOPLE


def correlations_record(model: Method, data: Dataset, split: Split) -> Record:
    """Correlate the one-hot columns and the label with being in the privileged group, or else the second one.

    The real rows of a dataset that has a published coding are correlated in that coding instead.
    """
    shown = shown_groups(data, split.train, split.validation, split.test)
    if len(shown) != 2:
        raise Unsupported(f"A correlation with the group needs two groups with at least {FEWEST_PEOPLE} people.")
    table = only_groups(model.sample(SAMPLED_ROWS) if isinstance(model, Generator) else model.repaired_, shown)
    weights = table.weights
    coding = next((recipe.published_coding for recipe in BUNDLED.values() if recipe.card == data.card), None)
    if coding and table.digest() == data.digest():
        coded, against = coding
        columns, weights = coded(), None
        group = columns[against]
    else:
        # Named from all rows where it can be, so that a rare category has a row in every seed.
        encoding = OneHotEncoding(data.X if table.X.dtypes.equals(data.X.dtypes) else table.X)
        columns = pd.DataFrame(encoding.dense(table.X), columns=encoding.names)
        columns = columns.drop(columns=list(_rare_columns(data)), errors="ignore")
        columns["favorable label"] = table.y.to_numpy()
        group = table.groups == (data.privileged if data.privileged in shown else shown[1])
    return Record(measurements=[_correlation(name, column, group, weights) for name, column in columns.items()])


def _correlation(name: str, column: pd.Series, group: pd.Series, weights: pd.Series | None) -> Measurement:
    if column.nunique() < 2:
        return Measurement("pearson", np.nan, "the column is constant", feature=name)
    (first, both), (_, second) = np.cov(column, group, aweights=weights)
    return Measurement("pearson", float(both / np.sqrt(first * second)), feature=name)


def _rare_columns(data: Dataset) -> set[str]:
    """Return the one-hot columns of categories that too few people hold to be named in a report."""
    people = pd.Series(data.person_codes)
    rare = set()
    for name, column in data.X.select_dtypes("category").items():
        holders = people.groupby(column.array).nunique()
        rare |= {f"{name}={category}" for category in holders.index[holders < FEWEST_PEOPLE]}
    return rare
