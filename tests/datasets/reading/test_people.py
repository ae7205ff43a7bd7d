import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evenhand.datasets import InputError, from_frame, load
from evenhand.datasets.splits import three_way

ROLES = {"label": "loan", "favorable": "yes", "protected": "sex"}


@pytest.fixture
def people():
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "sex": rng.choice(["f", "m"], 600),
            "age": rng.integers(18, 80, 600),
            "income": rng.integers(20, 90, 600) * 1000,
            "loan": rng.choice(["yes", "no"], 600),
        }
    )


def repeated(people, times):
    return people.loc[people.index.repeat(times)].sample(frac=1, random_state=0)


CODES = {
    "Kunde": [f"K-{number}" for number in range(600)],
    "subj": np.arange(1, 601),
    "patient_nbr": np.arange(600) * 977 + 13,
    "payroll": np.random.default_rng(1).choice(np.arange(10**5, 10**6), 600, replace=False),
    "x": np.random.default_rng(1).integers(10**9, 10**10, 600),
}


@pytest.mark.parametrize("name", CODES)
@pytest.mark.parametrize("times", [3, [1] * 540 + [2] * 60], ids=["all repeat", "a tenth repeat"])
def test_repeated_people_are_found_under_any_name_and_their_code_is_no_feature(people, name, times):
    table = repeated(people.assign(**{name: CODES[name]}), times)
    with pytest.raises(InputError, match="--person"):
        from_frame(table, **ROLES)
    data = from_frame(table, **ROLES, person=name)
    assert list(data.X) == ["age", "income"]
    assert data.people.tolist() == pd.factorize(table[name])[0].tolist()


def test_every_column_that_is_one_to_one_with_the_person_is_left_out(people):
    data = from_frame(repeated(people.assign(**CODES), 3), **ROLES, person="Kunde")
    assert list(data.X) == ["age", "income"]


def test_an_exact_amount_gives_repeated_people_away_where_there_is_no_code(people):
    table = repeated(people.assign(income=np.random.default_rng(1).uniform(1e4, 9e4, 600).round(2)), 2)
    table["spent"] = np.random.default_rng(2).integers(50, size=1200)
    with pytest.raises(InputError, match=r"--person income --keep income$"):
        from_frame(table, **ROLES)
    assert from_frame(table, **ROLES, person="none").people is None
    data = from_frame(table, **ROLES, person="income", keep="income")
    assert (list(data.X), data.people.nunique()) == (["age", "income", "spent"], 600)


def test_people_who_cross_an_age_cut_are_still_found(people):
    table = repeated(people.assign(customer=CODES["Kunde"]), 4)
    table["age"] += table.groupby("customer").cumcount()
    with pytest.raises(InputError, match="--person 'customer'"):
        from_frame(table, **ROLES | {"protected": "age>40"})


def test_rows_without_a_person_are_each_another_one(people):
    table = people[:6].assign(who=["Ann", " ann", None, None, "?", "Bo"])
    assert from_frame(table, **ROLES, person="who").people.tolist() == [0, 0, 1, 2, 3, 4]


def test_what_many_people_share_is_no_evidence_even_within_one_group(people):
    numbers = np.random.default_rng(1).integers(40, size=600)
    table = people.assign(
        Beruf=people["sex"] + numbers.astype(str),
        Ort=[f"o{number}" for number in numbers],
        region=numbers % 4,
        born=2024 - people["age"],
        years_worked=people["age"] - 18,
    )
    for protected in ("sex", "region", "age>40"):
        kept = ["Beruf", "Ort", "born", "years_worked"]
        assert from_frame(table, **ROLES | {"protected": protected}, keep=kept).people is None


@pytest.mark.parametrize("name", ["adult", "german", "compas"])
def test_the_bundled_tables_have_no_repeated_people(name):
    bundled = load(name)
    table = bundled.restore(bundled).assign(group=bundled.groups)
    label = bundled.layout.label
    data = from_frame(
        table[[*bundled.X, label, "group"]],
        label=label,
        favorable=table[label][bundled.y == 1].unique(),
        protected="group",
    )
    assert list(data.X) == list(bundled.X)


def test_a_frames_index_can_say_who_a_row_is_about_and_is_no_feature(people):
    table = repeated(people.assign(who=CODES["Kunde"]), 2).assign(wave=[1, 2] * 600).set_index(["who", "wave"])
    with pytest.raises(InputError, match="--person 'who'"):
        from_frame(table, **ROLES)
    data = from_frame(table, **ROLES, person="who")
    assert (list(data.X), data.people.nunique()) == (["age", "income"], 600)


@settings(max_examples=15, deadline=None)
@given(st.integers(0, 1000), st.integers(2, 6), st.booleans())
def test_copies_of_a_row_stay_on_one_side_of_a_split(seed, copies, has_row_numbers):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({"sex": rng.choice(["f", "m"], 300), "loan": rng.choice(["yes", "no"], 300)})
    table = repeated(table.assign(**{name: rng.integers(20, size=300) for name in "abcd"}), copies)
    data = from_frame(table.assign(row=range(len(table))) if has_row_numbers else table, **ROLES)
    split = three_way(data, test=0.3, validation=0, seed=seed)
    assert set(table.index[split.train]).isdisjoint(table.index[split.test])


@settings(max_examples=15, deadline=None)
@given(st.integers(0, 1000), st.integers(2, 20), st.sampled_from([str, int]))
def test_people_are_found_by_their_shared_outcome_whatever_else_varies(seed, visits, kind):
    rng = np.random.default_rng(seed)
    who = np.arange(150).repeat(visits)
    table = pd.DataFrame({"who": (rng.permutation(150) + 7000).astype(kind)[who], "cost": rng.random(len(who))})
    table = table.assign(sex=rng.choice(["f", "m"], len(who)), loan=rng.choice(["yes", "no"], 150)[who])
    with pytest.raises(InputError, match=r"--person who$"):
        from_frame(table, **ROLES)


@settings(max_examples=15, deadline=None)
@given(st.integers(0, 1000), st.integers(30, 600))
def test_a_number_that_decides_the_outcome_is_no_person(seed, values):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({"sex": rng.choice(["f", "m"], 1200), "score": rng.integers(values, size=1200)})
    table["loan"] = np.where(table["score"] > 0.45 * values, "yes", "no")
    assert from_frame(table, **ROLES, keep="score").people is None


def test_people_who_are_numbered_in_the_order_of_their_outcome_are_found():
    table = pd.DataFrame({"ref": range(40), "sex": ["f", "m"] * 20, "debt": 1, "loan": ["yes"] * 18 + ["no"] * 22})
    with pytest.raises(InputError, match=r"--person ref$"):
        from_frame(table.loc[table.index.repeat(12)], **ROLES)


def test_a_few_rows_that_are_pasted_many_times_count_once():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"sex": ["f", "m"] * 20, "loan": rng.choice(["yes", "no"], 40)})
    table = table.assign(**{name: rng.permutation(40) for name in "abc"})
    assert from_frame(repeated(table, 100), **ROLES, keep=list("abc")).people.nunique() == 40


def test_the_number_of_people_who_seldom_return_is_asked_about(people):
    table = repeated(people.assign(patient=CODES["payroll"]), [1] * 560 + [2] * 40)
    table["spent"] = np.random.default_rng(2).integers(50, size=len(table))
    with pytest.raises(InputError, match=r"--person patient$"):
        from_frame(table, **ROLES)


def test_text_whose_neighbors_share_the_outcome_is_no_person(people):
    table = people.assign(loan=np.where(people["age"] + people["income"] / 2000 > 75, "yes", "no"))
    table["age"] = table["age"].astype(str).mask(table["age"] > 74, "75+")
    with pytest.raises(InputError, match=r"^Column 'age' should hold numbers"):
        from_frame(table.drop(columns="income"), **ROLES)
