"""The three datasets as Bhargava's thesis (2022) encodes them.

The thesis does not publish its preprocessing. These recipes were reconstructed so that its real-data tables come out.
"""

from dataclasses import replace

import pandas as pd

from evenhand.datasets.catalog.classic.adult import ADULT
from evenhand.datasets.catalog.classic.compas import COMPAS, COUNTS
from evenhand.datasets.catalog.classic.german import GERMAN
from evenhand.datasets.catalog.recipe import Recipe, read_shipped

# The thesis's name for each of German's attributes, and the column or the (column, code) behind it.
_GERMAN_CODED = {
    "Balance Checking account": "checking-account",
    "Loan Months": "months",
    "Credit History": "credit-history",
    "Credit Amount": "amount",
    "Savings Balance": "savings",
    "Months Employed": "employed-since",
    "Person Status": "personal-status",
    "Person Residence": "residence-since",
    "Property": "property",
    "Age": "age",
    "Other Installment Plans": "other-installments",
    "Number of Existing credits at this Bank": "existing-credits",
    "Number of people being liable to provide maintenance for": "dependents",
    "Telephone": "telephone",
    "Foreign Worker": "foreign-worker",
}
_GERMAN_BITS = {
    "Purpose Car New": ("purpose", "A40"),
    "Purpose Car Used": ("purpose", "A41"),
    "Other debtors / guarantors – None": ("other-debtors", "A101"),
    "Other debtors / guarantors – co-applicant": ("other-debtors", "A102"),
    "House rent vs Free": ("housing", "A151"),
    "House owns vs Free": ("housing", "A152"),
    "Job unemployed vs Management": ("job", "A171"),
    "Job unskilled vs Management": ("job", "A172"),
    "Job skilled vs Management": ("job", "A173"),
}


def _adult() -> pd.DataFrame:
    people = ADULT.table()
    amounts = people[["age", "capital-gain", "capital-loss", "hours-per-week"]]
    bits = (amounts > amounts.mean()).assign(
        **{"race": people["race"] == "White", "native-country": people["native-country"] == "United-States"}
    )
    return people.assign(**bits.astype(int), **_as_categories(people[["education-num"]]))


def _adult_codes() -> pd.DataFrame:
    people = read_shipped("adult").query("file == 'adult.data'")
    return pd.DataFrame(
        {
            "Age": people["age"],
            "Work Class": _alphabetical(people["workclass"]),
            "Education-num": people["education-num"],
            "Marital status": _alphabetical(people["marital-status"]),
            "Occupation": _alphabetical(people["occupation"]),
            "Relationship": pd.factorize(people["relationship"])[0],
            "Race": pd.factorize(people["race"])[0],
            "Sex": _alphabetical(people["sex"]),
            "Capital-gain": people["capital-gain"],
            "Capital-loss": people["capital-loss"],
            "Hours per week": people["hours-per-week"],
            "Native Country": _alphabetical(people["native-country"]),
            "Decision": _alphabetical(people["income"]),
        }
    )


def _german() -> pd.DataFrame:
    codes = _german_codes().drop(columns="Person Sex")
    return codes.assign(**_as_categories(codes[list(_GERMAN_CODED)]), **GERMAN.table()[["sex", "credit"]])


def _german_codes() -> pd.DataFrame:
    loans = read_shipped("german")
    last_digits = {name: column.str[-1].astype(int) for name, column in loans.select_dtypes("str").items()}
    coded = loans.assign(**last_digits).assign(
        months=_quintiles(loans["months"]),
        age=_quintiles(loans["age"]),
        amount=_quintiles((loans["amount"] / 100).round()),
        **{"personal-status": loans["personal-status"] == "A93"},
    )
    columns = {name: coded[column] for name, column in _GERMAN_CODED.items()}
    columns |= {name: loans[column] == code for name, (column, code) in _GERMAN_BITS.items()}
    return pd.DataFrame(columns | {"Person Sex": loans["personal-status"] != "A92"}).astype(int)


def _compas() -> pd.DataFrame:
    features = _as_categories(_compas_codes().drop(columns="Race"))
    return features.assign(**read_shipped("compas")[["race", "two_year_recid"]])


def _compas_codes() -> pd.DataFrame:
    people = read_shipped("compas")
    names = ["Juvenile Felony Count", "Juvenile Misdemeanor Count", "Juvenile Other Count", "Priors Count"]
    counts = (people[COUNTS] > 0).astype(int) + (people[COUNTS] > 2)  # 0, 1 to 2, 3 or more
    return pd.DataFrame(
        {
            "Sex": _alphabetical(people["sex"]),
            "Age": _quintiles(people["age"]),
            "Race": _alphabetical(people["race"]),
            **counts.set_axis(names, axis="columns"),
            "Charge Degree Type Count": _alphabetical(people["c_charge_degree"]),
            "is_recid flag": people["is_recid"],
            "is_violent_recid flag": people["is_violent_recid"],
            "Score Text Type Category": _alphabetical(people["score_text"]),
            "Violent Score Text Type Category": _alphabetical(people["v_score_text"]),
        }
    )


def _alphabetical(column: pd.Series) -> pd.Series:
    return column.astype("category").cat.codes


def _quintiles(column: pd.Series) -> pd.Series:
    return pd.qcut(column, 5, labels=False)


def _as_categories(codes: pd.DataFrame) -> pd.DataFrame:
    """Return codes as categories, so that each value gets a column of its own."""
    return "level " + codes.astype("str")


ADULT_THESIS = replace(
    ADULT,
    table=_adult,
    published_coding=(_adult_codes, "Sex"),
    privileged={"sex": "Male"},
    card=replace(
        ADULT.card,
        title="Adult (thesis)",
        protected="Sex (Male is privileged).",
        dropped=f"{ADULT.card.dropped} Numbers become above their mean or not, race White or not, and the country "
        "the United States or not. This is a close guess at the thesis's encoding, not an exact one.",
    ),
)
GERMAN_THESIS = replace(
    GERMAN,
    table=_german,
    published_coding=(_german_codes, "Person Sex"),
    privileged={"sex": "male"},
    card=replace(
        GERMAN.card,
        title="German Credit (thesis)",
        protected="Sex (male is privileged).",
        dropped="The installment rate. Numbers become quintiles. Person Status stays and gives sex away.",
    ),
)
COMPAS_THESIS = Recipe(
    table=_compas,
    published_coding=(_compas_codes, "Race"),
    label="two_year_recid",
    favorable=1,
    privileged={"race=African-American": "African-American"},
    rows=7214,
    card=replace(
        COMPAS.card,
        title="COMPAS (thesis)",
        favorable="As in the thesis, 1 is the bad outcome here: a new offense.",
        protected="race=African-American. As in the thesis, the disadvantaged group comes first in differences.",
        dropped="Names, dates and case numbers. All 7,214 rows stay. Age becomes quintiles, and counts three bins.",
        warning="The accuracy of 97% on this encoding is a label leak: the feature is_recid equals the label in 6,994 "
        "of 7,214 rows. The encoding exists only to reproduce the thesis. Here the outcome 1 is a new offense.",
    ),
)
