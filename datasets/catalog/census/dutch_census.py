"""The Dutch census of 2001: does a person have a high-level occupation?"""

import pandas as pd

from evenhand.datasets.catalog.card import Card
from evenhand.datasets.catalog.downloads.files import LE_QUY, RemoteFile
from evenhand.datasets.catalog.recipe import Recipe, name_codes

_FILE = RemoteFile.at(
    f"{LE_QUY}/Dutch_census/dutch_census_2001.arff",
    sha256="0e7e3f32668919c239db820f625815e1ea834c71402cdea595e03ef08c8616ef",
    size=2_199_278,
)
_COLUMNS = [
    *("sex", "age-band", "household-position", "household-size", "previous-residence", "citizenship"),
    *("country-of-birth", "education-level", "economic-status", "industry", "marital-status", "occupation"),
]
_ORDERED = ["age-band", "education-level"]
_MEANINGS = {"sex": {"1": "Male", "2": "Female"}, "occupation": {"2_1": "high-level", "5_4_9": "low-level"}}


def _table() -> pd.DataFrame:
    people = pd.read_csv(_FILE.path, names=_COLUMNS, comment="@", dtype="str")
    return name_codes(people, _MEANINGS).astype(dict.fromkeys(_ORDERED, "int64"))


DUTCH_CENSUS = Recipe(
    card=Card(
        title="Dutch Census",
        domain="work",
        source="Statistics Netherlands, census of 2001, through IPUMS. The copy is by Le Quy and others (2022).",
        license="Copyrighted, as the copy reports: do not redistribute.",
        label="The level of a person's occupation, high or low.",
        favorable="A high-level occupation.",
        protected="Sex (Male is privileged).",
        dropped="Nothing from the copy, which holds only working people in occupations of those two levels.",
        criticisms="Occupations of middle level were removed, which makes the task easier than the real one. All "
        "features are coarse codes, so many rows are alike. The copy does not say what the codes mean.",
    ),
    table=_table,
    label="occupation",
    favorable="high-level",
    privileged={"sex": "Male"},
    files=(_FILE,),
    rows=60_420,
)
