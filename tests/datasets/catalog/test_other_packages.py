import re
import sys
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock

import pandas as pd
import pytest

from evenhand.datasets import InputError, dataset_ids, load

LOANS = """
import pandas as pd
from evenhand.datasets import Card, Recipe

def table():
    columns = {"sex": list("ffmm"), "debt": [1, 2, 3, 4], "loan": [1, 0, 1, 0]}
    return pd.DataFrame(columns | {"client": [7, 7, 9, 8], "share": [1, 2, 3, 4], "year": [2020, 2021] * 2})

RECIPE = Recipe(Card("Loans"), table, "loan", 1, {"sex": "m"}, person="client", weight="share", extras=("year",))
"""


def test_a_package_adds_a_dataset_whose_columns_keep_their_roles(install):
    install("loans", LOANS)
    data = load("loans", weighted=True)
    assert "loans" in dataset_ids()
    assert (list(data.X), data.privileged, data.card.title) == (["debt"], "m", "Loans")
    assert (data.people.tolist(), data.weights.tolist(), list(data.extras)) == ([0, 0, 1, 2], [1, 2, 3, 4], ["year"])
    assert (list(load("loans").X), load("loans").weights) == (["debt"], None)


def test_an_id_that_two_packages_claim_is_refused(install):
    install("loans", LOANS)
    install("loans", LOANS, package="second")
    with pytest.raises(InputError, match=r"claimed by 'first.*', 'second.*'"):
        load("loans")


def test_a_package_cannot_replace_one_of_evenhands_datasets(install):
    install("german", LOANS)
    with pytest.raises(InputError, match="claimed by 'Evenhand', 'first"):
        load("german")


@pytest.mark.parametrize(
    ("source", "message"),
    [("import no_such_library", "failed to import: ModuleNotFoundError"), ("RECIPE = 3", "evenhand.datasets.Recipe")],
)
def test_a_broken_package_breaks_no_other_dataset(source, message, install, cli):
    install("broken", source)
    install("loans", LOANS, package="second")
    with pytest.raises(InputError, match=message):
        load("broken")
    assert (len(load("loans")), len(load("german"))) == (4, 1000)
    listing = cli("list").stdout
    assert message in listing
    assert "Loans (from another package)" in listing


def test_the_manuals_recipe_reads_what_folktables_returns(install, monkeypatch):
    features = pd.DataFrame({"AGEP": [30.0, 50], "OCCP": [10.0, 4720], "SEX": [1.0, 2], "RAC1P": [1.0, 6]})
    task = SimpleNamespace(df_to_pandas=lambda people: (features, pd.DataFrame({"PINCP": [True, False]}), None))
    monkeypatch.setitem(sys.modules, "folktables", SimpleNamespace(ACSDataSource=Mock(), ACSIncome=task))
    page = (Path(__file__).parents[3] / "docs" / "datasets.md").read_text(encoding="utf-8")
    install("texas", re.search(r"```py\n(.*?)```", page, re.DOTALL)[1])
    data = load("texas")
    assert data.X.to_dict("list") == {"age": [30, 50], "occupation": ["0010", "4720"], "race": ["White", "Asian"]}
    assert (data.y.tolist(), data.groups.tolist()) == ([1, 0], ["Male", "Female"])
