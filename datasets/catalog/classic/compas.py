"""COMPAS: is a defendant in Broward County charged again within two years?"""

import pandas as pd

from evenhand.datasets.catalog.card import Card
from evenhand.datasets.catalog.recipe import Recipe, read_shipped

COUNTS = ["juv_fel_count", "juv_misd_count", "juv_other_count", "priors_count"]


def _table() -> pd.DataFrame:
    people = read_shipped("compas")
    people = people.loc[
        people["screened_in_time"], ["sex", "age", "race", *COUNTS, "c_charge_degree", "two_year_recid"]
    ]
    people["c_charge_degree"] = people["c_charge_degree"].map({"F": "felony", "M": "misdemeanor"})
    people["two_year_recid"] = people["two_year_recid"].map({0: "no", 1: "yes"})
    return people.set_axis(
        [
            *("sex", "age", "race", "juvenile-felonies", "juvenile-misdemeanors", "juvenile-other"),
            *("priors", "charge-degree", "reoffended"),
        ],
        axis="columns",
    )


COMPAS = Recipe(
    card=Card(
        title="COMPAS",
        domain="justice",
        source="Angwin, Larson, Mattu and Kirchner (2016), ProPublica; Broward County, Florida, 2013 and 2014.",
        license="None stated by ProPublica.",
        label="A new offense within two years of the screening.",
        favorable="No new offense.",
        protected="race=African-American (everyone else is privileged). Also sex (Female).",
        dropped="1,042 rows not screened within 30 days of the arrest, as in ProPublica's analysis; names, dates and "
        "case numbers; the COMPAS scores and everything recorded after the screening.",
        criticisms="The label records arrests, not offenses, so it carries any bias in policing. The sample keeps "
        "reoffenders from a longer period than other people, which raises the base rate (Barenstein 2019).",
    ),
    table=_table,
    label="reoffended",
    favorable="no",
    privileged={"race=African-American": "not African-American", "sex": "Female"},
    rows=6172,
)
