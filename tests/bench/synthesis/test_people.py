from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evenhand.bench import generate
from evenhand.bench.synthesis.people import presumed_people
from evenhand.datasets import from_file, from_frame, load

INPUTS = Path(__file__).parents[2] / "inputs"
REPAID = {"label": "repaid", "favorable": "yes", "protected": "sex"}
LOOSE = "fair-teacher:gap=0.1"


def customers(rows, rng):
    debt = rng.uniform(0, 0.6, rows).round(2)
    return pd.DataFrame(
        {
            "sex": rng.choice(["f", "m"], rows),
            "age": rng.integers(20, 70, rows),
            "income": rng.normal(45_000, 12_000, rows).round(-3),
            "town": rng.choice(["Aston", "Burley", "Cole"], rows),
            "debt": debt,
            "paid_on": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(900, size=rows), "D"),
            "repaid": np.where(debt + rng.normal(0, 0.15, rows) < 0.3, "yes", "no"),
        }
    )


def people_of(table, **roles):
    return presumed_people(from_frame(table, **REPAID | {"person": "none"} | roles))


@pytest.mark.parametrize(
    ("roles", "without"),
    [({}, []), ({}, ["customer_id"]), ({"person": "customer_id"}, [])],
    ids=["id", "none", "named"],
)
def test_nothing_of_a_heavy_customer_comes_back(roles, without):
    real = pd.read_csv(INPUTS / "failing" / "heavy-customer.csv").drop(columns=without)
    made = generate(from_frame(real, **REPAID, **roles), rows=6000)
    for name in ("age", "income", "town", "note"):
        assert real.loc[0, name] not in set(made.table[name])
    assert made.table["income"].max() < 120_000
    assert any("22 rows beyond 2 of one person" in note for note in made.quality.notes)
    assert "Snoring" not in made.quality.to_html()


@pytest.mark.parametrize("method", [LOOSE, "causal-mgraph"])
def test_several_heavy_customers_who_share_a_village_do_not_come_back(method):
    table = customers(1200, np.random.default_rng(0))
    traits = [("f", 31, 61_234, "Elm"), ("m", 58, 33_457, "Elm"), ("f", 44, 39_871, "Elm")]
    for place, own in enumerate(traits):
        table.loc[30 * place : 30 * place + 29, ["sex", "age", "income", "town"]] = own
    made = generate(from_frame(table, **REPAID), method=method, rows=5000).table
    assert "Elm" not in set(made["town"])
    assert not made["income"].isin([61_234, 33_457, 39_871]).any()


def test_a_heavy_customer_with_only_common_values_does_not_come_back_as_their_combination():
    table = customers(1200, np.random.default_rng(0))
    table.loc[:39, ["sex", "age", "income", "town"]] = "f", 31, 52_000, "Cole"
    made = generate(from_frame(table, **REPAID), method=LOOSE, rows=6000).table
    assert len(made.query("sex == 'f' and age == 31 and income == 52_000 and town == 'Cole'")) < 5


def test_a_note_that_only_one_customer_has_leaves_its_column_empty():
    table = customers(800, np.random.default_rng(0)).assign(note=None)
    table.loc[:19, ["sex", "age", "income", "note"]] = "f", 31, 61_234, "pays in coins"
    assert generate(from_frame(table, **REPAID), method=LOOSE).table["note"].isna().all()


@settings(max_examples=25, deadline=None)
@given(
    sizes=st.lists(st.integers(6, 40), min_size=1, max_size=5),
    seed=st.integers(0, 1000),
    shape=st.sampled_from([("sex", 1), ("sex", 1000), ("age>40", 1000)]),
)
def test_each_heavy_customer_is_one_person_and_hardly_anyone_else_is_joined(sizes, seed, shape):
    rng, (protected, incomes_in_a_thousand) = np.random.default_rng(seed), shape
    table = customers(1000, rng)
    table.loc[:4, "age"] = rng.choice(range(20, 70), 5, replace=False)
    owner = np.r_[np.repeat(range(len(sizes)), sizes), len(sizes) + np.arange(1000 - sum(sizes))]
    table["income"] += np.where(table.index < 5, table.index + 0.5, rng.integers(incomes_in_a_thousand, size=1000))
    traits = ["sex", "age", "income", "town"]
    table[traits] = table[traits].iloc[owner].reset_index(drop=True)
    order = rng.permutation(1000)
    people = people_of(table.iloc[order], protected=protected, keep="income")
    assert (pd.Series(people).groupby(owner[order]).nunique() == 1).all()
    assert len(set(people)) >= len(set(owner)) - 5


def test_an_account_whose_rows_lie_in_two_groups_is_one_person_in_each():
    table = pd.read_csv(INPUTS / "failing" / "heavy-customer.csv")
    is_hers = table.pop("customer_id") == 1
    table.loc[is_hers & (table.index % 2 == 0), "sex"] = "male"
    people = people_of(table)
    assert (len(set(people[is_hers])), len(set(people[~is_hers]))) == (2, (~is_hers).sum())


def test_a_customer_with_a_third_of_all_rows_is_one_person():
    table = customers(900, np.random.default_rng(0))
    table["income"] += np.arange(900)
    table.loc[:279, ["sex", "income"]] = "f", 61_234
    assert len(set(people_of(table, keep="income"))) == 621


def test_rows_that_share_only_a_dropped_identifier_are_one_person():
    table = customers(600, np.random.default_rng(0)).assign(code=np.arange(600).clip(min=3))
    table.loc[:3, "sex"] = "f"
    assert len(set(people_of(table, drop="code"))) == 597


def test_people_who_all_repeat_are_found_without_their_names():
    named = from_file(INPUTS / "traps" / "monthly-statements.csv", **REPAID, person="name")
    unnamed = people_of(named.restore(named))
    assert np.array_equal(pd.factorize(unnamed)[0], named.person_codes)


@pytest.mark.parametrize("protected", ["sex", "age>40"])
def test_what_many_people_share_joins_nobody(protected):
    rng = np.random.default_rng(0)
    table = customers(1500, rng)
    district = rng.integers(60, size=1500)
    table = table.assign(district=[f"d{n}" for n in district], inhabitants=rng.integers(900, 9000, 60)[district])
    table = table.assign(born=2020 - table["age"], job=np.where(table.index < 40, "midwife", "clerk"))
    table.loc[:39, "sex"] = "f"
    assert len(set(people_of(table, protected=protected, keep=["born", "inhabitants"]))) == 1500


@pytest.mark.parametrize("name", ["german", "compas"])
def test_a_table_of_different_people_stays_so(name):
    data = load(name)
    assert len(set(presumed_people(data))) == len(data)
