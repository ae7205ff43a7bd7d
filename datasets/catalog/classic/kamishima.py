"""Adult as Kamishima, Akaho, Asoh and Sakuma (2012) encode it."""

from dataclasses import replace

import numpy as np
import pandas as pd

from evenhand.datasets.catalog.classic.adult import ADULT
from evenhand.datasets.catalog.recipe import read_shipped

POOLED_UP_TO = 50


def _table() -> pd.DataFrame:
    people = read_shipped("adult").query("file == 'adult.test'").drop(columns="file")
    gains = ["capital-gain", "capital-loss"]
    features = people.drop(columns=["sex", "income", *gains])
    for name, column in features.select_dtypes("number").items():
        features[name] = np.searchsorted(column.quantile([0.25, 0.5, 0.75]).unique(), column).astype(str)
    for name, column in features.items():
        is_rare = column.map(column.value_counts()) <= POOLED_UP_TO
        features[name] = column.mask(is_rare, "rare").mask(column == "?")
    bits = pd.get_dummies(features, prefix_sep="=").join(people[gains] > 0).astype(int)
    return bits.join(people[["sex", "income"]])


ADULT_KAMISHIMA = replace(
    ADULT,
    table=_table,
    privileged={"sex": "Male"},
    rows=16_281,
    card=replace(
        ADULT.card,
        title="Adult (Kamishima)",
        protected="Sex (Male is privileged).",
        dropped="All of adult.data: only the 16,281 rows of adult.test are used. Numbers are cut at their quartiles, "
        "capital gain and loss at 0. Categories of 50 rows or fewer are pooled. An unknown value sets no column.",
    ),
)
