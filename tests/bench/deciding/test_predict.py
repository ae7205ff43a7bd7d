from pathlib import Path

import pandas as pd
import pytest

from evenhand.bench import predict
from evenhand.datasets import InputError

COMMAND = ["predict", "results", "new.csv", "--data", "book.csv", "--out", "decisions.csv"]


@pytest.fixture
def new(run_book, make_book):
    run_book(["reweighing", "baseline"], rows=1500, budgets=[0.3])
    new = make_book(400, seed=1).drop(columns=["repaid", "sex"])
    new.loc[:1, "loan_id"] = ["=1+1", "007"]
    new.to_csv("new.csv", index=False)
    return new


def test_each_new_row_gets_a_decision_beside_its_identifier(new, cli):
    Path("new.csv").write_text(Path("new.csv").read_text() + ",,,,,,\n")
    done = cli(*COMMAND)
    found = pd.read_csv("decisions.csv", dtype={"loan_id": str})
    assert done.exit_code == 0, done.output
    assert list(found) == ["loan_id", "score", "decision"]
    assert found["loan_id"].tolist() == ["'=1+1", *new["loan_id"][1:]]
    assert found["decision"].tolist() == (found["score"] > 0.8).tolist()
    assert "differ much" not in done.output


def test_rows_unlike_the_training_rows_get_a_note(new, cli):
    new.assign(income=new["income"].str.replace("$", "$1"), zip="99999").to_csv("new.csv", index=False)
    output = cli(*COMMAND).output
    assert "differ much from the training rows in 'zip', 'income'" in output
    assert "no training row had, in 'zip'" in output


def test_other_data_than_the_studys_is_refused(new, cli):
    Path("book.csv").write_text(Path("book.csv").read_text().replace(",yes\n", ",no\n", 1))
    done = cli(*COMMAND)
    assert (done.exit_code, "hash differs" in done.output, Path("decisions.csv").exists()) == (2, True, False)


def test_no_file_of_the_user_is_lost(new, cli):
    Path("decisions.csv").write_text("mine")
    before = {path: path.read_bytes() for path in Path().glob("**/*.csv")}
    assert cli(*COMMAND).exit_code == 2
    for name in ("new.csv", "book.csv", "results/summary.csv"):
        assert cli(*COMMAND[:-1], name, "--force").exit_code == 2
    assert {path: path.read_bytes() for path in before} == before
    assert [cli(*COMMAND, "--force").exit_code, cli(*COMMAND).exit_code] == [0, 0]


def test_the_studys_table_is_not_replaced_when_it_is_in_another_folder(run_book, make_book):
    file = Path("data", "loans.csv").absolute()
    file.parent.mkdir()
    make_book(500).to_csv(file, index=False)
    results = run_book(["baseline"], roles={"file": file})
    with pytest.raises(InputError, match="is never replaced"):
        predict(results, "book.csv", method="baseline", out=file, force=True)
