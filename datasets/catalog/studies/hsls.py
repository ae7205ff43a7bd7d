"""HSLS:09: does a ninth grader score above the average in mathematics?"""

import pandas as pd

from evenhand.datasets.catalog.card import Card
from evenhand.datasets.catalog.downloads.files import GITHUB, RemoteFile
from evenhand.datasets.catalog.recipe import Recipe, name_codes

_FOLDER = f"{GITHUB}/cgpan/HSLSdropout/296e3e1ccba109f7ea778d5f72d5ca8197a2e96b/01_data/02_processed_data"
_FILES = (
    RemoteFile.at(
        f"{_FOLDER}/25_train_0101_imputed_pmm_nr_dropped.csv",
        sha256="6b06d710583d104a729fcaa0a78570f3cade2ad810faa21ea0e482c1b9b0e308",
        size=2_867_518,
    ),
    RemoteFile.at(
        f"{_FOLDER}/25_test_0101_imputed_pmm_nr_dropped.csv",
        sha256="968cb97077d3ca6f49ad7269d2d8870cc8c1f405f37200e46390e195b240e4b2",
        size=715_788,
    ),
)
_MOST_IMPUTED = 0.55  # With a larger share of a student's answers imputed, the score itself seems to be.
_LATER = ["X4EVERDROP", "X2SCHOOLCLI", "X2PROBLEM"]
_NAMES = {"X1SEX": "sex", "X1RACE": "race", "X1TXMTSCOR": "math"}


def with_scores() -> pd.DataFrame:
    """Return the students, with the score as a number."""
    students = pd.concat([pd.read_csv(file.path) for file in _FILES], ignore_index=True)
    students = students[students["na_prop"] < _MOST_IMPUTED]
    students = students.drop(columns=["STU_ID", "na_prop", *_LATER]).rename(columns=_NAMES)
    return name_codes(students, {"sex": {0: "Female", 1: "Male"}})


def _table() -> pd.DataFrame:
    students = with_scores()
    return students.assign(math=(students["math"] > 50).map({True: "over 50", False: "50 or less"}))


def _race_groups(race: pd.Series) -> pd.Series:
    return race.isin(["White, non-Hispanic", "Asian, non-Hispanic"]).map({True: "White or Asian", False: "other"})


HSLS = Recipe(
    card=Card(
        title="HSLS",
        domain="education",
        source="US National Center for Education Statistics, High School Longitudinal Study of 2009, public-use file. "
        "The imputed copy is from the repository cgpan/HSLSdropout.",
        license="Public-use data. The copy is under the MIT license.",
        label="Whether a student's standardized mathematics score is over 50.",
        favorable="A score over 50.",
        protected="Race (White or Asian, and not Hispanic, is privileged). Also sex (Male).",
        dropped="Students' numbers, three columns from later years, and 1,427 students of whose answers 55% or more "
        "were imputed.",
        criticisms="The copy filled every gap by imputation, and does not say which values those are. The study's own "
        "codebook was not consulted, so most columns keep their codes as names.",
    ),
    table=_table,
    label="math",
    favorable="over 50",
    privileged={"race": "White or Asian", "sex": "Male"},
    groupings={"race": _race_groups},
    files=_FILES,
    rows=15_905,
)
