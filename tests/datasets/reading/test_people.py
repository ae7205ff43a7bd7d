import numpy as np
import pandas as pd
import pytest

from evenhand.datasets import InputError, from_frame, load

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
    with pytest.raises(InputError, match=r"'income' repeat.*--person COL"):
        from_frame(table, **ROLES)
    assert list(from_frame(table, **ROLES, person="none").X) == ["age", "income"]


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
        assert {"Beruf", "Ort", "born", "income"} < set(from_frame(table, **ROLES | {"protected": protected}).X)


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


@pytest.mark.parametrize("name", ["hospital_number", "state_id", "job_seeker"])
def test_a_code_that_is_named_like_a_place_is_found_by_its_one_age(people, name):
    with pytest.raises(InputError, match=f"--person '{name}'"):
        from_frame(repeated(people.assign(**{name: CODES["Kunde"]}), 3), **ROLES)


def with_names(people):
    first, last = np.random.default_rng(1).integers(20, size=(2, 600)).astype(str)
    return people.assign(first_name=people["sex"] + "irst" + first, last_name="Last" + last)


def with_birth_dates(people):
    days = 365 * people["age"] + np.random.default_rng(1).integers(365, size=600)
    return people.assign(dob=pd.Timestamp("2024-01-01") - pd.to_timedelta(days, "D"))


@pytest.mark.parametrize("describe", [with_names, with_birth_dates])
def test_names_in_two_columns_and_birth_dates_give_repeated_people_away(people, describe):
    table = describe(people)
    with pytest.raises(InputError, match="--person COL"):
        from_frame(repeated(table[:100], 3), **ROLES)
    for protected in ("sex", "age>40"):
        assert len(from_frame(table, **ROLES | {"protected": protected})) == 600


def test_namesakes_of_other_ages_are_other_people(people):
    table = people.assign(name=with_names(people)["first_name"])
    assert list(from_frame(table, **ROLES).X) == ["age", "income"]


def test_a_pay_scale_is_no_evidence_even_if_each_job_lies_within_one_group(people):
    job = np.random.default_rng(1).integers(30, size=600) * 2 + (people["sex"] == "f")
    table = people.drop(columns="age").assign(job="job " + job.astype(str), income=30_000 + 517 * job)
    assert list(from_frame(table, **ROLES).X) == ["income", "job"]


def test_a_towns_median_age_does_not_make_it_a_person(people):
    town = np.random.default_rng(1).integers(60, size=600)
    table = people.drop(columns="age").assign(town=town.astype(str), region=town % 3, median_age=30 + town // 3)
    assert "town" in from_frame(table, **ROLES | {"protected": "region"}).X
