from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from evenhand.datasets import InputError, from_frame
from evenhand.datasets.catalog.recipe import read_shipped

ROLES = {"label": "loan", "favorable": "yes", "protected": "sex"}


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "sex": ["f", "m", "m", "m"] * 50,
            "age": rng.integers(18, 70, 200),
            "salary": rng.choice(np.arange(20_000, 90_000), 200, replace=False),
            "loan": ["yes", "no", "no", "yes", "no"] * 40,
        }
    )


def note(data, start):
    return " ".join(text for text in data.notes if text.startswith(start))


@pytest.mark.parametrize("index", [np.arange(200)[::-1], np.zeros(200)], ids=["shuffled", "repeated"])
def test_rows_go_by_position_whatever_the_index(table, index):
    given = table.set_axis(index)
    data = from_frame(given, **ROLES)
    pd.testing.assert_frame_equal(data.restore(data), table)
    pd.testing.assert_frame_equal(given, table.set_axis(index))


def test_pandas_types_come_back(table):
    table = table.assign(
        children=pd.array([0, None, 2, 1, 1] * 40, dtype="Int8"),
        owner=[True, False] * 100,
        insured=pd.array([True, None] * 100, dtype="boolean"),
        grade=pd.Categorical(["low", "high"] * 100, categories=["low", "high"], ordered=True),
        district=["1", "2"] * 100,
        day=pd.to_datetime(["2024-01-02", "2024-03-04"] * 100),
        loan=table["loan"] == "yes",
    )
    data = from_frame(table, **{**ROLES, "favorable": True})
    assert list(data.X.select_dtypes("number")) == ["age", "salary", "children", "day"]
    pd.testing.assert_frame_equal(data.restore(data), table)
    assert data.restore(replace(data, X=data.X.assign(age=29.8)))["age"].eq(30).all()


def test_identifiers_are_left_out_and_a_salary_is_not(table):
    numbers = np.random.default_rng(0).permutation(200)
    ids = {"row": numbers, "name": [f"p{n % 199}" for n in numbers], "client_id": 7 * numbers, "unused": np.nan}
    ids |= {"Employee Number": 3 * numbers, "patient_id": 5 * (numbers % 190)}
    data = from_frame(table.assign(**ids), **ROLES, drop="AGE")
    assert list(data.X) == ["salary"]
    assert all(repr(name) in note(data, "Columns dropped") for name in [*ids, "age"])


def test_rows_without_a_label_or_a_group_are_left_out_and_counted(table):
    table.loc[:3, "sex"] = None
    table.loc[3:4, "loan"] = " "
    data = from_frame(table, **ROLES)
    assert note(data, "Rows") == "Rows: 195 used, 5 left out (1 of 'f' without 'loan', 4 without 'sex')."
    assert data.X["salary"].tolist() == table["salary"][5:].tolist()


def test_several_attributes_form_intersections_and_small_ones_are_named(table):
    data = from_frame(table, **{**ROLES, "protected": ["Sex", "age > 25"]})
    expected = table["sex"] + np.where(table["age"] > 25, " × age>25", " × age<=25")
    assert data.groups.tolist() == expected.tolist()
    assert (data.protected, list(data.X)) == ("sex × age>25", ["salary"])
    for name, size in expected.value_counts().items():
        assert (f"{name!r} ({size} rows)" in note(data, "Too small")) == (size < 30)


def test_each_of_many_label_values_is_named_and_comes_back(table):
    table["loan"] = ["paid", "early", "late", "never"] * 50
    data = from_frame(table, label="loan", favorable=["paid", "early"], unfavorable=["late", "never"], protected="sex")
    assert data.y.tolist() == [1, 1, 0, 0] * 50
    assert set(data.restore(data)["loan"][data.y == 0]) == {"late", "never"}


@pytest.mark.parametrize(
    ("roles", "message"),
    [
        ({"protected": "age"}, "cut it in two, as in --protected 'age>"),
        ({"protected": "age>old"}, "needs a plain number"),
        ({"protected": "age>100"}, "only one group"),
        ({"protected": "sex>1"}, "needs numbers"),
        ({"protected": "sex=x"}, "no 'sex' value 'x'"),
        ({"protected": "loan"}, "two roles"),
        ({"protected": []}, "at least one protected"),
        ({"privileged": "male"}, "no group 'male'"),
        ({"unfavorable": "YES"}, "both favorable and unfavorable"),
        ({"keep": "age", "drop": "age"}, "Cannot keep 'age'"),
        ({"person": "sex"}, "two roles"),
        ({"person": "age", "weight": "age"}, "two roles"),
        ({"type": "age=integer"}, "--type takes"),
        ({"type": {"aeg": "number"}}, "no column 'aeg'"),
        ({"type": {"age": "date"}}, "should hold dates"),
        ({"decimal": ";"}, "--decimal takes"),
        ({"wieght": "age"}, "Did you mean 'weight'"),
        ({"drop": "sex"}, "Cannot drop 'sex'"),
        ({"drop": ["age", "salary"]}, "no feature"),
    ],
)
def test_roles_that_make_no_sense_are_refused(table, roles, message):
    with pytest.raises(InputError, match=message):
        from_frame(table, **{**ROLES, **roles})


def test_too_many_groups_or_categories_are_refused():
    rows = np.arange(16_000)
    table = pd.DataFrame({"sex": rows % 2, "town": [f"t{row % 3001}" for row in rows], "loan": rows % 3 > 0})
    with pytest.raises(InputError, match=r"more than 3,000 encoded columns.*'town' makes 3,001"):
        from_frame(table, label="loan", favorable=True, protected="sex")
    with pytest.raises(InputError, match="more than 200 groups"):
        from_frame(table, label="loan", favorable=True, protected="town")
    assert (
        len(from_frame(table.assign(town=rows % 200), label="loan", favorable=1, protected="town=*").group_names) == 200
    )


def test_is_recid_is_named_as_a_leak_in_compas():
    data = from_frame(read_shipped("compas"), label="two_year_recid", favorable=0, protected="race")
    (warning,) = data.warnings
    assert warning.startswith("Possible label leak: 'is_recid'")


def test_an_amount_that_only_a_rare_outcome_has_is_a_leak(table):
    table["loan"] = ["no"] * 15 + ["yes"] * 185
    table["written off"] = table["salary"].where(table["loan"] == "no", 0)
    with pytest.raises(InputError, match="--drop 'written off'"):
        from_frame(table, **ROLES)


@pytest.mark.parametrize("cut", [0.3, 0.41, 0.5, 0.77])
def test_a_number_that_the_label_is_a_cut_of_is_refused(table, cut):
    table["loan"] = np.where(table["salary"] < table["salary"].quantile(cut), "yes", "no")
    with pytest.raises(InputError, match=r"given away by 'salary'.* 100.0%"):
        from_frame(table, **ROLES)


def test_relationship_is_the_strongest_proxy_of_sex_in_adult(adult):
    data = from_frame(adult.restore(adult), label="income", favorable=">50K", protected="sex")
    shares = pd.crosstab(adult.X["relationship"], adult.groups, normalize="columns")
    assert f"chance): 'relationship' {shares.max(axis='columns').sum() / 2:.0%}," in note(data, "Strongest proxies")
    assert not data.warnings


def test_a_feature_with_many_values_is_no_proxy_by_chance(table):
    table["branch"] = np.random.default_rng(0).integers(100, size=200).astype(str)
    assert "no single feature stands out" in note(from_frame(table, **ROLES), "Proxies of sex")


def test_weights_and_extras_follow_their_rows_and_are_no_features(table):
    table = table.assign(w=np.arange(200) / 4, opened=["2024-01-31", "2023-12-01"] * 100).set_axis(range(200, 0, -1))
    table.iloc[1, 0] = None
    data = from_frame(table, **ROLES, weight="w", extras=["opened", "age"], keep="age")
    assert list(data.X) == ["age", "salary"]
    assert (data.positions[:3].tolist(), data.weights[:3].tolist()) == ([0, 2, 3], [0, 0.5, 0.75])
    assert data.extras["opened"][:3].dt.year.tolist() == [2024, 2024, 2023]


@pytest.mark.parametrize(
    ("weight", "message"),
    [
        (-1, "Row 1 .* holds -1"),
        (np.inf, "infinite"),
        (None, "50 rows of 'w' have none"),
        ("x", "'x'"),
        (0, "of 'f' is 0"),
    ],
)
def test_bad_weights_are_refused(table, weight, message):
    with pytest.raises(InputError, match=message):
        from_frame(table.assign(w=[weight, 1, 2, 3] * 50), **ROLES, weight="w")


@pytest.mark.parametrize(
    ("column", "attribute"), [("sex", "sex"), ("sex", "sex=f"), ("age", "age>25"), ("loan", "sex")]
)
@pytest.mark.parametrize("marker", ["NA", "?", "Unknown", "Not stated", "<null>", "Unknown/Invalid", "-999"])
def test_a_marker_in_a_label_or_protected_column_needs_an_option(table, column, attribute, marker):
    table[column] = [marker] * 3 + table[column][3:].tolist()
    roles = ROLES | {"protected": attribute}
    with pytest.raises(InputError, match="--missing"):
        from_frame(table, **roles)
    assert from_frame(table, **roles, missing=marker).positions.tolist() == list(range(3, 200))


@pytest.mark.parametrize("option", [{"missing": ""}, {"privileged": "NA"}, {"protected": "sex=NA"}])
def test_a_marker_that_an_option_names_is_a_group(table, option):
    assert "NA" in from_frame(table.replace({"f": "NA"}), **ROLES | option).group_names


def test_a_number_can_stand_for_missing(table):
    table.loc[0, "age"], table.loc[1, "salary"] = -9, -9
    data = from_frame(table, **ROLES | {"protected": "age>25"}, missing="-9")
    assert (len(data), data.X["salary"].isna().tolist()[:2]) == (199, [True, False])


def test_notes_show_no_rate_of_under_five_people(table):
    table["who"] = [0, 1, 2, 3] * 3 + list(range(4, 192))
    table.loc[:11, "sex"], table.loc[12:16, "sex"] = "x", "y"
    rates = note(from_frame(table, **ROLES, person="who"), "Groups and base rates")
    assert "'x': 12 rows, too few people to show a rate; 'y': 5 rows, 40.0% favorable" in rates


def test_what_is_no_table_is_refused():
    with pytest.raises(InputError, match="Give a pandas, polars or Arrow table"):
        from_frame(np.zeros((3, 3)), **ROLES)


@pytest.mark.parametrize(
    ("cell", "named"), [("weiß nicht", "Weiß nicht"), ("No  answer", "no answer"), ("…", "…"), ("9.0", 9), ("9", 9.0)]
)
def test_a_missing_value_is_matched_as_any_other_value_is(table, cell, named):
    table.loc[:2, "sex"] = cell
    assert from_frame(table, **ROLES, missing=named).group_names == ("f", "m")


def test_nines_are_in_doubt_only_where_no_other_number_is_negative(table):
    roles = ROLES | {"protected": "age>25"}
    table.loc[0, "age"] = -99
    with pytest.raises(InputError, match="--missing age=-99"):
        from_frame(table, **roles)
    table.loc[1, "age"] = -3
    assert len(from_frame(table, **roles)) == 200


def test_a_number_whose_middle_range_is_the_label_is_refused(table):
    table["loan"] = np.where(table["salary"].between(41_000, 67_000), "yes", "no")
    with pytest.raises(InputError, match=r"given away by 'salary'.* 100.0%"):
        from_frame(table, **ROLES)


@pytest.mark.parametrize(
    "cells",
    [
        [f"u{row % 40}@example.org" for row in range(200)],
        [f"{row % 40:03}-12-3456" for row in range(200)],
        [1000 + row * 3 // 2 for row in range(200)],
    ],
    ids=["addresses", "social security numbers", "a count with gaps"],
)
def test_an_identifier_is_known_by_its_values_under_any_name(table, cells):
    cells = np.random.default_rng(0).permutation(cells)
    assert list(from_frame(table.assign(x=cells), **ROLES).X) == ["age", "salary"]


def test_counts_subjects_and_large_quantities_are_no_identifiers(table):
    rng = np.random.default_rng(0)
    columns = {"staff": rng.integers(1, 90, 200), "subject": [f"s{code}" for code in rng.integers(25, size=200)]}
    columns |= {"created": 16 * 10**8 - 10**6 * table["age"] + rng.integers(10**7, size=200)}
    columns |= {"turnover": rng.lognormal(17, 0.5, 200).astype(int)}
    assert list(from_frame(table.assign(**columns), **ROLES).X) == ["age", "salary", *columns]


def test_nobody_is_advised_to_cut_a_column_of_chances_into_groups(table):
    with pytest.raises(InputError, match="Groups must be known") as stop:
        from_frame(table.assign(sex=np.linspace(0, 1, 200)), **ROLES)
    assert "sex>" not in str(stop.value)
