"""Adult: does a person in the 1994 US census earn more than $50,000?"""

import pandas as pd

from evenhand.datasets.catalog.card import Card
from evenhand.datasets.catalog.recipe import Recipe, read_shipped


def _table() -> pd.DataFrame:
    people = read_shipped("adult").drop(columns=["file", "fnlwgt", "education"])
    return people[~people.isin(["?"]).any(axis="columns")]


ADULT = Recipe(
    card=Card(
        title="Adult",
        domain="work",
        source="Becker and Kohavi (1996), UCI Machine Learning Repository; drawn from the 1994 US census database.",
        license="CC BY 4.0",
        label="Yearly income, above $50,000 or not.",
        favorable="Income >50K.",
        protected="Sex (Male is privileged). Also race=White.",
        dropped="3,620 rows with an unknown value; fnlwgt, a survey weight; education, which repeats education-num.",
        criticisms="The data is from 1994, and gaps between groups depend on the $50,000 threshold (Ding, Hardt, "
        "Miller and Schmidt 2021). The relationship column (Husband, Wife) gives sex away for married people.",
    ),
    table=_table,
    label="income",
    favorable=">50K",
    privileged={"sex": "Male", "race=White": "White"},
    rows=45_222,
)
