"""The Federal Reserve's tables of credit scores and defaults by race. They are aggregates, not rows."""

import pandas as pd

from evenhand.datasets.catalog.card import Card
from evenhand.datasets.catalog.recipe import read_shipped

CARD = Card(
    title="FICO",
    domain="finance",
    source="US Federal Reserve (2007), Report to the Congress on Credit Scoring, as tabulated for Hardt, Price and "
    "Srebro (2016).",
    license="None stated.",
    label="Whether a person repays.",
    favorable="Repaying.",
    protected="Race, in four groups.",
    dropped="Nothing. The tables hold each group's share of people and of defaults at each of 198 scores.",
    criticisms="Rules are chosen and judged on the same aggregates, so there are no held-out people.",
    warning="Scores are on these tables' scale of 0 to 100, not the commercial scale of 300 to 850.",
)


def people_and_repayment() -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the number of people and the share who repay, with a row per score and a column per group."""
    cumulative, default, totals = (
        read_shipped(f"fico-{name}").set_index(index).rename(columns={"Non- Hispanic white": "White"})
        for name, index in [("cdf", "Score"), ("default", "Score"), ("totals", "Kind")]
    )
    return cumulative.diff().fillna(cumulative) / 100 * totals.iloc[0], 1 - default / 100
