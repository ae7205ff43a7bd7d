"""Finding datasets by id: Evenhand's own, and those of the entry-point group ``evenhand.datasets``."""

from importlib.metadata import entry_points

from evenhand.datasets.catalog.census.acs_employment import ACS_EMPLOYMENT
from evenhand.datasets.catalog.census.acs_excerpts import ACS_EXCERPTS
from evenhand.datasets.catalog.census.acs_income import ACS_INCOME
from evenhand.datasets.catalog.census.acs_public_coverage import ACS_PUBLIC_COVERAGE
from evenhand.datasets.catalog.census.acs_travel_time import ACS_TRAVEL_TIME
from evenhand.datasets.catalog.census.dutch_census import DUTCH_CENSUS
from evenhand.datasets.catalog.classic.adult import ADULT
from evenhand.datasets.catalog.classic.compas import COMPAS
from evenhand.datasets.catalog.classic.german import GERMAN
from evenhand.datasets.catalog.classic.kamishima import ADULT_KAMISHIMA
from evenhand.datasets.catalog.papers.hmda import HMDA
from evenhand.datasets.catalog.papers.law_school import LAW_SCHOOL
from evenhand.datasets.catalog.papers.oulad import OULAD
from evenhand.datasets.catalog.recipe import Recipe
from evenhand.datasets.catalog.thesis import ADULT_THESIS, COMPAS_THESIS, GERMAN_THESIS
from evenhand.datasets.catalog.uci.bank_marketing import BANK_MARKETING
from evenhand.datasets.catalog.uci.communities import COMMUNITIES
from evenhand.datasets.catalog.uci.diabetes import DIABETES
from evenhand.datasets.catalog.uci.drug import DRUG
from evenhand.datasets.catalog.uci.student_dropout import STUDENT_DROPOUT
from evenhand.datasets.catalog.uci.taiwan_credit import TAIWAN_CREDIT
from evenhand.datasets.errors import InputError, listed, unknown

_GROUP = "evenhand.datasets"

BUNDLED = {
    "adult": ADULT,
    "german": GERMAN,
    "compas": COMPAS,
    "adult-thesis": ADULT_THESIS,
    "german-thesis": GERMAN_THESIS,
    "compas-thesis": COMPAS_THESIS,
    "adult-kamishima": ADULT_KAMISHIMA,
}
DOWNLOADED = {
    "acs-income": ACS_INCOME,
    "acs-public-coverage": ACS_PUBLIC_COVERAGE,
    "acs-travel-time": ACS_TRAVEL_TIME,
    "acs-employment": ACS_EMPLOYMENT,
    "acs-excerpts": ACS_EXCERPTS,
    "hmda": HMDA,
    "taiwan-credit": TAIWAN_CREDIT,
    "bank-marketing": BANK_MARKETING,
    "law-school": LAW_SCHOOL,
    "dutch-census": DUTCH_CENSUS,
    "communities": COMMUNITIES,
    "oulad": OULAD,
    "drug": DRUG,
    "diabetes": DIABETES,
    "student-dropout": STUDENT_DROPOUT,
}
_OWN = BUNDLED | DOWNLOADED


def dataset_ids() -> list[str]:
    """Return the id of every dataset: those that ship, those that are downloaded, and those of other packages."""
    return [*_OWN, *sorted(entry_points(group=_GROUP).names - set(_OWN))]


def get_recipe(name: str) -> Recipe:
    """Return how a dataset is made. Another package is imported only when its own dataset is asked for."""
    entries = {entry.value: entry for entry in entry_points(group=_GROUP, name=name)}
    claims = [*(["Evenhand"] if name in _OWN else []), *sorted(entries)]
    if not claims:
        raise unknown("dataset", name, dataset_ids())
    if len(claims) > 1:
        raise InputError(f"The dataset id {name!r} is claimed by {listed(claims)}. Uninstall or rename one.")
    if name in _OWN:
        return _OWN[name]
    (entry,) = entries.values()
    try:
        recipe = entry.load()
    except Exception as error:
        raise InputError(f"The dataset {name!r} failed to import: {type(error).__name__}: {error}") from error
    if not isinstance(recipe, Recipe):
        raise InputError(f"The dataset {name!r} points to {entry.value}, which must be an evenhand.datasets.Recipe.")
    return recipe
