"""Finding datasets by id: Evenhand's own, and those of the entry-point group ``evenhand.datasets``."""

from importlib.metadata import entry_points

from evenhand.datasets.catalog.census.acs_employment import ACS_EMPLOYMENT
from evenhand.datasets.catalog.census.acs_excerpts import ACS_EXCERPTS
from evenhand.datasets.catalog.census.dutch_census import DUTCH_CENSUS
from evenhand.datasets.catalog.census.folktables import ACS_INCOME, ACS_PUBLIC_COVERAGE, ACS_TRAVEL_TIME
from evenhand.datasets.catalog.census.government_salaries import GOVERNMENT_SALARIES
from evenhand.datasets.catalog.classic.adult import ADULT
from evenhand.datasets.catalog.classic.compas import COMPAS
from evenhand.datasets.catalog.classic.german import GERMAN
from evenhand.datasets.catalog.classic.kamishima import ADULT_KAMISHIMA
from evenhand.datasets.catalog.classic.thesis import ADULT_THESIS, COMPAS_THESIS, GERMAN_THESIS
from evenhand.datasets.catalog.numeric import NUMERIC
from evenhand.datasets.catalog.papers.hmda import HMDA
from evenhand.datasets.catalog.papers.law_school import LAW_SCHOOL
from evenhand.datasets.catalog.papers.oulad import OULAD
from evenhand.datasets.catalog.recipe import Recipe
from evenhand.datasets.catalog.studies.catholic_schools import CATHOLIC_SCHOOLS
from evenhand.datasets.catalog.studies.chemistry_grades import CHEMISTRY_GRADES
from evenhand.datasets.catalog.studies.drug_sentences import DRUG_SENTENCES
from evenhand.datasets.catalog.studies.hsls import HSLS
from evenhand.datasets.catalog.studies.ufrgs import UFRGS
from evenhand.datasets.catalog.uci.bank_marketing import BANK_MARKETING
from evenhand.datasets.catalog.uci.communities import COMMUNITIES
from evenhand.datasets.catalog.uci.diabetes import DIABETES
from evenhand.datasets.catalog.uci.drug import DRUG
from evenhand.datasets.catalog.uci.student_dropout import STUDENT_DROPOUT
from evenhand.datasets.catalog.uci.taiwan_credit import TAIWAN_CREDIT
from evenhand.datasets.entry_points import load_entry_point, refuse_rival_claims
from evenhand.datasets.errors import InputError, unknown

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
    "hsls": HSLS,
    "drug-sentences": DRUG_SENTENCES,
    "government-salaries": GOVERNMENT_SALARIES,
    "ufrgs": UFRGS,
    "catholic-schools": CATHOLIC_SCHOOLS,
    "chemistry-grades": CHEMISTRY_GRADES,
}
_OWN = BUNDLED | DOWNLOADED | NUMERIC


def dataset_ids() -> list[str]:
    """Return the id of every dataset: those that ship, those that are downloaded, and those of other packages."""
    return [*_OWN, *sorted(entry_points(group=_GROUP).names - set(_OWN))]


def get_recipe(name: str) -> Recipe:
    """Return how a dataset is made. Another package is imported only when its own dataset is asked for."""
    entries = entry_points(group=_GROUP, name=name)
    if name in _OWN:
        refuse_rival_claims("dataset", name, ["Evenhand", *(entry.value for entry in entries)])
        return _OWN[name]
    if not entries:
        raise unknown("dataset", name, dataset_ids())
    recipe, address = load_entry_point("dataset", entries)
    if not isinstance(recipe, Recipe):
        raise InputError(f"The dataset {name!r} points to {address}, which must be an evenhand.datasets.Recipe.")
    return recipe
