"""NIST's ACS Data Excerpts: does a person earn more than $50,000? With two years and survey weights."""

import numpy as np
import pandas as pd

from evenhand.datasets.catalog.card import Card
from evenhand.datasets.catalog.census.acs_codes import codes_in_order, four_races, name_acs_columns
from evenhand.datasets.catalog.downloads.files import GITHUB, RemoteFile
from evenhand.datasets.catalog.recipe import Recipe, name_codes

_FOLDER = f"{GITHUB}/usnistgov/SDNist/76b74a1ed2725f35980b786b8f00764117cd9bdb/BenchmarkData/ACSDataExcerpts"


def _file(path: str, sha256: str, size: int) -> RemoteFile:
    return RemoteFile.at(f"{_FOLDER}/{path}", sha256=sha256, size=size)


_FILES = {
    2018: (
        _file(
            "national/national2018.csv", "d3f9b74f95d4bd55add179957812c3cd46756be1fd58f565a9ef53522cb4ce3a", 1_954_721
        ),
        _file("massachusetts/ma2018.csv", "067b99e8180a6b8149d03fa31b5a29aa6d9ff66a9173e6425915d46a4bb77cad", 527_292),
        _file("texas/tx2018.csv", "f6a6d7ba4f845b168a6e1d8ee869c11ea156abe4221f2abb1d2bddb50fe7d0fa", 626_841),
    ),
    2019: (
        _file(
            "national/national2019.csv", "9e039c8e47c9e998d60f66fd50ec620fc2d0703decdc21f3069c9844fbef979b", 1_963_467
        ),
        _file("massachusetts/ma2019.csv", "5489f7d45bccad8ae591dfe9011638def521b3f8641edf169bb45fea2c62fb44", 555_203),
        _file("texas/tx2019.csv", "0dab7a8b745232c622d7d3bc0b7fdeaf7f8ecdb3a5653a73fd2867f5f116ed96", 662_942),
    ),
}
# NIST's own columns. The others are the Census Bureau's.
_NAMES = {
    "DENSITY": "population-density",
    "DVET": "veteran-disability",
    "EDU": "schooling",
    "HISP": "hispanic-origin",
    "HOUSING_TYPE": "housing",
    "INDP_CAT": "sector",
    "MSP": "marital-status",
    "NOC": "children",
    "NPF": "family-size",
    "OWN_RENT": "tenure",
    "PWGTP": "weight",
}
_MEANINGS = {
    "DVET": codes_in_order("0%; 10 or 20%; 30 or 40%; 50 or 60%; 70% or more; not reported"),
    "HISP": codes_in_order("none; Mexican; Puerto Rican; Cuban; other", start=0),
    "HOUSING_TYPE": codes_in_order("home; institution; other group quarters"),
    "INDP_CAT": codes_in_order(
        "agriculture; mining; utilities; construction; manufacturing; wholesale; retail; transportation; information; "
        "finance; professional services; education; health care; social assistance; entertainment and food; "
        "other services; government; military; unemployed",
        start=0,
    ),
    "MSP": codes_in_order("married; married, living apart; widowed; divorced; separated; never married"),
    "OWN_RENT": codes_in_order("group quarters; owns; rents", start=0),
}


def with_incomes() -> pd.DataFrame:
    """Return the people, with the income as a number."""
    parts = [pd.read_csv(file.path, na_values="N").assign(year=year) for year in _FILES for file in _FILES[year]]
    people = pd.concat(parts, ignore_index=True).drop(columns=["PINCP_DECILE", "POVPIP", "WGTP"])
    people = people[(people["AGEP"] > 16) & (people["PINCP"] > 100)]
    return name_acs_columns(name_codes(people, _MEANINGS).rename(columns=_NAMES))


def _table() -> pd.DataFrame:
    people = with_incomes()
    return people.assign(income=np.where(people["income"] > 50_000, ">50K", "<=50K"))


ACS_EXCERPTS = Recipe(
    card=Card(
        title="ACS Excerpts",
        domain="work",
        source="NIST, ACS Data Excerpts (SDNist), from the US Census Bureau's American Community Survey of 2018 and "
        "2019: the national, Massachusetts and Texas files.",
        license="NIST's notice: free to copy with credit.",
        label="Yearly income, above $50,000 or not.",
        favorable="Income >50K.",
        protected="race=White (White is privileged). Also race in four groups, and sex (Male).",
        dropped="People under 17, and those with an income of $100 or less; the income's decile and its ratio to the "
        "poverty line, which give the label away; the household's weight.",
        criticisms="The 31 areas were chosen to be hard, not representative, so even weighted results describe only "
        "them. The threshold is not adjusted for inflation between the years.",
    ),
    table=_table,
    label="income",
    favorable=">50K",
    privileged={"race=White": "White", "sex": "Male"},
    groupings={"race": four_races},
    weight="weight",
    extras=("year",),
    files=(*_FILES[2018], *_FILES[2019]),
    rows=63_419,
)
