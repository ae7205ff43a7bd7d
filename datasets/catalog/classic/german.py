"""German Credit: did a borrower repay?"""

import pandas as pd

from evenhand.datasets.catalog.card import Card
from evenhand.datasets.catalog.recipe import Recipe, name_codes, read_shipped

# The meanings that UCI gives each column's codes.
_MEANINGS: dict[str, dict[str | int, str]] = {
    "checking-account": {"A11": "below 0 DM", "A12": "0 to 199 DM", "A13": "200 DM or more", "A14": "no account"},
    "credit-history": {
        "A30": "no credits or all repaid",
        "A31": "all repaid at this bank",
        "A32": "repaid so far",
        "A33": "past delay",
        "A34": "critical or credits elsewhere",
    },
    "purpose": {
        "A40": "new car",
        "A41": "used car",
        "A42": "furniture",
        "A43": "radio or television",
        "A44": "appliances",
        "A45": "repairs",
        "A46": "education",
        "A48": "retraining",
        "A49": "business",
        "A410": "other",
    },
    "savings": {
        "A61": "below 100 DM",
        "A62": "100 to 499 DM",
        "A63": "500 to 999 DM",
        "A64": "1000 DM or more",
        "A65": "unknown or no account",
    },
    "employed-since": {
        "A71": "unemployed",
        "A72": "under 1 year",
        "A73": "1 to 3 years",
        "A74": "4 to 6 years",
        "A75": "7 years or more",
    },
    "personal-status": {"A91": "male", "A92": "female", "A93": "male", "A94": "male"},
    "other-debtors": {"A101": "none", "A102": "co-applicant", "A103": "guarantor"},
    "property": {"A121": "real estate", "A122": "savings or insurance", "A123": "car or other", "A124": "none known"},
    "other-installments": {"A141": "bank", "A142": "stores", "A143": "none"},
    "housing": {"A151": "rent", "A152": "own", "A153": "free"},
    "job": {"A171": "unemployed or non-resident", "A172": "unskilled", "A173": "skilled", "A174": "management"},
    "telephone": {"A191": "no", "A192": "yes"},
    "foreign-worker": {"A201": "yes", "A202": "no"},
    "credit": {1: "good", 2: "bad"},
}


def _table() -> pd.DataFrame:
    return name_codes(read_shipped("german"), _MEANINGS).rename(columns={"personal-status": "sex"})


GERMAN = Recipe(
    card=Card(
        title="German Credit",
        domain="finance",
        source="Hofmann (1994), Statlog (German Credit Data), UCI Machine Learning Repository.",
        license="CC BY 4.0",
        label="The bank's record of the loan, good or bad.",
        favorable="Good credit.",
        protected="Sex (male is privileged; female is code A92 of attribute 9). Also age>25.",
        dropped="Attribute 9, personal status, which spells out sex. Sex is never a feature.",
        criticisms="Grömping (2019) showed that UCI's code table, which the category names follow, is wrong, and "
        "that sex cannot really be recovered from attribute 9. With 1,000 rows, most differences are noise.",
    ),
    table=_table,
    label="credit",
    favorable="good",
    privileged={"sex": "male", "age>25": "age>25"},
    never_features=("sex",),
    rows=1000,
)
