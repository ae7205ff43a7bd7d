"""The expected values were worked out from the raw files, apart from these recipes."""

import pytest

from evenhand.datasets import InputError, load
from evenhand.datasets.catalog.registry import BUNDLED, DOWNLOADED

# Rows, the favorable share, the privileged group, and its share minus the rest's.
KNOWN = {
    "acs-income": (245_673, 0.3956, "Male", 0.1282),
    "acs-public-coverage": (174_178, 0.3654, "disability", 0.3914),
    "acs-travel-time": (216_385, 0.5300, "White", 0.0650),
    "acs-employment": (20_000, 0.5748, "Male", 0.0609),
    "acs-excerpts": (63_419, 0.3887, "White", 0.1712),
    "hmda": (99_682, 0.7952, "White", 0.1602),
    "taiwan-credit": (30_000, 0.7788, "Female", 0.0339),
    "bank-marketing": (41_188, 0.1127, "25 to 60", -0.2375),
    "law-school": (18_692, 0.9018, "White", 0.3035),
    "dutch-census": (60_420, 0.4761, "Male", 0.2985),
    "communities": (1994, 0.7076, "low Black share", 0.3842),
    "oulad": (21_562, 0.6797, "no disability", 0.0588),
    "drug": (1885, 0.3289, "Female", 0.2232),
    "diabetes": (97_109, 0.5254, "Caucasian", -0.0244),
    "student-dropout": (4424, 0.6788, "Female", 0.1995),
    "hsls": (15_905, 0.5807, "White or Asian", 0.1852),
    "drug-sentences": (16_973, 0.4488, "Female", 0.2253),
    "government-salaries": (20_000, 0.4591, "Male", 0.1559),
    "ufrgs": (43_303, 0.4679, "Female", 0.1856),
    "catholic-schools": (7430, 0.5937, "neither Black nor Hispanic", 0.2529),
    "chemistry-grades": (31_022, 0.4303, "Female", 0.0064),
}
# The file's columns, less the label, the protected attribute and all that the card says is no feature.
FEATURES = {
    "acs-income": 11 - 2,
    "acs-public-coverage": 20 - 3,
    "acs-travel-time": 17 - 3,
    "acs-employment": 17 - 2,
    "acs-excerpts": 24 - 6,
    "hmda": 24 - 9 + 1,
    "taiwan-credit": 25 - 3,
    "bank-marketing": 21 - 3,
    "law-school": 12 - 2,
    "dutch-census": 12 - 2,
    "communities": 105 - 10,
    "oulad": 12 - 4,
    "drug": 32 - 21,
    "diabetes": 50 - 4,
    "student-dropout": 37 - 14,
    "hsls": 30 - 7,
    "drug-sentences": 46 - 4,
    "government-salaries": 18 - 3,
    "ufrgs": 11 - 2,
    "catholic-schools": 7,
    "chemistry-grades": 2,
}
WITH_MISSING_VALUES = {
    "acs-excerpts": {"children", "family-size", "industry", "sector", "veteran-disability"},
    "hmda": {"has-co-applicant", "sex"},
    "bank-marketing": {"marital"},
    "diabetes": {"sex", "body-weight", "payer_code", "medical_specialty", "diag_1", "diag_2", "diag_3"},
    "government-salaries": {"children"},
}


def label_gap(data):
    privileged = data.groups == data.privileged
    return data.y[privileged].mean() - data.y[~privileged].mean()


@pytest.mark.parametrize("name", DOWNLOADED)
def test_each_dataset_has_its_known_size_and_gap(name, load_from_disk):
    rows, share, privileged, gap = KNOWN[name]
    data = load_from_disk(name)
    assert data.X.shape == (rows, FEATURES[name])
    assert (DOWNLOADED[name].rows, data.privileged, data.weights) == (rows, privileged, None)
    assert (data.y.mean(), label_gap(data)) == pytest.approx((share, gap), abs=6e-5)
    assert set(data.X.columns[data.X.isna().any()]) == WITH_MISSING_VALUES.get(name, set())  # Every code has a name.
    assert all(file.path.stat().st_size == file.size for file in DOWNLOADED[name].files)


@pytest.mark.parametrize(
    ("name", "attribute"), [(name, other) for name in DOWNLOADED for other in list(DOWNLOADED[name].privileged)[1:]]
)
def test_each_other_attribute_has_two_groups_and_leaves_the_features(name, attribute, load_from_disk):
    data = load_from_disk(name, protected=attribute)
    assert len(data.group_names) == 2
    assert data.privileged in data.group_names
    assert not any(attribute.startswith(column) for column in data.X)


def test_every_dataset_is_from_one_of_five_domains():
    domains = {recipe.card.domain for recipe in (BUNDLED | DOWNLOADED).values()}
    assert domains == {"education", "finance", "health", "justice", "work"}


def test_the_governments_codes_are_categories(load_from_disk):
    categories = load_from_disk("government-salaries").X.select_dtypes("category")
    assert set(categories) == {
        *("race", "hispanic_origin", "citizenship", "nativity", "marital", "occupation", "industry", "economic_region")
    }


def test_acs_income_has_four_races_and_two_states(load_from_disk):
    data = load_from_disk("acs-income", protected="race")
    assert (data.group_names, data.privileged) == (("Asian", "Black", "White", "other"), None)
    rates = data.y.groupby(data.extras["state"]).mean().to_dict()
    assert rates == pytest.approx({"California": 0.4106, "Michigan": 0.3372}, abs=6e-5)


def test_the_shifted_codes_are_the_census_bureaus_again(load_from_disk):
    data = load_from_disk("acs-income")
    assert data.X["birthplace"].groupby(data.extras["state"]).agg(lambda codes: codes.mode()[0]).tolist() == [
        "006",  # California
        "026",  # Michigan
    ]
    assert data.y[data.X["occupation"] == "0010"].mean() > 0.8  # Chief executives
    assert data.X[["race", "class-of-worker", "marital-status"]].mode().iloc[0].tolist() == [
        *("White", "company", "married")
    ]


def test_people_who_work_at_home_have_a_short_way(load_from_disk):
    data = load_from_disk("acs-travel-time")
    assert data.y[data.X["transport"] == "works at home"].mean() == 1
    assert data.extras["state"].groupby(data.X["home-area"]).nunique().max() == 1


def test_only_women_were_asked_about_births(load_from_disk):
    data = load_from_disk("acs-public-coverage")
    assert set(data.X.loc[data.X["gave-birth"] != "not asked", "sex"]) == {"Female"}
    assert set(data.groups[data.X["hearing-difficulty"] == "yes"]) == {"disability"}
    assert set(data.extras["state"]) == {"California", "Michigan"}


def test_hmda_knows_each_rows_state(load_from_disk):
    assert load_from_disk("hmda").extras["state"].value_counts().to_dict() == {
        "Connecticut": 65_836,
        "Mississippi": 33_846,
    }


def test_rows_of_unknown_sex_form_no_group_and_are_counted(load_from_disk):
    data = load_from_disk("hmda", protected="sex")
    assert data.group_names == ("Female", "Male")
    assert f"Left out {99_682 - len(data)} of 99,682 rows" in data.notes[-1]


def test_survey_weights_count_only_when_asked_for(load_from_disk):
    plain, weighted = load_from_disk("acs-excerpts"), load_from_disk("acs-excerpts", weighted=True)
    assert plain.X.equals(weighted.X)
    assert weighted.weights.between(1, 9999).all()
    assert weighted.weights.nunique() > 100
    assert sorted(set(weighted.extras["year"])) == [2018, 2019]


def test_weights_cannot_be_asked_of_a_dataset_without_them():
    with pytest.raises(InputError, match="'german' has no survey weights"):
        load("german", weighted=True)


def test_taiwan_has_its_known_gap_by_age(load_from_disk):
    assert label_gap(load_from_disk("taiwan-credit", protected="age>25")) == pytest.approx(0.0521, abs=6e-5)


def test_the_banks_age_stays_a_number_unless_it_is_protected_by_name(load_from_disk):
    assert load_from_disk("bank-marketing", protected="marital=married").X["age"].max() == 98
    assert load_from_disk("bank-marketing", protected="age>40").group_names == ("age<=40", "age>40")


def test_oulad_knows_its_students_and_its_terms_sort_by_time(load_from_disk):
    data = load_from_disk("oulad")
    assert data.people.nunique() == 20_316
    assert sorted(set(data.extras["term"])) == ["2013-02", "2013-10", "2014-02", "2014-10"]


def test_diabetes_knows_its_patients_and_keeps_none_as_a_value(load_from_disk):
    data = load_from_disk("diabetes")
    assert data.people.duplicated().sum() > 20_000
    assert data.X[["A1Cresult", "admission_type"]].mode().iloc[0].tolist() == ["None", "Emergency"]
    assert not data.X["discharge_disposition"].str.contains("Expired|Hospice").any()
