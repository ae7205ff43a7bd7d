"""Taiwan credit: does a credit card holder pay next month?"""

import pandas as pd

from evenhand.datasets.catalog.card import Card
from evenhand.datasets.catalog.downloads.files import FAIRGROUND, RemoteFile
from evenhand.datasets.catalog.recipe import Recipe, name_codes

_FILE = RemoteFile.at(
    f"{FAIRGROUND}/creditcard.parquet",
    sha256="f8792a487afbe9606fa754cf22b09ad4dfa0eb767fa954958a956d3126c49e16",
    size=1_912_407,
)
_NAMES = {
    "LIMIT_BAL": "credit-limit",
    "SEX": "sex",
    "EDUCATION": "education",
    "MARRIAGE": "marital-status",
    "AGE": "age",
    "default payment next month": "default",
    # Months are counted back from the latest. The file calls the first delay PAY_0.
    **{f"PAY_{month if month > 1 else 0}": f"delay-{month}" for month in range(1, 7)},
    **{f"BILL_AMT{month}": f"bill-{month}" for month in range(1, 7)},
    **{f"PAY_AMT{month}": f"payment-{month}" for month in range(1, 7)},
}
_MEANINGS = {
    "sex": {1: "Male", 2: "Female"},
    "education": {1: "graduate school", 2: "university", 3: "high school", 4: "other"}
    | {code: f"undocumented {code}" for code in (0, 5, 6)},
    "marital-status": {0: "undocumented 0", 1: "married", 2: "single", 3: "other"},
    "default": {0: "no", 1: "yes"},
}


def _table() -> pd.DataFrame:
    return name_codes(pd.read_parquet(_FILE.path).drop(columns="ID").rename(columns=_NAMES), _MEANINGS)


TAIWAN_CREDIT = Recipe(
    card=Card(
        title="Taiwan Credit",
        domain="finance",
        source="Yeh, Default of Credit Card Clients, UCI Machine Learning Repository (350). The copy is by the "
        "FairGround corpus.",
        license="CC BY 4.0, as reported second-hand.",
        label="Whether a card holder defaults on the next month's payment.",
        favorable="No default.",
        protected="Sex (Female is privileged). Also age>25.",
        dropped="The client's number.",
        criticisms="It holds only people who were given a card, by one bank in 2005. Education, marital status and "
        "the delays have codes that UCI does not explain. The gap between the sexes is small.",
    ),
    table=_table,
    label="default",
    favorable="no",
    privileged={"sex": "Female", "age>25": "age>25"},
    files=(_FILE,),
    rows=30_000,
)
