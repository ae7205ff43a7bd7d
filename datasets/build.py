"""Make the shipped data files from the publishers' own: ``python -m evenhand.datasets.build FOLDER``."""

import hashlib
import sys
from pathlib import Path

import pandas as pd

from evenhand.datasets.catalog.classic.compas import COUNTS
from evenhand.datasets.catalog.recipe import FILES
from evenhand.datasets.errors import InputError

_SHA256 = {
    "adult.data": "5b00264637dbfec36bdeaab5676b0b309ff9eb788d63554ca0a249491c86603d",
    "adult.test": "a2a9044bc167a35b2361efbabec64e89d69ce82d9790d2980119aac5fd7e9c05",
    "german.data": "b21f3d81db8071257d5ff1deaeba1fd4303b62712e6fcc9715c7a86202cb5871",
    "compas-scores-two-years.csv": "c451db85908b2f7fef1d83203bedf6b71ecda0d5af468d82ae62178f91d0cc7d",
    "transrisk_cdf_by_race_ssa.csv": "04c9691aa4b9fad43cc9722bc35a7d3f3f02ae1d724d49ae9d3bbe153f5b4f67",
    "transrisk_performance_by_race_ssa.csv": "77af654ac4173978c3cdb3a9186becb12ec35666d9e34e5b666a6a3972692ff9",
    "totals.csv": "60ba4af53f9e61dedad3a5c4246390e666760e7552c98b08084dd3abf6b73f13",
}
_ADULT_COLUMNS = [
    *("age", "workclass", "fnlwgt", "education", "education-num", "marital-status", "occupation", "relationship"),
    *("race", "sex", "capital-gain", "capital-loss", "hours-per-week", "native-country", "income"),
]
_GERMAN_COLUMNS = [
    *("checking-account", "months", "credit-history", "purpose", "amount", "savings", "employed-since"),
    *("installment-rate", "personal-status", "other-debtors", "residence-since", "property", "age"),
    *("other-installments", "housing", "existing-credits", "job", "dependents", "telephone", "foreign-worker"),
    "credit",
]
# The raw file holds names, birth dates and case numbers. Only these columns leave it.
_COMPAS_COLUMNS = [
    *("sex", "age", "race", *COUNTS, "c_charge_degree"),
    *("is_recid", "is_violent_recid", "score_text", "v_score_text", "two_year_recid"),
]


def build(folder: Path, out: Path = FILES) -> None:
    """Find the raw files anywhere under ``folder``, check their hashes, and write the compact files."""
    raw = {name: _find(folder, name) for name in _SHA256}
    tables = {
        "adult": pd.concat([_adult(raw["adult.data"]), _adult(raw["adult.test"])]),
        "german": pd.read_csv(raw["german.data"], sep=" ", names=_GERMAN_COLUMNS),
        "compas": _compas(raw["compas-scores-two-years.csv"]),
        "fico-cdf": pd.read_csv(raw["transrisk_cdf_by_race_ssa.csv"]),
        "fico-default": pd.read_csv(raw["transrisk_performance_by_race_ssa.csv"]),
        "fico-totals": pd.read_csv(raw["totals.csv"]),
    }
    for name, table in tables.items():
        compression = {"method": "gzip", "mtime": 0}
        table.to_csv(out / f"{name}.csv.gz", index=False, lineterminator="\n", compression=compression)


def _find(folder: Path, name: str) -> Path:
    for path in folder.rglob(name):
        if hashlib.sha256(path.read_bytes()).hexdigest() == _SHA256[name]:
            return path
    raise InputError(f"No {name} with SHA-256 {_SHA256[name]} is under {folder}.")


def _adult(path: Path) -> pd.DataFrame:
    people = pd.read_csv(path, names=_ADULT_COLUMNS, skipinitialspace=True, comment="|")
    return people.assign(income=people["income"].str.rstrip("."), file=path.name)


def _compas(path: Path) -> pd.DataFrame:
    people = pd.read_csv(path)
    return people[_COMPAS_COLUMNS].assign(screened_in_time=people["days_b_screening_arrest"].abs() <= 30)


if __name__ == "__main__":
    build(Path(sys.argv[1]))
