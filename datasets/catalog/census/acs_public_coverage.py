"""ACS public coverage: does a person with a low income have public health insurance?"""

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
    name="folktables_acspubliccoverage_small.parquet",
    url=f"{FAIRGROUND}/folktables_acspubliccoverage_small.parquet",
    sha256="17c583e86a115a9d23545d0620651ece61d1766d32b83185e778dfb00143344c",
    size=2_020_531,
)


def _table() -> pd.DataFrame:
    people = restore_codes(pd.read_parquet(_FILE.path), "RAC1P DEAR SEX DEYE DIS ANC MIG NATIVITY DREM MAR CIT")
    people["state"] = people.pop("ST").map(STATES)
    people["covered"] = people.pop("PUBCOV").map({0: "no", 1: "yes"})
    return name_acs_columns(people)


ACS_PUBLIC_COVERAGE = Recipe(
    card=Card(
        title="ACS Public Coverage",
        domain="health",
        source=FAIRGROUND_SOURCE,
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
    table=_table,
    label="covered",
    favorable="yes",
    privileged={"disability": "disability", "race=White": "White", "sex": "Male"},
    groupings={"race": four_races},
    extras=("state",),
    files=(_FILE,),
    rows=174_178,
)
