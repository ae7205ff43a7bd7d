"""Student dropout: does a student who enrolls stay?"""

import pandas as pd

from evenhand.datasets.catalog.card import Card
from evenhand.datasets.catalog.downloads.files import GITHUB, RemoteFile
from evenhand.datasets.catalog.recipe import Recipe, name_codes

_FILE = RemoteFile(
    name="student_dropout.zip",
    url=f"{GITHUB}/jusdiego/Data-Science/303fa39e3c2e63ebb14bc0d92e5abba3ef2fc1fe/"
    "predict%2Bstudents%2Bdropout%2Band%2Bacademic%2Bsuccess.zip",
    sha256="4542ba2fb8dfb42fbfddd879bf8da75eb2040f200b92ae7adf822e6224e64a16",
    size=533_346,
)
_NAMES = {"gender": "sex", "age-at-enrollment": "age", "nacionality": "nationality", "target": "dropped-out"}
_CODED = [
    *("application-mode", "course", "previous-qualification", "nationality"),
    *("mothers-qualification", "fathers-qualification", "mothers-occupation", "fathers-occupation"),
]
_MEANINGS: dict[str, dict[str | int, str]] = {
    "marital-status": {1: "single", 2: "married", 3: "widowed", 4: "divorced", 5: "partnered", 6: "separated"},
    "daytime-evening-attendance": {0: "evening", 1: "daytime"},
    "sex": {0: "Female", 1: "Male"},
    "dropped-out": {"Dropout": "yes", "Enrolled": "no", "Graduate": "no"},
}


def _table() -> pd.DataFrame:
    students = pd.read_csv(_FILE.path, sep=";")
    students = students.loc[:, ~students.columns.str.startswith("Curricular units")]
    words = students.columns.str.lower().str.replace("'", "").str.findall("[a-z]+")
    students = students.set_axis(words.str.join("-"), axis="columns").rename(columns=_NAMES)
    return name_codes(students, _MEANINGS).astype(dict.fromkeys(_CODED, "str"))


STUDENT_DROPOUT = Recipe(
    card=Card(
        title="Student Dropout",
        domain="education",
        source="Realinho and others, Predict Students' Dropout and Academic Success, UCI Machine Learning Repository "
        "(697).",
        license="CC BY 4.0, as reported second-hand.",
        label="Whether a student has dropped out by the end of the course's normal duration.",
        favorable="Not dropping out: having graduated, or still being enrolled.",
        protected="Sex (Female is privileged).",
        dropped="The twelve columns on curricular units, which come after enrollment.",
        criticisms="It is from one institution in Portugal. Students who are still enrolled may drop out later. Debts "
        "and unpaid fees may follow from dropping out rather than come before it.",
    ),
    table=_table,
    label="dropped-out",
    favorable="no",
    privileged={"sex": "Female"},
    files=(_FILE,),
    rows=4424,
)
