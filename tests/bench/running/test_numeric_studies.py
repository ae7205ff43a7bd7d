"""Studies of a numeric label, from the table to the shipped results."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone, is_regressor
from sklearn.metrics import r2_score

from evenhand.bench import Results, Study, rebuild_arena, run
from evenhand.bench.running.plan import Plan
from evenhand.bench.store import count_tables
from evenhand.bench.study import definition
from evenhand.datasets import InputError, from_frame
from evenhand.methods.plugins import Plugins

SWEPT = {"id": "barycenter", "grid": {"level": [0.5, 1]}}
ROLES = {"label": "log(salary)", "favorable": "high", "protected": "sex"}


def staff(people=1200):
    rng = np.random.default_rng(0)
    is_male = rng.random(people) < 0.5
    skill, years = rng.normal(0.8 * is_male, 1).round(2), rng.integers(30, size=people)
    worth = 10.5 + 0.3 * skill + 0.01 * years
    return pd.DataFrame(
        {
            "sex": np.where(is_male, "m", "f"),
            "skill": skill,
            "years": years,
            "offer": np.exp(worth + rng.normal(0, 0.2, people)).round(),
            "salary": np.exp(worth + rng.normal(0, 0.3, people)).round(),
        }
    )


@pytest.fixture(autouse=True)
def _no_files(monkeypatch):
    monkeypatch.setattr(Results, "write", lambda *args: None)


@pytest.fixture
def study(tmp_path):
    def run_study(data=None, **options):
        data = data or from_frame(staff(), **ROLES, drop="offer")
        usual = {"methods": ["baseline", SWEPT], "classifiers": ["linear"], "seeds": 1, "out": tmp_path / "out"}
        return run(datasets=[data], jobs=1, quiet=True, **usual | options)

    return run_study


def test_a_study_ranks_by_r2_within_a_distance_and_draws_the_distributions(study):
    results = study(methods=["baseline", SWEPT, "reweighing", "constant"], seeds=2, budgets=[0.2])
    (leaderboard,) = results.leaderboards
    assert (leaderboard.criterion.id, leaderboard.verdict.first.method) == ("score-distance", "barycenter")
    rows = results.predictions("baseline", seed=0)
    values = results.tidy.query("seed == 0 and split == 'test'").set_index(["method", "metric"]).sort_index()
    assert values.loc[("baseline", "r2"), "value"] == pytest.approx(r2_score(rows["label"], rows["prediction"]))
    assert np.allclose(rows["label"], np.log(staff()["salary"][rows["row"]]))
    assert "needs a yes-or-no label" in values.loc[("reweighing", "r2"), "note"]
    assert "accuracy" not in set(results.tidy["metric"])
    before, after = results.analysis.findings.of(leaderboard.dataset).distributions
    distances = [np.abs((one.shares["f"] - one.shares["m"]).cumsum()).max() for one in (before, after)]
    assert distances[0] == pytest.approx(before.row.gap.value, abs=0.07)  # Bins and pooled seeds blur it a little.
    assert distances[1] < distances[0] - 0.05
    assert (
        len(next(chart for name, chart in results.plots.items() if name.startswith("distributions")).draw().axes) == 2
    )


def test_people_weights_and_tuning_count(study):
    table = pd.concat([staff(500).assign(who=range(500), year=year) for year in (1, 2)], ignore_index=True)
    data = from_frame(table.assign(w=1 + table["years"] % 3), **ROLES, drop="offer", person="who", weight="w")
    results = study(data, classifiers=[{"id": "linear", "tune": {"alpha": [1e6, 1]}}])
    test, validation = (
        results.predictions("baseline", classifier="linear:alpha=1", split=name) for name in ("test", "validation")
    )
    assert set(test["person"]).isdisjoint(validation["person"])
    plain = results.leaderboards[0].verdict.plain
    assert plain.objective.value == pytest.approx(
        r2_score(test["label"], test["prediction"], sample_weight=test["weight"])
    )


def test_test_rows_change_no_fit(study):
    data = from_frame(staff(600).assign(site=["home", "home", "away"] * 200), **ROLES, drop="offer", extras="site")
    changed = replace(data, y=data.y.mask(data.extras["site"] == "away", data.y + 5))
    split = {"protocol": "column", "column": "site", "train": "home", "test": "away", "held_out": 0}
    methods = ["barycenter", "unaware-barycenter:group_model=logistic", "bounded-group-loss"]
    first, second = (
        study(rows, study=Study(name="s", datasets=[rows], methods=methods, split=split), methods=methods).predictions(
            split="validation"
        )
        for rows in (data, changed)
    )
    pd.testing.assert_frame_equal(first, second)


def test_an_incumbents_column_is_the_baseline_and_refit_predicts_as_the_study_did(study):
    results = study(from_frame(staff(), **ROLES), incumbent="log(offer)")
    rows = results.predictions("baseline", classifier="incumbent")
    assert np.allclose(rows["prediction"], np.log(staff()["offer"][rows["row"]]))
    assert results.leaderboards[0].alternatives[0].unfairness.first.method == "barycenter"
    model = results.refit("baseline", classifier="linear")
    rows, new = results.predictions("baseline", classifier="linear"), staff().drop(columns="salary")
    assert is_regressor(clone(model))
    assert np.allclose(model.decide(new)["prediction"][rows["row"]], rows["prediction"])
    assert model.score(new.iloc[rows["row"]], rows["label"]) == pytest.approx(
        r2_score(rows["label"], rows["prediction"])
    )


def test_with_no_methods_named_those_for_numbers_are_planned(tmp_path):
    staff(200).to_csv(tmp_path / "staff.csv", index=False)
    entry = {"file": tmp_path / "staff.csv", "label": "salary", "favorable": "low", "protected": "sex"}
    plan = Plan.of(Study.read("default").replace(datasets=[entry]), Plugins(), "cpu")
    assert {"barycenter", "unaware-barycenter", "baseline"} <= set(plan.info.methods)
    assert all("number" in method.outcomes for method in plan.methods)
    assert plan.datasets[0].outcome.favorable == "low"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"objective": "balanced-accuracy"}, "objective balanced accuracy is not for a numeric label"),
        ({"objective": "gain=1,loss=4"}, "objective profit is not for a numeric label"),
        ({"criteria": ["equalized-odds"]}, "choices are: score-distance, mean-gap, error-gap"),
        ({"classifiers": ["logistic"]}, "choices are: linear"),
        ({"classifiers": ["sklearn.svm.SVC"]}, "not a scikit-learn regressor"),
        ({"incumbent": "offer>5"}, "predictions alone"),
        ({"incumbent": "offer"}, r"--incumbent 'log\(offer\)'"),
    ],
)
def test_an_option_for_decisions_is_refused_before_training(study, tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        study(from_frame(staff(200), **ROLES), **options)
    assert not (tmp_path / "out").exists()


def test_kinds_of_label_do_not_mix(german, tmp_path):
    with pytest.raises(InputError, match="Run a study for each"):
        run(datasets=[from_frame(staff(200), **ROLES), german], methods=["baseline"], out=tmp_path)
    with pytest.raises(InputError, match="criterion mean-gap is not for a yes-or-no label"):
        run(datasets=[german], criteria=["mean-gap"], out=tmp_path)


@pytest.mark.parametrize(
    ("cell", "label", "message"),
    [
        ("ask HR", "salary", "ask HR"),
        (np.inf, "salary", "(?i)infinit"),
        (0, "log(salary)", "no log, in 1 of the rows, first in row 4"),
    ],
)
def test_a_bad_number_is_named(cell, label, message):
    table = staff(200)
    table["salary"] = [*table["salary"][:3], cell, *table["salary"][4:]]
    with pytest.raises(InputError, match=message):
        from_frame(table, label=label, favorable="high", protected="sex")


def test_values_decide_whether_high_is_a_class_or_an_end():
    table = staff(200).drop(columns="offer")
    classes = table.assign(salary=np.where(table["salary"] > 50_000, "High", "Low"))
    kinds = [
        from_frame(one, label="salary", favorable="high", protected="sex").outcome.kind for one in (table, classes)
    ]
    assert kinds == ["number", "yes-or-no"]
    with pytest.raises(InputError, match="set one against the rest with --label 'salary=VALUE'"):
        from_frame(table.assign(salary=list("abcd") * 50), label="salary", favorable="high", protected="sex")


def test_shipped_values_rank_as_the_rows_do_and_a_new_method_joins_them(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "small.toml").write_text("""
        datasets = [{ id = "adult-hours", rows = 3000 }]
        methods = ["baseline", "constant", { id = "barycenter", grid = { level = [0.5, 1] } }]
        classifiers = ["linear"]
        seeds = 2
    """)
    monkeypatch.setitem(definition._BUNDLED, "arena-numeric", tmp_path / "small.toml")
    monkeypatch.setattr(count_tables, "ARENA_FILE", tmp_path / "arena.npz")
    from_rows = run("arena-numeric", out="out", jobs=1, quiet=True).tidy
    tables = rebuild_arena.rebuild(Study.read("arena-numeric"), None, (), tmp_path / "out", "1234abc", jobs=1)
    (tmp_path / "arena-numeric.npz").write_bytes(tables.content)
    shipped = Results.read("arena-numeric")
    both = shipped.tidy.merge(from_rows, how="left", on=list(from_rows)[:-2], validate="1:1")
    assert {"r2", "error_gap", "tradeoff_score_score_distance"} <= set(both["metric"])
    assert both["value_x"].tolist() == pytest.approx(both["value_y"].tolist())
    beside = run(against="arena-numeric", methods=["fairness-constraints"], jobs=1, quiet=True)
    assert set(beside.ranking["method"]) == {"barycenter", "fairness-constraints"}
    assert {cell.method for cell in beside.manifest.cells} == {"fairness-constraints"}
    assert "Barycenter" in beside.document._repr_html_()
