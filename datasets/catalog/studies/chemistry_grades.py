"""Chemistry grades: does a student in England get 8 points or more in the A-level exam?"""

import pandas as pd

from evenhand.datasets.catalog.card import Card
from evenhand.datasets.catalog.downloads.files import RDATASETS, RemoteFile
from evenhand.datasets.catalog.recipe import Recipe

_FILE = RemoteFile.at(
    f"{RDATASETS}/mlmRev/Chem97.csv",
    sha256="3a8379992f43dab30bbb1631f63a7fc406f7356d4cb2f35c73c850704b484dcc",
    size=1_566_999,
)


def with_points() -> pd.DataFrame:
    """Return the students, with the points as a number."""
    students = pd.read_csv(_FILE.path)
    return students[["gcsescore", "age"]].assign(
        sex=students["gender"].map({"F": "Female", "M": "Male"}),
        points=students["score"],
    )


def _table() -> pd.DataFrame:
    students = with_points()
    return students.assign(points=(students["points"] >= 8).map({True: "8 or more", False: "under 8"}))


CHEMISTRY_GRADES = Recipe(
    card=Card(
        title="Chemistry Grades",
        domain="education",
        source="A-level chemistry results in England in 1997, from the R package mlmRev. The copy is by Rdatasets.",
        license="Believed free to pass on, but not established.",
        label="Whether a student gets 8 or more of 10 points.",
        favorable="8 points or more.",
        protected="Sex (Female is privileged).",
        dropped="The numbers of the student, the school and its authority, and a centered copy of the earlier grades.",
        criticisms="It has two features: the mean of earlier grades, and age in months from a center. The labels have "
        "almost no gap, and a model that does not see sex makes one.",
    ),
    table=_table,
    label="points",
    favorable="8 or more",
    privileged={"sex": "Female"},
    files=(_FILE,),
    rows=31_022,
)
