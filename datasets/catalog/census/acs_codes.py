"""Plain names for the columns and codes of the American Community Survey.

The meanings are those of the Census Bureau's data dictionary for 2018. folktables writes 0 where a question was not
asked.
"""

import pandas as pd

from evenhand.datasets.catalog.recipe import name_codes

LICENSE = "Public-use data, under the US Census Bureau's terms (as the copy reports them)."

_NAMES = {
    "AGEP": "age",
    "ANC": "ancestry",
    "CIT": "citizenship",
    "COW": "class-of-worker",
    "DEAR": "hearing-difficulty",
    "DEYE": "vision-difficulty",
    "DIS": "disability",
    "DPHY": "walking-difficulty",
    "DREM": "cognitive-difficulty",
    "ESP": "parents-in-labor-force",
    "ESR": "employment",
    "FER": "gave-birth",
    "INDP": "industry",
    "JWTR": "transport",
    "MAR": "marital-status",
    "MIG": "moved",
    "MIL": "military-service",
    "NATIVITY": "nativity",
    "OCCP": "occupation",
    "PINCP": "income",
    "POBP": "birthplace",
    "POVPIP": "percent-of-poverty-line",
    "POWPUMA": "work-area",
    "PUMA": "home-area",
    "RAC1P": "race",
    "RELP": "relationship",
    "SCHL": "schooling",
    "SEX": "sex",
    "WKHP": "hours-per-week",
}
# These have hundreds of values each, and keep the Bureau's codes with so many digits.
_DIGITS = {"INDP": 4, "OCCP": 4, "POBP": 3, "POWPUMA": 5}


def codes_in_order(names: str, start: int = 1) -> dict[int, str]:
    """Return the meaning of each code, from names that follow the codes' order with semicolons between them."""
    return {0: "not asked"} | dict(enumerate(names.split("; "), start))


_YES_OR_NO = codes_in_order("yes; no")
_MEANINGS = {
    "ANC": codes_in_order("single; multiple; unclassified; not reported") | {8: "suppressed"},
    "CIT": codes_in_order(
        "born in the US; born in a US territory; born abroad to Americans; naturalized; not a citizen"
    ),
    "COW": codes_in_order(
        "company; nonprofit; local government; state government; federal government; self-employed, unincorporated; "
        "self-employed, incorporated; unpaid family work; long unemployed"
    ),
    "DEAR": _YES_OR_NO,
    "DEYE": _YES_OR_NO,
    "DIS": codes_in_order("disability; no disability"),
    "DPHY": _YES_OR_NO,
    "DREM": _YES_OR_NO,
    "ESP": codes_in_order(
        "both of two; father of two; mother of two; neither of two; single father does; single father does not; "
        "single mother does; single mother does not"
    ),
    "ESR": codes_in_order(
        "civilian, at work; civilian, absent; unemployed; military, at work; military, absent; not in the labor force"
    ),
    "FER": _YES_OR_NO,
    "JWTR": codes_in_order(
        "car; bus; streetcar; subway; train; ferry; taxi; motorcycle; bicycle; on foot; works at home; other"
    ),
    "MAR": codes_in_order("married; widowed; divorced; separated; never married"),
    "MIG": codes_in_order("no; from abroad; within the US"),
    "MIL": codes_in_order("serving; served; training only; never"),
    "NATIVITY": codes_in_order("native; foreign born"),
    "RAC1P": codes_in_order(
        "White; Black; American Indian; Alaska Native; American Indian or Alaska Native, other; Asian; "
        "Pacific Islander; some other race; two or more races"
    ),
    "RELP": codes_in_order(
        "householder; spouse; child; adopted child; stepchild; sibling; parent; grandchild; parent-in-law; "
        "child-in-law; other relative; boarder; housemate; partner; foster child; other nonrelative; "
        "in an institution; in other group quarters",
        start=0,
    ),
    "SEX": codes_in_order("Male; Female"),
}


def name_acs_columns(people: pd.DataFrame) -> pd.DataFrame:
    """Return a table of the Bureau's codes with plain column names, and categories for unordered things.

    Examples
    --------
    >>> name_acs_columns(pd.DataFrame({"AGEP": [40], "SEX": [2], "OCCP": [10]})).to_dict("records")
    [{'age': 40, 'sex': 'Female', 'occupation': '0010'}]
    """
    meanings = {column: names for column, names in _MEANINGS.items() if column in people}
    for column in people.columns.intersection(list(_DIGITS)):
        meanings[column] = {code: f"{code:0{_DIGITS[column]}.0f}" for code in people[column].dropna().unique()}
    return name_codes(people, meanings).rename(columns=_NAMES)


def four_races(race: pd.Series) -> pd.Series:
    """Return White, Black, Asian or other. Most of the Bureau's other six races have too few rows to compare."""
    return race.where(race.isin(["White", "Black", "Asian"]), "other")
