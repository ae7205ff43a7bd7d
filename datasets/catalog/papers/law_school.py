"""Law school: does a student pass the bar exam?"""

import pandas as pd

from evenhand.datasets.catalog.card import Card
from evenhand.datasets.catalog.downloads.files import LE_QUY, RemoteFile
from evenhand.datasets.catalog.recipe import Recipe, name_codes

_FILE = RemoteFile.at(
    f"{LE_QUY}/Law_school/law_dataset.arff",
    sha256="930c60e0479b742f64cbb64453da0048f7c3a390add3dd79cfacd94889d296bf",
    size=993_386,
)
_COLUMNS = [
    *("first-year-decile", "third-year-decile", "lsat", "undergraduate-gpa", "first-year-gpa", "final-gpa"),
    *("full-time", "family-income", "sex", "race", "school-tier", "bar-exam"),
]
_MEANINGS = {
    "full-time": {1: "yes", 2: "no"},
    "sex": {0: "Female", 1: "Male"},
    "race": {0: "not White", 1: "White"},
    "bar-exam": {0: "failed", 1: "passed"},
}


def _table() -> pd.DataFrame:
    # The ARFF header allows only tiers 0 and 1, though they run to 6. So it is skipped, and the rest read as CSV.
    return name_codes(pd.read_csv(_FILE.path, names=_COLUMNS, comment="@"), _MEANINGS)


LAW_SCHOOL = Recipe(
    card=Card(
        title="Law School",
        domain="education",
        source="Wightman (1998), LSAC National Longitudinal Bar Passage Study. The copy is by Le Quy and others "
        "(2022).",
        license="None stated.",
        label="Whether a student passes the bar exam.",
        favorable="Passing.",
        protected="Race (White is privileged). Also sex (Male).",
        dropped="Nothing from the copy.",
        criticisms="Copies of this study disagree: in others 94.8% pass, with a gap of 0.11, against 90.2% and 0.30 "
        "here. Only admitted students appear, and their grades in law school are features, so it is no model of "
        "admission. Passing everyone is almost as accurate as any classifier.",
    ),
    table=_table,
    label="bar-exam",
    favorable="passed",
    privileged={"race": "White", "sex": "Male"},
    files=(_FILE,),
    rows=18_692,
)
