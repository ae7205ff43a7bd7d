"""Government salaries: does an employee of a US government earn over $50,000?"""

import pandas as pd

from evenhand.datasets.catalog.card import Card
from evenhand.datasets.catalog.downloads.files import GITHUB, RemoteFile
from evenhand.datasets.catalog.recipe import Recipe, name_codes

_FILE = RemoteFile.at(
    f"{GITHUB}/dplecko/CFA/4e79f076d3a2cfd5fc2c9dd8f21eb236ea853659/inst/extdata/census.csv",
    sha256="eda7f4cf3c682e8bbc71ebd04d1fdb249b08f9940f50af48335f069d91ef0dbb",
    size=2_107_088,
)


def with_salaries() -> pd.DataFrame:
    """Return the employees, with the salary as a number."""
    employees = pd.read_csv(_FILE.path, index_col=0, dtype={"citizenship": "str"}, na_values={"children": [-1]})
    return name_codes(employees, {"sex": {"female": "Female", "male": "Male"}})


def _table() -> pd.DataFrame:
    employees = with_salaries()
    return employees.assign(salary=(employees["salary"] > 50_000).map({True: "over $50,000", False: "$50,000 or less"}))


GOVERNMENT_SALARIES = Recipe(
    card=Card(
        title="Government Salaries",
        domain="work",
        source="US Census Bureau, 2018. The copy is from Plecko's R package faircause.",
        license="Public-use data. The package is under the GPL, version 3.",
        label="Whether a salary is over $50,000.",
        favorable="A salary over $50,000.",
        protected="Sex (Male is privileged).",
        dropped="The rows' numbers.",
        criticisms="The gap depends on the cut, and 761 people earn exactly $50,000. Occupation and hours, which "
        "explain much of it, may themselves follow from discrimination.",
    ),
    table=_table,
    label="salary",
    favorable="over $50,000",
    privileged={"sex": "Male"},
    files=(_FILE,),
    rows=20_000,
)
