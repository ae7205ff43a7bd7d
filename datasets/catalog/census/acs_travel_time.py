"""ACS travel time: does a person get to work in 20 minutes or less?"""

import pandas as pd

from evenhand.datasets.catalog.card import Card
from evenhand.datasets.catalog.census.acs_codes import (
    FAIRGROUND_SOURCE,
    LICENSE,
    STATES,
    four_races,
    name_acs_columns,
    restore_codes,
)
from evenhand.datasets.catalog.downloads.files import FAIRGROUND, RemoteFile
from evenhand.datasets.catalog.recipe import Recipe

_FILE = RemoteFile(
    name="folktables_acstraveltime_small.parquet",
    url=f"{FAIRGROUND}/folktables_acstraveltime_small.parquet",
    sha256="91bed30160db0348a75e2b09256458e55f3d4a21591907bdb75d20de6e356e2c",
    size=3_409_861,
)


def _table() -> pd.DataFrame:
    people = restore_codes(pd.read_parquet(_FILE.path), "RAC1P MAR MIG DIS CIT SEX JWTR")
    # Each state numbers its areas by itself, so one number can mean two places.
    people["PUMA"] = people["ST"].astype("str").str.zfill(2) + "-" + people["PUMA"].astype("str").str.zfill(5)
    people["state"] = people.pop("ST").map(STATES)
    people["commute"] = people.pop("JWMNP").map({0: "20 minutes or less", 1: "over 20 minutes"})
    return name_acs_columns(people)


ACS_TRAVEL_TIME = Recipe(
    card=Card(
        title="ACS Travel Time",
        domain="work",
        source=FAIRGROUND_SOURCE,
        license=LICENSE,
        label="The time that the way to work takes, over 20 minutes or not.",
        favorable="20 minutes or less.",
        protected="race=White (White is privileged). Also race in four groups, and sex (Male).",
        dropped="People under 17, and those who are not civilians at work.",
        criticisms="Nobody decides about a person by this label. People who work at home count as having a short "
        "way. The areas of home and work stand in for race, and say nothing about another state. A missing "
        "percent-of-poverty-line is written as 0. The copy has no survey weights.",
    ),
    table=_table,
    label="commute",
    favorable="20 minutes or less",
    privileged={"race=White": "White", "sex": "Male"},
    groupings={"race": four_races},
    extras=("state",),
    files=(_FILE,),
    rows=216_385,
)
