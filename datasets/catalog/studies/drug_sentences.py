"""Drug sentences: is a person who is convicted of a drug offense spared custody?"""

import pandas as pd

from evenhand.datasets.catalog.card import Card
from evenhand.datasets.catalog.downloads.files import RDATASETS, RemoteFile
from evenhand.datasets.catalog.recipe import Recipe, name_codes

_FILE = RemoteFile.at(
    f"{RDATASETS}/causaldata/ccdrug.csv",
    sha256="639a8e4f106bdfb9a72511bfad748bfb9ad8c271861aa5c383e718b50032e822",
    size=2_846_662,
)


def _table() -> pd.DataFrame:
    cases = pd.read_csv(_FILE.path, keep_default_na=False)  # "None" is a number of previous convictions.
    cases = cases.drop(columns=["rownames", "first_offense"]).rename(columns={"male": "sex"})
    return name_codes(cases, {"sex": {0: "Female", 1: "Male"}, "custody": {0: "no", 1: "yes"}})


DRUG_SENTENCES = Recipe(
    card=Card(
        title="Drug Sentences",
        domain="justice",
        source="Sentences for drug offenses in England and Wales, from the R package causaldata. The copy is by "
        "Rdatasets.",
        license="Believed free to pass on, but not established.",
        label="Whether the sentence is custody.",
        favorable="No custody.",
        protected="Sex (Female is privileged).",
        dropped="first_offense, which contradicts prev_convictions in 3,566 rows.",
        criticisms="The label is a judge's decision, and not an outcome. Only 1,236 of the rows are women's. What the "
        "37 flags for aggravating and mitigating factors mean was not checked.",
    ),
    table=_table,
    label="custody",
    favorable="no",
    privileged={"sex": "Female"},
    files=(_FILE,),
    rows=16_973,
)
