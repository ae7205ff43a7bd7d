"""Drug consumption: has a person gone without cannabis for a decade?"""

import numpy as np
import pandas as pd

from evenhand.datasets.catalog.card import Card
from evenhand.datasets.catalog.downloads.files import FAIRGROUND, RemoteFile
from evenhand.datasets.catalog.recipe import Recipe

_FILE = RemoteFile.at(
    f"{FAIRGROUND}/drug.parquet",
    sha256="b5db07f3b6cda28730ac76ee5f8632daf28bda1f2585f71f455bbc3dd1cffec2",
    size=101_020,
)
_KEPT = {
    "age": "age-band",
    "gender": "sex",
    "education": "education",
    "country": "country",
    "ethnicity": "ethnicity",
    "nscore": "neuroticism",
    "escore": "extraversion",
    "oscore": "openness",
    "ascore": "agreeableness",
    "cscore": "conscientiousness",
    "impulsive": "impulsiveness",
    "ss": "sensation-seeking",
}


def _table() -> pd.DataFrame:
    people = pd.read_parquet(_FILE.path)
    abstains = people["cannabis"].isin(["CL0", "CL1"])  # Never, or over a decade ago.
    return people[list(_KEPT)].rename(columns=_KEPT).assign(cannabis=np.where(abstains, "not in a decade", "used"))


DRUG = Recipe(
    card=Card(
        title="Drug Consumption",
        domain="health",
        source="Fehrman, Egan and Mirkes, Drug Consumption, UCI Machine Learning Repository (373). The copy is by the "
        "FairGround corpus.",
        license="CC BY 4.0, as reported second-hand.",
        label="Whether a person used cannabis in the last decade.",
        favorable="No use in the last decade.",
        protected="Sex (Female is privileged).",
        dropped="The respondent's number, and the answers about all other drugs.",
        criticisms="Volunteers reported on themselves in an online survey, and two thirds are users, so it describes "
        "no population. With 1,885 rows, small differences are noise.",
    ),
    table=_table,
    label="cannabis",
    favorable="not in a decade",
    privileged={"sex": "Female"},
    files=(_FILE,),
    rows=1885,
)
