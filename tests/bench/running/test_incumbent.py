import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from evenhand.bench import Study, run
from evenhand.datasets import InputError, from_frame
from evenhand.methods import Reweighing

FEATURES = ["merit", "branch"]


def book(rows, seed):
    """The score adds a bonus for a branch that tells of sex and not of risk, so a fairer rule costs nothing."""
    rng = np.random.default_rng(seed)
    is_male, merit = rng.random(rows) < 0.5, rng.normal(size=rows)
    branch = np.where(rng.random(rows) < 0.9, is_male, ~is_male).astype(int)
    good = (2 * merit + 3 + rng.logistic(size=rows) > 0).astype(int)
    score = (680 + 40 * merit + 30 * branch).round()
    return pd.DataFrame({"sex": is_male, "merit": merit, "branch": branch, "score": score, "good": good})


@pytest.fixture
def study(cli):
    def run_(table, methods=("threshold-optimizer",), **keys):
        data = from_frame(table, label="good", favorable=1, protected="sex")
        keys = {"objective": {"gain": 1, "loss": 4}, "seeds": 1, "frontiers": False, "budgets": [0.1], **keys}
        return run(Study(name="s", datasets=[data], methods=list(methods), **keys), out="out", jobs=1, quiet=True)

    return run_


def verdict(results):
    return (results.folder / "report.md").read_text(encoding="utf-8").replace("\\", "")


@pytest.mark.parametrize(("rule", "sign"), [("score>=660", 1), ("score < -659", -1)])
def test_a_column_of_scores_is_the_baseline_and_a_fairer_rule_is_found(study, rule, sign):
    table = book(5000, seed=0)
    results = study(table.assign(score=sign * table["score"]), ["threshold-optimizer", "reweighing"], incumbent=rule)
    today = results.predictions("baseline", classifier="incumbent")
    assert today["decision"].tolist() == (table["score"][today["row"]] >= 660).tolist()
    assert "with incumbent" in verdict(results)
    assert "significantly fairer" in verdict(results)
    assert results.leaderboards[0].alternatives[0].cost.low <= 0
    assert list(results.refit("reweighing").feature_names_in_) == FEATURES
    adjusted = results.refit("threshold-optimizer", classifier="incumbent").predict(
        table.assign(score=sign * table["score"])
    )
    assert np.ptp(pd.Series(adjusted).groupby(table["sex"]).mean()) < 0.02


@pytest.mark.parametrize(
    ("rule", "message"), [("score<660", "Turn its sign"), ("score>0.5", "cut-off"), ("score", "660")]
)
def test_a_rule_that_cannot_be_meant_is_refused(study, rule, message):
    with pytest.raises(ValueError, match=message):
        study(book(500, seed=0), incumbent=rule)


@pytest.mark.parametrize("cutoff", [None, 0.7])
def test_a_fitted_model_keeps_its_own_cutoff_whatever_the_objective(study, cutoff):
    past, table = book(1000, seed=1), book(1000, seed=0).drop(columns="score")
    model = make_pipeline(StandardScaler(), LogisticRegression()).fit(past[FEATURES], past["good"])
    today = study(table, incumbent={"model": model, "cutoff": cutoff}).predictions("baseline", classifier="incumbent")
    chances = model.predict_proba(table.loc[today["row"], FEATURES])[:, 1]
    assert today["decision"].tolist() == (chances > (cutoff or 0.5)).tolist()


@pytest.mark.parametrize("imputes", [False, True])
def test_a_fitted_model_gets_categories_as_it_learned_them(study, imputes):
    table = book(1000, seed=0).drop(columns="score")
    table["branch"] = np.where(table["merit"] > 0, "02134", "02139")
    as_pandas_reads = table[FEATURES].astype({"branch": int})
    encoder = make_pipeline(
        *[SimpleImputer(strategy="most_frequent")] * imputes, OneHotEncoder(handle_unknown="ignore")
    )
    model = make_pipeline(make_column_transformer((encoder, ["branch"])), LogisticRegression())
    model.fit(as_pandas_reads, table["good"])
    today = study(table, ["baseline"], incumbent=model).predictions("baseline", classifier="incumbent")
    np.testing.assert_allclose(today["score"], model.predict_proba(as_pandas_reads.iloc[today["row"]])[:, 1], 1e-6)


def test_a_model_that_remembers_the_test_rows_is_refused(study):
    past, table = book(1000, seed=1), book(1000, seed=0).drop(columns="score")
    forest = RandomForestClassifier(20, random_state=0)
    with pytest.raises(InputError, match="trained on test rows"):
        study(table, incumbent=forest.fit(table[FEATURES], table["good"]))
    assert not study(table, incumbent=forest.fit(past[FEATURES], past["good"])).failures


def test_a_rare_label_under_accuracy_names_the_key_and_another_objective_mends_it(study):
    table = book(4000, seed=0).drop(columns="score")
    table["good"] |= np.random.default_rng(0).random(len(table)) < 0.6
    assert "--objective" in verdict(study(table, ["baseline", "reweighing"], objective="accuracy"))
    results = study(table, ["baseline", "reweighing"], objective="balanced-accuracy", frontiers=True)
    regret = results.summary.query("method == 'baseline' and metric == 'frontier_regret'")["mean"].item()
    assert "--objective" not in verdict(results)
    assert not results.leaderboard["near_constant"].any()
    assert abs(regret) < 0.05


class Broken(LogisticRegression):
    def predict_proba(self, X):
        raise RuntimeError("no license")


@pytest.mark.parametrize(
    "incumbent",
    [
        Broken(),
        LogisticRegression().fit(pd.DataFrame({"merit": [0, 1], "tenure": [1, 0]}), [0, 1]),
        make_pipeline(make_column_transformer((StandardScaler(), ["tenure"])), LogisticRegression()),
    ],
)
def test_an_incumbent_that_cannot_be_run_stops_the_study_before_any_method_trains(study, incumbent, monkeypatch):
    trained = []
    monkeypatch.setattr(Reweighing, "repair", lambda self, train: trained.append(self) or train)
    for _ in ("at first", "and with what the store has kept"):
        with pytest.raises(InputError, match="The incumbent cannot be run on data: "):
            study(book(500, seed=0), ["reweighing"], incumbent=incumbent)
    assert not trained


def test_a_score_at_the_cutoff_counts_as_equal_in_its_own_precision(study):
    table = book(800, seed=0)
    table["score"] = (table["score"] / 1000).round(1).astype("float32")
    today = study(table, ["baseline"], incumbent="score>=0.7").predictions("baseline", classifier="incumbent")
    assert today["decision"].tolist() == (table["score"][today["row"]] > 0.65).tolist()


def test_a_fitted_model_sees_the_rare_categories_that_it_knows(study):
    table = book(1000, seed=0).drop(columns="score")
    table["branch"] = np.where(table.index < 120, "b" + (table.index // 3).astype(str), table["branch"].astype(str))
    model = make_pipeline(make_column_transformer((OneHotEncoder(), ["branch"])), LogisticRegression())
    model.fit(table[FEATURES], table["good"])
    results = study(table, incumbent={"model": model, "unseen": True})
    today = results.predictions("baseline", classifier="incumbent")
    expected = model.predict_proba(table.loc[today["row"], FEATURES])[:, 1]
    np.testing.assert_allclose(today["score"], expected, 1e-6)
    refitted = results.refit("baseline", classifier="incumbent")
    np.testing.assert_allclose(refitted.predict_proba(table.loc[today["row"]])[:, 1], expected, 1e-6)
