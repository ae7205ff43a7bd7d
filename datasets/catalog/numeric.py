"""The twelve tasks whose label is a number. All but one have the files of a yes-or-no task."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import pandas as pd

from evenhand.datasets.catalog.card import Card
from evenhand.datasets.catalog.census import acs_excerpts, government_salaries
from evenhand.datasets.catalog.classic.adult import ADULT
from evenhand.datasets.catalog.downloads.files import RDATASETS, RemoteFile
from evenhand.datasets.catalog.papers import hmda
from evenhand.datasets.catalog.papers.law_school import LAW_SCHOOL
from evenhand.datasets.catalog.recipe import Recipe, name_codes
from evenhand.datasets.catalog.studies import catholic_schools, chemistry_grades, hsls, ufrgs
from evenhand.datasets.catalog.uci import communities
from evenhand.datasets.catalog.uci.taiwan_credit import TAIWAN_CREDIT

_CPS_FILE = RemoteFile.at(
    f"{RDATASETS}/AER/CPS1988.csv",
    sha256="ef5ee9cbf3674f9cf242549517cf7801bffc5e98c1006055c9fdefebaf386251",
    size=1_048_570,
)


def _like(
    task: Recipe, table: Callable[[], pd.DataFrame], label: str, title: str, meaning: str, /, **changes: Any
) -> Recipe:
    """Return a yes-or-no task with a number as its label. ``changes`` are to the recipe, or else to its card."""
    changes.setdefault("favorable", "high")
    of_recipe = {name: changes.pop(name) for name in list(changes) if hasattr(task, name)}
    favorable = f"A {of_recipe['favorable']} value.{changes.pop('doubt', '')}"
    card = replace(task.card, title=title, label=meaning, favorable=favorable, **changes)
    return replace(task, card=card, table=table, label=label, numeric=True, **of_recipe)


def _wages() -> pd.DataFrame:
    men = pd.read_csv(_CPS_FILE.path).drop(columns="rownames").rename(columns={"ethnicity": "race"})
    return name_codes(men, {"race": {"cauc": "White", "afam": "Black"}})


def _first_year_grades() -> pd.DataFrame:
    at_admission = ["lsat", "undergraduate-gpa", "family-income", "school-tier", "full-time", "sex", "race"]
    return LAW_SCHOOL.table()[[*at_admission, "first-year-gpa"]]


def _credit_limits() -> pd.DataFrame:
    return TAIWAN_CREDIT.table().drop(columns="default")


def _hours() -> pd.DataFrame:
    return ADULT.table().drop(columns="income")


NUMERIC = {
    "hsls-score": _like(hsls.HSLS, hsls.with_scores, "math", "HSLS Score", "A standardized mathematics score."),
    "government-pay": _like(
        government_salaries.GOVERNMENT_SALARIES,
        government_salaries.with_salaries,
        "log(salary)",
        "Government Pay",
        "The natural log of a yearly salary in dollars.",
        criticisms="Occupation and hours, which explain much of the gap, may themselves follow from discrimination.",
    ),
    "ufrgs-gpa": _like(
        ufrgs.UFRGS, ufrgs.with_grades, "gpa", "UFRGS GPA", "The mean grade point average of the first three semesters."
    ),
    "catholic-schools-score": _like(
        catholic_schools.CATHOLIC_SCHOOLS,
        catholic_schools.with_scores,
        "math",
        "Catholic Schools Score",
        "A standardized mathematics score in twelfth grade.",
    ),
    "cps-wages": Recipe(
        card=Card(
            title="CPS Wages",
            domain="work",
            source="US Current Population Survey of 1988, from the R package AER. The copy is by Rdatasets.",
            license="Believed free to pass on, but not established.",
            label="The natural log of a weekly wage in dollars.",
            favorable="A high value.",
            protected="Race (White is privileged, against Black).",
            dropped="The rows' numbers.",
            criticisms="It holds only men who earn a wage, in 1988.",
        ),
        table=_wages,
        label="log(wage)",
        favorable="high",
        privileged={"race": "White"},
        files=(_CPS_FILE,),
        rows=28_155,
        numeric=True,
    ),
    "chemistry-points": _like(
        chemistry_grades.CHEMISTRY_GRADES,
        chemistry_grades.with_points,
        "points",
        "Chemistry Points",
        "The points in the exam, from 0 to 10 in steps of 2.",
    ),
    "acs-excerpts-income": _like(
        acs_excerpts.ACS_EXCERPTS,
        acs_excerpts.with_incomes,
        "log(income)",
        "ACS Excerpts Income",
        "The natural log of a yearly income in dollars.",
        criticisms="The 31 areas were chosen to be hard, not representative, so even weighted results describe only "
        "them. Incomes are not adjusted for inflation between the years.",
    ),
    "hmda-amount": _like(
        hmda.HMDA,
        hmda.loans_made,
        "log(amount-in-thousands)",
        "HMDA Amount",
        "The natural log of a mortgage's amount, in thousands of dollars.",
        rows=74_672,
        dropped="Applications that led to no loan, and applicants of other or unknown race; the loan's purchaser; "
        "ethnicity, further races and the co-applicant's demographics; the year, bookkeeping columns and the codes of "
        "places.",
        criticisms="The amount reflects what was asked for as well as what was granted. Credit scores and debts are "
        "absent. The tract's minority percentage stands in for race.",
    ),
    "taiwan-limit": _like(
        TAIWAN_CREDIT,
        _credit_limits,
        "log(credit-limit)",
        "Taiwan Limit",
        "The natural log of a card's credit limit.",
        privileged={"age>25": "age>25", "sex": "Female"},
        protected="age>25 (the older are privileged). Also sex (Female).",
        dropped="The client's number, and whether they default.",
        criticisms="Bills and payments depend on the limit, so this is no model of setting one. It holds only people "
        "who were given a card, by one bank in 2005.",
    ),
    "communities-rate": _like(
        communities.COMMUNITIES,
        communities.with_rates,
        "violent-crime",
        "Communities Crime Rate",
        "A town's violent crimes per head, on the file's scale of 0 to 1.",
        favorable="low",
        criticisms="Rows are towns, not people. The label counts crimes known to the police. The groups' threshold is "
        "a convention. Incomes by race remain among the features. With 1,994 rows, small differences are noise.",
    ),
    "law-school-grades": _like(
        LAW_SCHOOL,
        _first_year_grades,
        "first-year-gpa",
        "Law School Grades",
        "The standardized grade point average of the first year.",
        dropped="The first year's decile, later grades and the bar exam.",
        criticisms="Only admitted students appear, and what is known at admission says little about their grades.",
    ),
    "adult-hours": _like(
        ADULT,
        _hours,
        "hours-per-week",
        "Adult Hours",
        "The hours worked in a week.",
        doubt=" That is a convention: neither end is plainly better.",
        dropped=f"{ADULT.card.dropped} The income.",
        criticisms="The data is from 1994, and nearly half of the people report exactly 40 hours. The relationship "
        "column (Husband, Wife) gives sex away for married people.",
    ),
}
