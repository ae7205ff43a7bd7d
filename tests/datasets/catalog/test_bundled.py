import gzip

import pandas as pd
import pytest

from evenhand.datasets import BUNDLED, InputError, load
from evenhand.datasets.catalog.recipe import FILES


@pytest.mark.parametrize(
    ("name", "rows", "features", "risk_difference"),
    [("adult", 45_222, 11, 0.198901), ("german", 1000, 19, 0.074801), ("compas", 6172, 7, 0.140100)],
)
def test_each_dataset_has_its_known_size_and_gap(name, rows, features, risk_difference):
    data = load(name)
    privileged = data.groups == data.privileged
    assert data.X.shape == (rows, features)
    assert not data.X.isna().any(axis=None)
    assert data.y[privileged].mean() - data.y[~privileged].mean() == pytest.approx(risk_difference, abs=1e-6)


def test_adult_has_its_known_cells(adult):
    assert dict(zip(adult.group_names, adult.cell_sizes.tolist(), strict=True)) == {
        "Female": [13_026, 1669],
        "Male": [20_988, 9539],
    }


def test_only_the_chosen_attribute_leaves_the_features():
    data = load("adult", protected="race=White")
    assert (data.group_names, data.privileged) == (("White", "not White"), "White")
    assert "sex" in data.X
    assert "race" not in data.X


def test_sex_is_never_a_feature_of_german():
    assert not {"sex", "personal-status", "age"} & set(load("german", protected="age>25").X)


def test_several_attributes_form_intersections():
    data = load("compas", protected=["sex", "race=Caucasian"])
    assert data.group_names == tuple(
        f"{sex} × {race}" for sex in ("Female", "Male") for race in ("Caucasian", "not Caucasian")
    )
    assert data.privileged is None


def test_the_compas_file_names_nobody():
    with gzip.open(FILES / "compas.csv.gz") as file:
        table = pd.read_csv(file)
    assert table.nunique().max() < 70  # Age has the most values. A name, date or case number would have thousands.


def test_restoring_the_real_rows_gives_the_original_table(german):
    table = german.restore(german)
    assert table.columns[[0, 8, -1]].tolist() == ["checking-account", "sex", "credit"]
    assert table.loc[1, ["amount", "sex", "credit"]].tolist() == [5951, "female", "bad"]


def test_a_cut_is_restored_to_values_on_its_side():
    data = load("german", protected="age>25")
    assert ((data.restore(data)["age"] > 25) == (data.groups == "age>25")).all()


def test_a_mistyped_name_gets_the_near_match():
    with pytest.raises(InputError, match="Did you mean 'compas'"):
        load("compass")


@pytest.mark.parametrize("name", BUNDLED)
def test_the_listed_rows_are_the_loaded_rows(name):
    assert BUNDLED[name].rows == len(load(name))
