"""The Open University Learning Analytics Dataset (OULAD): does a student pass a course?"""

import pandas as pd

from evenhand.datasets.catalog.card import Card
from evenhand.datasets.catalog.downloads.files import LE_QUY, RemoteFile
from evenhand.datasets.catalog.recipe import Recipe, name_codes

_FILE = RemoteFile.at(
    f"{LE_QUY}/experiments/data/oulad_clean.csv",
    sha256="79da53cda30ae6fbe069c6bfd8d6d36f3235ca13e06954ba4fc78f1124d6eeac",
    size=1_709_070,
)
_NAMES = {
    "code_module": "course",
    "code_presentation": "term",
    "id_student": "student",
    "gender": "sex",
    "highest_education": "education",
    "imd_band": "deprivation-band",
    "age_band": "age-band",
    "num_of_prev_attempts": "earlier-attempts",
    "studied_credits": "credits",
    "final_result": "result",
}
_MEANINGS = {
    "term": {"2013B": "2013-02", "2013J": "2013-10", "2014B": "2014-02", "2014J": "2014-10"},  # When it began.
    "sex": {"F": "Female", "M": "Male"},
    "disability": {"N": "no disability", "Y": "disability"},
}


def _table() -> pd.DataFrame:
    return name_codes(pd.read_csv(_FILE.path).rename(columns=_NAMES), _MEANINGS)


OULAD = Recipe(
    card=Card(
        title="OULAD",
        domain="education",
        source="Kuzilek, Hlosta and Zdrahal (2017), Open University Learning Analytics Dataset; cleaned by Le Quy and "
        "others (2022).",
        license="CC BY 4.0",
        label="A student's result in a course, pass or fail.",
        favorable="Passing.",
        protected="Disability (no disability is privileged). Also sex (Male).",
        dropped="Nothing from the copy, which lacks the students who withdrew.",
        criticisms="Withdrawing is an unfavorable outcome too, and those rows are gone. The features say little: "
        "passing everyone is almost as accurate as any classifier. The rows are about 20,316 students.",
    ),
    table=_table,
    label="result",
    favorable="Pass",
    privileged={"disability": "no disability", "sex": "Male"},
    person="student",
    extras=("term",),
    files=(_FILE,),
    rows=21_562,
)
