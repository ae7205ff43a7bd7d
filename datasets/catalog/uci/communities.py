"""Communities and Crime: does a US town have little violent crime?"""

import numpy as np
import pandas as pd

from evenhand.datasets.catalog.card import Card
from evenhand.datasets.catalog.downloads.files import LE_QUY, RemoteFile
from evenhand.datasets.catalog.recipe import Recipe

_FILE = RemoteFile.at(
    f"{LE_QUY}/experiments/data/communities_crime.csv",
    sha256="6ca7f7a9c71b7aa61b2b0a95769f296e8194ab212b1b2723f2017b8780492fa7",
    size=984_911,
)
_DROPPED = ["state", "communityname", "fold", "racePctWhite", "racePctAsian", "racePctHisp", "Black", "class"]


def with_rates() -> pd.DataFrame:
    """Return the towns, with the rate of violent crime as a number."""
    towns = pd.read_csv(_FILE.path).drop(columns=_DROPPED)
    named = {
        "race": np.where(towns["racepctblack"] <= 0.06, "low Black share", "high Black share"),
        "violent-crime": towns["ViolentCrimesPerPop"],
    }
    return towns.drop(columns="ViolentCrimesPerPop").join(pd.DataFrame(named))


def _table() -> pd.DataFrame:
    towns = with_rates()
    return towns.assign(**{"violent-crime": np.where(towns["violent-crime"] <= 0.28, "low", "high")})


COMMUNITIES = Recipe(
    card=Card(
        title="Communities and Crime",
        domain="justice",
        source="Redmond, Communities and Crime, UCI Machine Learning Repository (183). The copy is by Le Quy and "
        "others (2022).",
        license="CC BY 4.0, as reported second-hand.",
        label="A town's violent crimes per head, above 0.28 or not on the file's scale of 0 to 1.",
        favorable="Low violent crime.",
        protected="Race (a low Black share is privileged: racepctblack of at most 0.06, on a scale of 0 to 1).",
        dropped="The town's name, state and fold; the four race shares; the copy's derived columns Black and class.",
        criticisms="Rows are towns, not people. The label counts crimes known to the police. Both thresholds are "
        "conventions. Incomes by race remain among the features. With 1,994 rows, small differences are noise.",
    ),
    table=_table,
    label="violent-crime",
    favorable="low",
    privileged={"race": "low Black share", "racepctblack<=0.06": "racepctblack<=0.06"},
    never_features=("race", "racepctblack"),
    files=(_FILE,),
    rows=1994,
)
