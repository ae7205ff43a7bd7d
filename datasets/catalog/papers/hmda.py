"""Mortgage applications reported under the Home Mortgage Disclosure Act (HMDA): is one approved?"""

import pandas as pd

from evenhand.datasets.catalog.card import Card
from evenhand.datasets.catalog.downloads.files import GITHUB, RemoteFile
from evenhand.datasets.catalog.recipe import Recipe, name_codes

_FOLDER = f"{GITHUB}/pasta41/hmda-data-2017/abed2a9ba7991c6e38f5a809202a898d195d2628/2017"


def _file(state: str, part: str, sha256: str, size: int) -> RemoteFile:
    return RemoteFile.at(f"{_FOLDER}/{state}/2017-{state}-{part}.zip", sha256=sha256, size=size)


# A state's three files hold other columns of the same rows.
_FILES = {
    "Connecticut": (
        _file("CT", "features", "4a1c6ed1c8f335e5d50258198baf7b0e46886cab56698afb713a01ec27e1a281", 1_510_795),
        _file("CT", "protected", "bd57fb2a79105fff258add5891b85ff1d8297e6dbc68e1387a94dc3743fb7f50", 136_859),
        _file("CT", "target", "0add5813f7c04505aaf8167ee98cbbedf599f504bb670a5ec8c8ed59e4b19728", 64_230),
    ),
    "Mississippi": (
        _file("MS", "features", "ec3bfa0a75efa20e1eefb3217b0b9f9b58fb23873005f8cedaeb8df8f0ecc92f", 585_521),
        _file("MS", "protected", "eec3602cf8259f5e49edbe4f2e39659eb1449b992944dd084def61fd1823aa62", 54_085),
        _file("MS", "target", "68ae654c0abd29ee0d7ab0355b342e9b8130b3a904cbe57c1c7e8e20dd89aa03", 26_107),
    ),
}
_KEPT = {
    "agency_code": "regulator",
    "loan_type": "loan-type",
    "property_type": "property-type",
    "loan_purpose": "purpose",
    "owner_occupancy": "owner-occupied",
    "loan_amount_000s": "amount-in-thousands",
    "preapproval": "preapproval",
    "applicant_income_000s": "income-in-thousands",
    "has_co_applicant": "has-co-applicant",
    "population": "tract-population",
    "minority_population": "tract-minority-percent",
    "hud_median_family_income": "area-median-income",
    "tract_to_msamd_income": "tract-percent-of-area-income",
    "number_of_owner_occupied_units": "tract-owner-occupied-homes",
    "number_of_1_to_4_family_units": "tract-family-homes",
    "applicant_race_1": "race",
    "applicant_sex": "sex",
    "action_taken": "decision",
}
_MEANINGS = {
    "regulator": {1: "OCC", 2: "FRS", 3: "FDIC", 5: "NCUA", 7: "HUD", 9: "CFPB"},
    "loan-type": {1: "conventional", 2: "FHA", 3: "VA", 4: "FSA or RHS"},
    "property-type": {1: "one to four families", 2: "manufactured"},
    "purpose": {1: "purchase", 2: "improvement", 3: "refinancing"},
    "owner-occupied": {1: "yes", 2: "no", 3: "not applicable"},
    "preapproval": {1: "requested", 2: "not requested", 3: "not applicable"},
    "race": {3: "Black", 5: "White"},
    "sex": {1: "Male", 2: "Female"},
    "decision": {1: "approved", 2: "approved", 3: "denied"},
}


def _applications() -> pd.DataFrame:
    states = []
    for state, files in _FILES.items():
        parts = [pd.read_csv(file.path, usecols=lambda column: column in _KEPT) for file in files]
        states.append(pd.concat(parts, axis="columns").rename(columns=_KEPT).assign(state=state))
    return pd.concat(states, ignore_index=True)


def _table() -> pd.DataFrame:
    return name_codes(_applications(), _MEANINGS).dropna(subset=["race", "decision"])


def loans_made() -> pd.DataFrame:
    """Return the applications that led to a loan of some amount."""
    applications = _applications()
    loans = applications[(applications["decision"] == 1) & (applications["amount-in-thousands"] > 0)]
    return name_codes(loans, _MEANINGS).dropna(subset="race").drop(columns="decision")


HMDA = Recipe(
    card=Card(
        title="HMDA",
        domain="finance",
        source="FFIEC and CFPB, Home Mortgage Disclosure Act data of 2017, Connecticut and Mississippi; prepared by "
        "Cooper, Barocas, De Sa and Sen (arXiv:2301.11562).",
        license="A public disclosure. The preparation is reported to be under the MIT license.",
        label="The lender's decision on a mortgage application.",
        favorable="Approval, whether or not the applicant then took the loan.",
        protected="Race (White is privileged, against Black). Also sex (Male), where it is given.",
        dropped="Applications that were neither approved nor denied, and applicants of other or unknown race; the "
        "reasons for denial and the loan's purchaser, which give the label away; ethnicity, further races and the "
        "co-applicant's demographics; the year, bookkeeping columns and the codes of places.",
        criticisms="The label is the lender's decision, not repayment, so it carries any bias in lending. Credit "
        "scores and debts, which lenders go by, are absent. The tract's minority percentage stands in for race.",
    ),
    table=_table,
    label="decision",
    favorable="approved",
    privileged={"race": "White", "sex": "Male"},
    extras=("state",),
    files=(*_FILES["Connecticut"], *_FILES["Mississippi"]),
    rows=99_682,
)
