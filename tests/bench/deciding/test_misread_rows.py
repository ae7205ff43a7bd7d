"""New files that differ from the training table as people's files do."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evenhand.bench import Results, Study, run
from evenhand.bench.deciding.decider import Decider
from evenhand.bench.deciding.new_rows import RowReader
from evenhand.datasets import InputError, from_frame
from evenhand.methods import get_method

INPUTS = Path(__file__).parents[2] / "inputs" / "failing"
BOOK = pd.read_csv(INPUTS / "book.csv", dtype=str)


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    book = {"file": INPUTS / "book.csv", "label": "repaid", "favorable": "yes", "protected": "sex"}
    study = Study(name="book", datasets=[book], methods=["baseline", "aware"], seeds=1, frontiers=False)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Results, "_images", lambda *args, **keywords: {})
        patch.setattr("evenhand.reports.charts.gallery.Gallery.of_task", lambda *args: [])
        return run(study, out=tmp_path_factory.mktemp("book"), jobs=1, quiet=True)


@pytest.fixture(scope="module")
def model(results):
    return results.refit("baseline")


@pytest.fixture
def predict(results, cli):
    book = ["--data", INPUTS / "book.csv", "--method", "baseline", "--out", "o.csv"]
    return lambda file, *options: cli("predict", results.folder, file, *book, *options)


@pytest.mark.parametrize(
    ("name", "cause"), [("new-k.csv", "'income' has numbers with 'k'"), ("new-fractions.csv", "'%'")]
)
@pytest.mark.parametrize("rows", [1, 10])
def test_another_notation_stops_however_few_the_rows(predict, model, name, cause, rows):
    pd.read_csv(INPUTS / name, dtype=str).head(rows).to_csv("new.csv", index=False)
    done = predict("new.csv")
    assert (done.exit_code, cause in done.stderr, Path("o.csv").exists()) == (2, True, False)
    with pytest.raises(InputError, match=cause):
        model.predict(pd.read_csv("new.csv"))


def test_a_total_and_an_empty_row_get_a_reason_and_no_decision(predict, model):
    done = predict(INPUTS / "new-total-row.csv")
    found = pd.read_csv("o.csv")
    assert (done.exit_code, list(found)) == (3, ["id", "score", "decision", "reason"])
    assert found["decision"].head(5).tolist() == model.predict(BOOK.head(5)).tolist()
    assert found[["score", "decision"]].tail(2).isna().all(axis=None)
    assert found.set_index("id")["reason"].dropna().to_dict() == {
        "Total": "it is a total",
        "9999": "it has no features",
    }
    assert "No decision for" in done.stderr
    with pytest.raises(InputError, match=r"2 of 7 rows can get no decision\. The first is row 5"):
        model.predict(INPUTS / "new-total-row.csv")


def test_a_file_with_no_row_to_decide_on_still_gets_its_reasons(predict):
    BOOK.head(2).assign(income=["45.9", "4590000"]).to_csv("new.csv", index=False)
    assert predict("new.csv").exit_code == 3
    assert set(pd.read_csv("o.csv")["reason"]) == {"its 'income' is far outside all that training saw"}


def test_a_row_without_its_group_costs_only_its_own_decision(results):
    new = BOOK.head(3).assign(sex=["F", "male", None])
    found = results.refit("aware").decide(new)
    assert found["decision"].notna().tolist() == [False, True, False]
    assert found["score"][1] == results.refit("aware").predict_proba(BOOK[1:2])[0, 1]


def test_the_way_out_of_a_doubtful_mark_exists(predict, model):
    assert "--decimal ." in predict(INPUTS / "new-thousands.csv").stderr
    assert predict(INPUTS / "new-thousands.csv", "--decimal", ".").exit_code == 0
    found = pd.read_csv("o.csv")
    np.testing.assert_allclose(found["score"], model.predict_proba(BOOK.head(len(found)))[:, 1])


def test_a_new_file_has_its_own_encoding_and_missing_values(predict, model):
    BOOK.head(3).assign(income=["fehlt für ihn", "38170", "37450"]).to_csv("new.csv", index=False, encoding="cp850")
    assert predict("new.csv", "--encoding", "cp850", "--missing", "fehlt für ihn").exit_code == 0
    expected = model.predict_proba(BOOK.head(3).assign(income=[None, "38170", "37450"]))[:, 1]
    np.testing.assert_allclose(pd.read_csv("o.csv")["score"], expected)


@pytest.mark.parametrize(("options", "key"), [([], "row"), (["--id", "kunde"], "Kunde")])
def test_no_column_but_the_key_is_copied(predict, options, key):
    assert predict(INPUTS / "new-notes.csv", *options).exit_code == 0
    assert list(pd.read_csv("o.csv")) == [key, "score", "decision"]


@settings(max_examples=15, deadline=None)
@given(st.sets(st.sampled_from(["age", "income", "branch", "zip", "applied", "owner", "util"])))
def test_a_row_needs_most_of_its_features(model, blanked):
    new = BOOK.head(3).copy()
    new.loc[1, list(blanked)] = None
    found = model.decide(new)
    assert found["decision"].notna().tolist() == [True, len(blanked) <= 3, True]
    np.testing.assert_allclose(found["score"][[0, 2]], model.predict_proba(BOOK.iloc[[0, 2]])[:, 1])


def test_a_file_without_a_header_needs_the_columns_of_training(predict, model):
    BOOK.head(3).assign(repaid=None).to_csv("new.csv", index=False, header=False)
    assert predict("new.csv", "--no-header").exit_code == 0
    np.testing.assert_allclose(pd.read_csv("o.csv")["score"], model.predict_proba(BOOK.head(3))[:, 1])
    BOOK.head(3).drop(columns="repaid").to_csv("new.csv", index=False, header=False)
    assert "has 9 columns, and the training table had 10" in predict("new.csv", "--no-header").stderr


def test_a_misspelled_category_gets_a_reason_and_a_new_one_a_decision(model):
    found = model.decide(BOOK.head(3).assign(branch=["nroth", "harbor", "North"]))
    assert found["decision"].isna().tolist() == [True, False, False]
    assert "'branch' may be a misspelling" in found["reason"][0]


def test_a_misspelling_that_is_scored_as_a_rare_category_gets_a_note():
    book = BOOK[["sex", "repaid"]].assign(branch=["harbor", *BOOK["branch"][1:]], age=BOOK["age"].astype(int))
    data = from_frame(book, label="repaid", favorable="yes", protected="sex", person="none")
    model = Decider(get_method("baseline")(), RowReader.of(data)).fit_dataset(data)
    new = BOOK.head(4).assign(branch=["Nroth", "Nroth", "harbor", "North"])
    found = model.decide(new)
    assert found["decision"].notna().all()
    assert found.attrs["notes"] == model.drift(new)
    assert "'branch' may be misspelled in 2 of the new rows, as in 'Nroth' for 'north'" in found.attrs["notes"][-1]
    assert not any("misspelled" in note for note in model.drift(new.tail(2)))
