"""ACS income: does a working adult earn more than $50,000?"""

import numpy as np
import pandas as pd

from evenhand.datasets.catalog.card import Card
from evenhand.datasets.catalog.census.acs_codes import (
    FAIRGROUND_SOURCE,
    LICENSE,
    four_races,
    name_acs_columns,
    restore_codes,
)
from evenhand.datasets.catalog.downloads.files import FAIRGROUND, RemoteFile
from evenhand.datasets.catalog.recipe import Recipe

_FILE = RemoteFile(
    name="folktables_acsincome_small.parquet",
    url=f"{FAIRGROUND}/folktables_acsincome_small.parquet",
    sha256="dc68ed3a539ea63857edc4e3aed9f17c87205dba23a01808d0bdc9813d16b731",
    size=2_911_835,
)
_CALIFORNIA_ROWS = 195_665  # The file has no state column, but California comes first.


def _table() -> pd.DataFrame:
    people = name_acs_columns(restore_codes(pd.read_parquet(_FILE.path), "RAC1P POBP SEX COW MAR"))
    return people.assign(
        income=people["income"].map({0: "<=50K", 1: ">50K"}),
        state=np.where(np.arange(len(people)) < _CALIFORNIA_ROWS, "California", "Michigan"),
    )


ACS_INCOME = Recipe(
    card=Card(
        title="ACS Income",
        domain="work",
        source=FAIRGROUND_SOURCE,
        license=LICENSE,
        label="Yearly income, above $50,000 or not.",
        favorable="Income >50K.",
        protected="Sex (Male is privileged). Also race=White, and race in four groups.",
        dropped="People under 17, and those who did not work or had an income of $100 or less.",
        criticisms="Gaps depend on the $50,000 threshold. The copy has no survey weights and no state column: the "
        "state is taken from the order of the rows, and may be wrong for four of them.",
    ),
    table=_table,
    label="income",
    favorable=">50K",
    privileged={"sex": "Male", "race=White": "White"},
    groupings={"race": four_races},
    extras=("state",),
    files=(_FILE,),
    rows=245_673,
)
