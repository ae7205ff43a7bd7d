"""Diabetes: does a patient who leaves hospital stay out?"""

from zipfile import ZipFile

import numpy as np
import pandas as pd

from evenhand.datasets.catalog.card import Card
from evenhand.datasets.catalog.downloads.files import GITHUB, RemoteFile
from evenhand.datasets.catalog.recipe import Recipe, name_codes

_FILE = RemoteFile.at(
    f"{GITHUB}/swatia600/MyDiabetesCare/d350d3a73013880bc3e30cff60acc783292cab32/data/dataset_diabetes.zip",
    sha256="2cc570fc34b09ba1169d94b68c27ce3802dce7dc4ab6082bed833a6c195507a5",
    size=3_174_799,
)
_DEATH_OR_HOSPICE = [11, 13, 14, 19, 20, 21]
_NAMES = {
    "patient_nbr": "patient",
    "gender": "sex",
    "age": "age-band",
    "weight": "body-weight",
    "admission_type_id": "admission_type",
    "discharge_disposition_id": "discharge_disposition",
    "admission_source_id": "admission_source",
}


def _read_meanings(archive: ZipFile) -> dict[str, dict[int, str]]:
    """Read the archive's tables of codes. They follow one another in one file, each under its column's name."""
    with archive.open("dataset_diabetes/IDs_mapping.csv") as file:
        lines = pd.read_csv(file, names=["code", "meaning"], keep_default_na=False)
    is_code = lines["code"].str.isdigit()
    column = lines["code"].mask(is_code).ffill()
    return {
        name: dict(zip(codes["code"].astype(int), codes["meaning"].str.strip(), strict=True))
        for name, codes in lines[is_code].groupby(column)
    }


def _table() -> pd.DataFrame:
    with ZipFile(_FILE.path) as archive, archive.open("dataset_diabetes/diabetic_data.csv") as file:
        # "None" is a real value: no test was made.
        stays = pd.read_csv(file, na_values=["?", "Unknown/Invalid"], keep_default_na=False, low_memory=False)
        meanings = _read_meanings(archive)
    stays = stays[stays["race"].notna() & ~stays["discharge_disposition_id"].isin(_DEATH_OR_HOSPICE)]
    stays = name_codes(stays.drop(columns="encounter_id"), meanings).rename(columns=_NAMES)
    return stays.assign(
        race=stays["race"].replace("AfricanAmerican", "African-American"),
        readmitted=np.where(stays["readmitted"] == "NO", "no", "yes"),
    )


DIABETES = Recipe(
    card=Card(
        title="Diabetes",
        domain="health",
        source="Clore, Cios, DeShazo and Strack, Diabetes 130-US Hospitals for Years 1999-2008, UCI Machine Learning "
        "Repository (296).",
        license="CC BY 4.0, as reported second-hand.",
        label="Whether a patient is admitted again, at any later time.",
        favorable="Not being readmitted.",
        protected="race=Caucasian (Caucasian is privileged). Also sex (Male), where it is known.",
        dropped="Stays with no race recorded, and those that ended in death or a hospice; the stay's number.",
        criticisms="Rows are stays, and many patients have several. Most papers predict readmission within 30 days, "
        "which is another task. Not returning may also mean having no access to care. Body weight, payer and "
        "specialty are often missing, and each of the three diagnoses has some 700 codes.",
    ),
    table=_table,
    label="readmitted",
    favorable="no",
    privileged={"race=Caucasian": "Caucasian", "sex": "Male"},
    person="patient",
    files=(_FILE,),
    rows=97_109,
)
