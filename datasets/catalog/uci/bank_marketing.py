"""Bank marketing: does a client who is called subscribe to a term deposit?"""

import pandas as pd

from evenhand.datasets.catalog.card import Card
from evenhand.datasets.catalog.downloads.files import FAIRGROUND, RemoteFile
from evenhand.datasets.catalog.recipe import Recipe

_FILE = RemoteFile.at(
    f"{FAIRGROUND}/bank_additional_full.parquet",
    sha256="5b56f8c1630b633bcc75d7ebf4a9ca04f3a97bb10b951a0e2ba5d03f4cafdb34",
    size=873_227,
)


def _table() -> pd.DataFrame:
    calls = pd.read_parquet(_FILE.path).drop(columns="duration").rename(columns={"y": "subscribed"})
    return calls.assign(marital=calls["marital"].mask(calls["marital"] == "unknown"))


def _age_groups(age: pd.Series) -> pd.Series:
    return age.between(25, 60).map({True: "25 to 60", False: "under 25 or over 60"})


BANK_MARKETING = Recipe(
    card=Card(
        title="Bank Marketing",
        domain="finance",
        source="Moro, Cortez and Rita, Bank Marketing, UCI Machine Learning Repository (222). The copy is by the "
        "FairGround corpus.",
        license="CC BY 4.0, as reported second-hand.",
        label="Whether a client subscribes to a term deposit.",
        favorable="Subscribing.",
        protected="Age (25 to 60 is privileged, against the younger and older). Also marital=married, where it is "
        "known.",
        dropped="The call's duration, which is known only after the call.",
        criticisms="Subscribing favors the bank more plainly than the client, and the privileged group does so less "
        "often. Only 11% subscribe, so accuracy says little. The economic indicators give away the date of a call. "
        "In pdays, 999 means never called before.",
    ),
    table=_table,
    label="subscribed",
    favorable="yes",
    privileged={"age": "25 to 60", "marital=married": "married"},
    groupings={"age": _age_groups},
    files=(_FILE,),
    rows=41_188,
)
