"""Catholic schools: does a twelfth grader score over 50 in mathematics?"""

import pandas as pd

from evenhand.datasets.catalog.card import Card
from evenhand.datasets.catalog.downloads.files import RDATASETS, RemoteFile
from evenhand.datasets.catalog.recipe import Recipe

_FILE = RemoteFile.at(
    f"{RDATASETS}/wooldridge/catholic.csv",
    sha256="26f7523fe8fed6dd92d51a949703d8b2e606f99588806af08a44b7038d90127f",
    size=395_638,
)
_FEATURES = ["motheduc", "fatheduc", "lfaminc", "read12", "cathhs", "parcath"]


def with_scores() -> pd.DataFrame:
    """Return the students, with the score as a number."""
    students = pd.read_csv(_FILE.path)
    return students[_FEATURES].assign(
        sex=students["female"].map({0: "Male", 1: "Female"}),
        race=(students["black"] | students["hispan"]).map({0: "neither Black nor Hispanic", 1: "Black or Hispanic"}),
        math=students["math12"],
    )


def _table() -> pd.DataFrame:
    students = with_scores()
    return students.assign(math=(students["math"] > 50).map({True: "over 50", False: "50 or less"}))


CATHOLIC_SCHOOLS = Recipe(
    card=Card(
        title="Catholic Schools",
        domain="education",
        source="Students of Catholic and other US high schools, from the R package wooldridge. The copy is by "
        "Rdatasets.",
        license="Believed free to pass on, but not established.",
        label="Whether a student's standardized mathematics score in twelfth grade is over 50.",
        favorable="A score over 50.",
        protected="Race (neither Black nor Hispanic is privileged). Also sex (Male).",
        dropped="Students' numbers, whether they are Asian, and whether they went on to graduate.",
        criticisms="The strongest feature is the reading score of the same year, so this is no forecast.",
    ),
    table=_table,
    label="math",
    favorable="over 50",
    privileged={"race": "neither Black nor Hispanic", "sex": "Male"},
    files=(_FILE,),
    rows=7430,
)
