"""Three tasks of folktables on the American Community Survey, from the FairGround corpus's copies.

Does a working adult earn more than $50,000? Does a person with a low income have public health insurance? Does a
person get to work in 20 minutes or less?
"""

import numpy as np
import pandas as pd

from evenhand.datasets.catalog.card import Card
from evenhand.datasets.catalog.census.acs_codes import LICENSE, four_races, name_acs_columns
from evenhand.datasets.catalog.downloads.files import FAIRGROUND, RemoteFile
from evenhand.datasets.catalog.recipe import Recipe

_SOURCE = (
    "US Census Bureau, American Community Survey 2018, California and Michigan. The task is by Ding, Hardt, Miller "
    "and Schmidt (2021), and the copy by the FairGround corpus."
)
_STATES = {6: "California", 26: "Michigan"}
_INCOME_FILE = RemoteFile.at(
    f"{FAIRGROUND}/folktables_acsincome_small.parquet",
    sha256="dc68ed3a539ea63857edc4e3aed9f17c87205dba23a01808d0bdc9813d16b731",
    size=2_911_835,
)
_CALIFORNIA_ROWS = 195_665  # The file has no state column, but California comes first.
_COVERAGE_FILE = RemoteFile.at(
    f"{FAIRGROUND}/folktables_acspubliccoverage_small.parquet",
    sha256="17c583e86a115a9d23545d0620651ece61d1766d32b83185e778dfb00143344c",
    size=2_020_531,
)
_TRAVEL_FILE = RemoteFile.at(
    f"{FAIRGROUND}/folktables_acstraveltime_small.parquet",
    sha256="91bed30160db0348a75e2b09256458e55f3d4a21591907bdb75d20de6e356e2c",
    size=3_409_861,
)


def _restore_codes(people: pd.DataFrame, from_one: str) -> pd.DataFrame:
    """Undo the FairGround copies' shift of codes to 0. ``from_one`` names the columns whose codes start at 1."""
    starts = dict.fromkeys(from_one.split(), 1) | {"OCCP": 10, "ST": 6}
    return people.assign(**{column: people[column] + start for column, start in starts.items() if column in people})


def _income_table() -> pd.DataFrame:
    people = name_acs_columns(_restore_codes(pd.read_parquet(_INCOME_FILE.path), "RAC1P POBP SEX COW MAR"))
    return people.assign(
        income=people["income"].map({0: "<=50K", 1: ">50K"}),
        state=np.where(np.arange(len(people)) < _CALIFORNIA_ROWS, "California", "Michigan"),
    )


ACS_INCOME = Recipe(
    card=Card(
        title="ACS Income",
        domain="work",
        source=_SOURCE,
        license=LICENSE,
        label="Yearly income, above $50,000 or not.",
        favorable="Income >50K.",
        protected="Sex (Male is privileged). Also race=White, and race in four groups.",
        dropped="People under 17, and those who did not work or had an income of $100 or less.",
        criticisms="Gaps depend on the $50,000 threshold. The copy has no survey weights and no state column: the "
        "state is taken from the order of the rows, and may be wrong for four of them.",
    ),
    table=_income_table,
    label="income",
    favorable=">50K",
    privileged={"sex": "Male", "race=White": "White"},
    groupings={"race": four_races},
    extras=("state",),
    files=(_INCOME_FILE,),
    rows=245_673,
)


def _coverage_table() -> pd.DataFrame:
    people = _restore_codes(
        pd.read_parquet(_COVERAGE_FILE.path), "RAC1P DEAR SEX DEYE DIS ANC MIG NATIVITY DREM MAR CIT"
    )
    people["state"] = people.pop("ST").map(_STATES)
    people["covered"] = people.pop("PUBCOV").map({0: "no", 1: "yes"})
    return name_acs_columns(people)


ACS_PUBLIC_COVERAGE = Recipe(
    card=Card(
        title="ACS Public Coverage",
        domain="health",
        source=_SOURCE,
        license=LICENSE,
        label="Whether a person has public health insurance.",
        favorable="Being covered.",
        protected="Disability (people who have one come first, as they are covered more often). Also race=White, "
        "race in four groups, and sex (Male).",
        dropped="People of 65 or more, and those with an income above $30,000.",
        criticisms="Disability is a legal ground for coverage, so parity is not plainly the aim. Hearing, vision and "
        "cognitive difficulty give disability away, and gave-birth gives sex away up to age 50. A person who is not "
        "covered may have private insurance. The copy has no survey weights.",
    ),
    table=_coverage_table,
    label="covered",
    favorable="yes",
    privileged={"disability": "disability", "race=White": "White", "sex": "Male"},
    groupings={"race": four_races},
    extras=("state",),
    files=(_COVERAGE_FILE,),
    rows=174_178,
)


def _travel_table() -> pd.DataFrame:
    people = _restore_codes(pd.read_parquet(_TRAVEL_FILE.path), "RAC1P MAR MIG DIS CIT SEX JWTR")
    # Each state numbers its areas by itself, so one number can mean two places.
    people["PUMA"] = people["ST"].astype("str").str.zfill(2) + "-" + people["PUMA"].astype("str").str.zfill(5)
    people["state"] = people.pop("ST").map(_STATES)
    people["commute"] = people.pop("JWMNP").map({0: "20 minutes or less", 1: "over 20 minutes"})
    return name_acs_columns(people)


ACS_TRAVEL_TIME = Recipe(
    card=Card(
        title="ACS Travel Time",
        domain="work",
        source=_SOURCE,
        license=LICENSE,
        label="The time that the way to work takes, over 20 minutes or not.",
        favorable="20 minutes or less.",
        protected="race=White (White is privileged). Also race in four groups, and sex (Male).",
        dropped="People under 17, and those who are not civilians at work.",
        criticisms="Nobody decides about a person by this label. People who work at home count as having a short "
        "way. The areas of home and work stand in for race, and say nothing about another state. A missing "
        "percent-of-poverty-line is written as 0. The copy has no survey weights.",
    ),
    table=_travel_table,
    label="commute",
    favorable="20 minutes or less",
    privileged={"race=White": "White", "sex": "Male"},
    groupings={"race": four_races},
    extras=("state",),
    files=(_TRAVEL_FILE,),
    rows=216_385,
)
