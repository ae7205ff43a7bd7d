import pickle
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

from evenhand.bench import Results, Study, run
from evenhand.bench.deciding import choice
from evenhand.bench.deciding.choice import Wish, choose
from evenhand.datasets import InputError, from_frame
from evenhand.methods import Reweighing


class Lottery(Reweighing):
    def decide(self, scores, groups, rng):
        return rng.random(len(scores)) < scores


def test_the_refitted_winner_decides_raw_test_rows_as_the_study_did(run_book, make_book):
    results = run_book(["reweighing", "threshold-optimizer", "baseline"], budgets=[0.3])
    for found in (results, Results.read("results")):
        model = pickle.loads(pickle.dumps(found.refit()))
        stored = results.predictions("reweighing")
        rows = make_book().iloc[stored["row"]]
        assert model.method.id == "reweighing"
        np.testing.assert_allclose(model.predict_proba(rows)[:, 1], stored["score"], atol=1e-6)
        assert model.predict(rows).tolist() == (stored["score"] > 0.8).tolist()


def test_rows_get_one_answer_however_they_are_typed_and_spelled(run_book, make_book):
    model = run_book(["baseline"], roles={"decimal": "."}).refit("baseline")
    new = make_book(300, seed=1)
    new.to_csv("new.csv", index=False)
    expected = model.predict_proba("new.csv")
    by_pandas = pd.read_csv("new.csv")  # ZIP codes become numbers, and the branch "None" becomes missing.
    respelled = new.assign(
        branch=" " + new["branch"].str.upper(),
        income=new["income"].str.replace(r"\D", "", regex=True).astype(int),
        opened=pd.to_datetime(new["opened"], dayfirst=True),
        debts=new["debts"].mask(new["debts"] == -999),
    ).rename(columns=str.upper)
    for rows in (by_pandas, respelled, respelled.astype({"OPENED": "str"}), new.iloc[:, ::-1]):
        np.testing.assert_allclose(model.predict_proba(rows), expected)
    np.testing.assert_allclose([model.predict_proba(new.iloc[[row]])[0] for row in range(5)], expected[:5])
    with pytest.raises(InputError, match="lack the columns 'zip'"):
        model.predict(new.drop(columns="zip"))
    refitted = clone(model).fit(new, (new["repaid"] == "yes").astype(int))
    assert refitted.predict(new).tolist() == (refitted.predict_proba(new)[:, 1] > 0.8).tolist()


@pytest.mark.parametrize("protected", ["sex", "sex=male", ["sex", "income>40000"]])
def test_a_method_that_decides_by_group_finds_it_in_the_raw_rows(run_book, make_book, protected):
    results = run_book(["aware"], rows=1000, roles={"protected": protected})
    stored = results.predictions("aware")
    rows = make_book(1000).iloc[stored["row"]]
    model = results.refit("aware")
    np.testing.assert_allclose(
        model.predict_proba(rows.assign(sex=rows["sex"].str.title()))[:, 1], stored["score"], 1e-5
    )
    assert model.predict_proba(rows.head(1))[0, 1] == pytest.approx(stored["score"].iloc[0])


def test_a_frames_options_hold_for_new_rows(make_book, cli):
    table = make_book(500).drop(columns="opened")
    data = from_frame(table, label="repaid", favorable="yes", protected="sex", missing=-999, decimal=".")
    results = run("smoke", datasets=[data], methods=["baseline"], seeds=1, jobs=1, quiet=True)
    stored = results.predictions("baseline")
    scores = results.refit("baseline").predict_proba(table.iloc[stored["row"]])[:, 1]
    np.testing.assert_allclose(scores, stored["score"], atol=1e-6)


def test_test_rows_have_no_say_in_the_winner(run_book, monkeypatch):
    results = run_book(["reweighing", "massaging"], budgets=[0.5])
    (leaderboard,) = results.leaderboards
    expected = max(leaderboard.rows, key=lambda row: row.validation_objective).method
    for rows in (leaderboard.rows, leaderboard.rows[::-1]):
        monkeypatch.setattr(choice, "leaderboards", lambda task, rows=rows: [replace(leaderboard, rows=rows)])
        assert choose(results.analysis, Wish())[0].method == expected


@pytest.mark.parametrize("flattered", ["reweighing", "massaging"])
def test_other_seeds_have_no_say_in_the_winner_since_they_see_its_test_rows(run_book, flattered):
    analysis = run_book(["reweighing", "massaging"], rows=1000, budgets=[0.5], seeds=2).analysis
    expected = choose(analysis, Wish()).cell.method
    (task,) = analysis.tasks.values()
    for place, result in enumerate(task.results):
        if (result.cell.method, result.cell.seed) == (flattered, 1):
            task.results[place] = replace(result, validation=result.validation._replace(objective=10))
    del analysis.leaderboards
    assert choose(analysis, Wish()).cell.method == expected
    assert choose(analysis, Wish(seed=1)).cell.method == flattered


def test_no_method_is_taken_unasked_if_all_that_qualify_use_the_group(run_book):
    results = run_book(["threshold-optimizer"], rows=1000, budgets=[0.5])
    with pytest.raises(InputError, match=r"no method qualifies without using the group.*--method"):
        results.refit()


def test_a_lottery_gives_a_row_the_same_answer_in_any_batch(run_book, make_book):
    results = run_book([Lottery], rows=1000)
    assert "Lottery cannot follow the objective" in (results.folder / "report.md").read_text(encoding="utf-8")
    model = results.refit("lottery")
    new = make_book(2000, seed=1)
    scores = model.predict_proba(new)[:, 1]
    undecided = np.abs(scores - 0.5).argmin()
    twins = new.iloc[[undecided] * 400].assign(loan_id=new["loan_id"].head(400).to_numpy())
    decisions = model.predict(twins)
    assert 0.05 < scores[undecided] < 0.95
    assert decisions.mean() == pytest.approx(scores[undecided], abs=0.08)
    assert model.predict(twins[::-1].astype({"loan_id": int})).tolist() == decisions[::-1].tolist()
    assert model.predict(twins.assign(customer_id=range(400))).tolist() == decisions.tolist()
    renamed = twins.rename(columns={"loan_id": "Vorgang"})
    assert model.decide(renamed, id="Vorgang")["decision"].tolist() == decisions.tolist()


@pytest.mark.parametrize(
    ("first", "second", "name"),
    [
        (
            {"bias": {"kind": "labels", "group": "b", "rate": 0.5}},
            {"bias": {"kind": "selection", "group": "b", "rate": 0.5}},
            "loans+selection=0.5",
        ),
        (
            {"split": {"protocol": "column", "column": "district", "train": "0", "test": "1", "held_out": 0}},
            {"split": {"protocol": "column", "column": "district", "train": "1", "test": "2", "held_out": 0}},
            "loans@2",
        ),
    ],
)
def test_one_table_under_two_biases_or_splits_is_refitted_under_the_one_asked_for(first, second, name, make_loans, cli):
    data = make_loans(600)
    entries = [{"id": "loans", "given": data, **keys} for keys in (first, second)]
    study = Study(name="s", datasets=entries, methods=["baseline"], seeds=1, frontiers=False)
    results = run(study, jobs=1, quiet=True)
    stored = results.predictions(dataset=name)
    scores = results.refit("baseline", dataset=name).predict_proba(data.X.iloc[stored["row"]])[:, 1]
    np.testing.assert_allclose(scores, stored["score"], atol=1e-6)
    with pytest.raises(InputError, match="Say which, with --dataset"):
        results.refit("baseline")


def test_test_rows_that_lack_an_outcome_do_not_take_the_winner_away(make_loans, cli):
    data = make_loans(600)
    sites = pd.DataFrame({"site": np.where((data.y == 1) & (data.y.index < 100), "away", "home")})
    study = Study(
        name="s",
        datasets=[replace(data, extras=sites)],
        split={"protocol": "column", "column": "site", "train": "home", "test": "away", "held_out": 0},
        methods=["reweighing"],
        objective="balanced-accuracy",
        budgets=[0.9],
        seeds=1,
        frontiers=False,
    )
    assert run(study, jobs=1, quiet=True).refit().method.id == "reweighing"


def test_a_folder_of_format_1_is_refused_with_the_way_out():
    with pytest.raises(InputError, match=r"release 0\.1 wrote this folder, run its study again"):
        Results.read(Path(__file__).parents[2] / "formats" / "1").refit("baseline", dataset="german", protected="sex")
