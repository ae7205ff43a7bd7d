"""Tables that were once misread. Each stands for a kind of fault."""

import pickle
import shlex
from pathlib import Path

import pandas as pd
import pytest

from evenhand.bench import audit, generate, run
from evenhand.datasets import InputError, from_file, from_frame

FAILING = Path(__file__).parents[2] / "inputs" / "failing"
ROLES = {
    "visits.csv": ("recovered", 1, "insurance"),
    "years-worked.csv": ("y", 1, "age>25"),
    "income-rupiah.csv": ("disetujui", "ya", "jenis_kelamin"),
    "class-rank.csv": ("admitted", "Yes", "gender"),
    "legal-name.csv": ("Hired", "Yes", "Gender"),
    "minus-999.csv": ("readmit", "No", "sex"),
    "refused.dta": ("ok", 1, "sex"),
    "merged.xlsx": ("hired", "yes", "sex"),
}


def read(name, **options):
    label, favorable, protected = ROLES.get(name, ("repaid", "yes", "sex"))
    return from_file(FAILING / name, label=label, favorable=favorable, protected=protected, **options)


@pytest.mark.parametrize(
    ("name", "to_paste"),
    [
        ("visits.csv", "--person patient_id"),
        ("sex-twice.csv", "--drop is_female"),
        ("minus-999.csv", "--missing chol=-999 --missing bmi=999"),
    ],
)
def test_reading_stops_once_and_ends_with_the_options(name, to_paste):
    with pytest.raises(InputError) as stop:
        read(name)
    assert str(stop.value).splitlines()[-1] == to_paste


def test_a_kept_copy_of_the_group_is_known_as_one():
    with pytest.raises(InputError, match=r"--drop 'is_female', or --keep 'is_female'"):
        read("sex-twice.csv")
    data = read("sex-twice.csv", keep="is_female")
    assert data.gives_group_away == ("is_female",)
    assert "No method that has it is group-blind" in data.warnings[0]
    assert read("sex-twice.csv", drop="is_female").gives_group_away == ()


def test_a_placeholder_can_be_missing_in_one_column_and_real_in_another():
    table = pd.read_csv(FAILING / "minus-999.csv")
    data = read("minus-999.csv", missing="chol=-999", keep="bmi")
    assert data.X["chol"].isna().tolist() == (table["chol"] == -999).tolist()
    assert data.X["bmi"].max() == 999


@pytest.mark.parametrize(
    ("name", "feature"),
    [("years-worked.csv", "worked"), ("income-rupiah.csv", "pendapatan"), ("class-rank.csv", "class_rank")],
)
def test_a_real_feature_is_neither_a_person_nor_an_identifier(name, feature):
    assert feature in read(name).X


@pytest.mark.usefixtures("no_charts")
def test_copied_rows_do_not_make_coin_flips_predictable(tmp_path):
    study = {"methods": ["baseline"], "classifiers": ["boosting"], "seeds": 2, "jobs": 1, "quiet": True}
    run(datasets=[read("duplicated-rows.csv")], out=tmp_path / "out", **study)
    values = pd.read_csv(tmp_path / "out" / "results.csv").query("metric == 'accuracy'")["value"]
    assert 0.38 < values.mean() < 0.62  # With about 90 test people, one standard error is 0.05.


@pytest.mark.usefixtures("no_charts")
@pytest.mark.parametrize("options", [{}, {"keep": "Legal Name"}], ids=["dropped", "kept"])
def test_no_rare_name_is_in_a_layout_a_result_folder_or_a_saved_model(tmp_path, options):
    data = read("legal-name.csv", **options)
    results = run(datasets=[data], methods=["baseline"], seeds=1, jobs=1, out=tmp_path / "out", quiet=True)
    saved = pickle.dumps((data.layout, results.refit(data=data, method="baseline")))
    saved += b"".join(path.read_bytes() for path in (tmp_path / "out").rglob("*") if path.is_file())
    holders = pd.read_csv(FAILING / "legal-name.csv")["Legal Name"].value_counts()
    assert [name for name in holders.index[holders < 5] if name.encode() in saved] == []


def test_a_synthetic_table_has_no_staff_number_and_no_rare_name():
    real = pd.read_csv(FAILING / "hr-fr.csv", sep=";")
    real.loc[:3, "Nom"] = "Unique"
    real["Promu"] = real["Salaire"].str.replace(r"\D", "", regex=True).astype(int) + 20 * real.index > 65_000
    data = from_frame(real, label="Promu", favorable=True, protected="Sexe")
    made = generate(data, method="fair-teacher:gap=0.1").table
    assert {"Matricule", "Téléphone"}.isdisjoint(made)
    for name in ("Prénom", "Nom"):
        assert real[name].value_counts().reindex(made[name]).dropna().min() >= 5


@pytest.mark.parametrize(
    ("name", "decision", "selected", "ratio"),
    [
        ("repeated-header.csv", "d", "yes", 0.31),
        ("stray-decision.csv", "d", "Approved", 0.56),
        ("merged.xlsx", "hired", "yes", 0.5),
    ],
)
def test_an_audit_reads_a_file_as_its_author_meant_it(name, decision, selected, ratio):
    found = audit(FAILING / name, prediction=decision, selected=selected, protected="sex")
    assert found.four_fifths.value == pytest.approx(ratio, abs=0.005)


def test_two_digit_years_are_asked_about_and_the_first_answer_reads_births(tmp_path):
    pd.read_csv(FAILING / "two-digit-years.csv").assign(x=1).to_csv(tmp_path / "born.csv", index=False)
    roles = {"label": "d", "favorable": 1, "protected": "dob<1980-01-01"}
    for asked in (None, "dob=date:%m/%d/%y"):
        with pytest.raises(InputError, match="century") as stop:
            from_file(tmp_path / "born.csv", **roles, type=asked)
    data = from_file(tmp_path / "born.csv", **roles, type=shlex.split(str(stop.value).splitlines()[-1])[1])
    assert (data.groups == "dob<1980-01-01").sum() == 1429


def test_a_stata_amount_with_one_labeled_value_is_an_amount():
    income = read("refused.dta").X["income"]
    assert (income.dtype.kind, income.isna().sum()) == ("f", 40)


def test_stata_codes_with_one_label_are_one_category(tmp_path):
    table = pd.DataFrame({"sex": list("ffm") * 20, "repaid": ["yes", "no"] * 30, "region": [1, 2, 3, 4, 4] * 12})
    labels = {"region": {1: "coast", 2: "hills", 3: "other", 4: "other"}}
    table.to_stata(tmp_path / "t.dta", write_index=False, value_labels=labels)
    assert read(tmp_path / "t.dta").X["region"].tolist() == ["coast", "hills", "other", "other", "other"] * 12
