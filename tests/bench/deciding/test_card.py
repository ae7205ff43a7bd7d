import pickle
import re
import subprocess
from base64 import b64decode
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from evenhand.bench import Results, Study, merge, predict, run
from evenhand.datasets import InputError, from_frame

RATIO = {"criteria": ["impact-ratio"], "budgets": [0.8]}


def values(card, name):
    """Return a table's numbers and words, by row and heading."""
    (table,) = (table for table in card.tables if table.name == name)
    texts = pd.DataFrame([[cell.text for cell in row] for row in table.rows], columns=table.headings)
    texts = texts.set_index(table.headings[0]).map(lambda text: text.replace("−", "-").replace(",", ""))
    return texts.map(lambda text: float(text) if re.fullmatch(r"-?[\d.]+", text) else text)


def ratio(decisions, groups):
    rates = decisions.groupby(groups).mean()
    return rates.min() / rates.max()


def test_the_values_are_the_saved_models_own_beside_the_incumbents(run_book, make_book):
    results = run_book(["reweighing"], incumbent="score>=650", seeds=2, watch=["zip"], **RATIO)
    model = pickle.loads(pickle.dumps(results.refit(seed=1)))
    rows = make_book().iloc[results.predictions("reweighing", seed=1)["row"]]
    new, old, good = pd.Series(model.predict(rows) == 1, rows.index), rows["score"] >= 650, rows["repaid"] == "yes"

    found = values(model.card_, "results")
    expected = {
        "Profit ↑": [(accepted * np.where(good, 1, -4)).mean() for accepted in (new, old)],
        "Precision ↑": [good[accepted].mean() for accepted in (new, old)],
        "Impact ratio by sex →1": [ratio(accepted, rows["sex"]) for accepted in (new, old)],
        "Impact ratio by zip (watched) →1": [ratio(accepted, rows["zip"]) for accepted in (new, old)],
    }
    for name, (own, before) in expected.items():
        assert found.loc[name][:3].tolist() == pytest.approx([own, before, own - before], abs=6e-4)
    assert found.loc["Impact ratio by sex →1", "This model is"] == "better"
    assert f"ratio by sex is {ratio(new, rows['sex']):.3f}" in " ".join(model.notes_)

    by_sex = pd.DataFrame({"Accepted by this model": new, "Gained": new & ~old, "Lost": old & ~new})
    by_sex = by_sex.groupby(rows["sex"]).mean()
    np.testing.assert_allclose(values(model.card_, "groups").loc[by_sex.index, by_sex.columns], by_sex, atol=6e-4)

    bands = values(model.card_, "scores")
    lowest = model.predict_proba(rows)[:, 1] < float(bands.index[0].removeprefix("under "))
    assert bands.iloc[0][["Rows", "Share that is good"]].tolist() == pytest.approx(
        [lowest.sum(), good[lowest].mean()], abs=6e-4
    )
    assert "with a score above 0.8," in model.card_.to_markdown()


def test_the_card_says_which_rows_trained_the_model(run_book, make_book):
    results = run_book(["reweighing", "baseline"], rows=1000, **RATIO)
    model, of_all = results.refit(), results.refit(all_rows=True)
    assert model.profile_.rows == 525
    assert "525 training rows of seed 0, and not on its 175 validation rows or 300 test rows" in str(model.card_)
    assert list(values(model.card_, "results")) == ["This model", "Plain model", "Difference", "This model is"]
    assert "all 1,000 rows, so this very model was never tested" in str(of_all.card_)
    assert ([table.name for table in of_all.card_.tables], list(of_all.card_.banners)) == (["search"], [])
    assert list(values(results.refit("baseline").card_, "results")) == ["This model"]
    new = make_book(300, seed=1)
    assert model.fit(new, (new["repaid"] == "yes").astype(int)).card_ is None


def test_the_card_quotes_the_verdict_of_the_report_and_not_that_of_its_own_seed(run_book, no_charts):
    study = {"seeds": 3, "budgets": [0.3], "objective": "balanced-accuracy"}
    for rows, is_recommended in [(400, False), (600, True)]:  # One seed of 600 rows alone would recommend nothing.
        results = run_book(["reweighing", "baseline"], rows=rows, **study)
        assert results.leaderboard["best"].any() == is_recommended
        assert ("The report recommends no method" in str(results.refit().card_)) != is_recommended


def test_rows_that_only_set_the_cutoff_are_counted(run_book):
    card = run_book(["reweighing"], rows=2000, objective="select=0.3", **RATIO).refit("reweighing").card_
    assert re.search(r"1,050 training rows .* Of the training rows, 26\d only set how many it accepts", str(card))


@pytest.mark.parametrize("split", [{"validation": 0}, {"protocol": "folds", "folds": 2}])
def test_a_study_that_ranks_nothing_has_a_card(run_book, split):
    card = run_book(["reweighing", "baseline"], rows=600, split=split).refit("reweighing").card_
    assert "Nothing was ranked" in str(card)
    assert ("never tested" in str(card)) == ("folds" in split) == (not card.tables)


def test_a_numeric_label_gets_errors_in_its_own_unit(make_book, cli):
    table = make_book(800)[["sex", "zip", "branch", "debts", "score"]].replace(-999, 0)
    data = from_frame(table, label="score", favorable="high", protected="sex")
    study = Study(name="s", datasets=[data], methods=["baseline", "barycenter"], classifiers=["linear"], seeds=1)
    results = run(study, jobs=1, quiet=True)
    model, rows = results.refit("barycenter"), table.iloc[results.predictions("barycenter")["row"]]
    error = np.sqrt(np.mean((model.predict(rows) - rows["score"]) ** 2))
    assert values(model.card_, "results").loc["RMSE ↓", "This model"] == pytest.approx(error, abs=6e-4)
    assert not re.search("accept|good", str(model.card_), re.IGNORECASE)


@pytest.mark.parametrize(("features", "has_lots"), [(["zip", "branch"], True), (["income"], False)])
def test_a_lot_counts_only_where_it_moves_a_number_noticeably(features, has_lots, make_book, cli):
    table = make_book(800).assign(income=lambda book: book["score"] + np.random.default_rng(0).normal(0, 30, 800))
    data = from_frame(table[["sex", *features, "score"]], label="score", favorable="high", protected="sex")
    study = Study(name="s", datasets=[data], methods=["baseline", "barycenter"], classifiers=["linear"], seeds=1)
    card = run(study, jobs=1, quiet=True).refit("barycenter").card_
    assert ("It draws lots" in str(card)) == has_lots


def test_a_share_by_weight_is_called_one(run_book):
    results = run_book(["baseline"], roles={"weight": "income"}, objective={"select": 0.1})
    assert "about 10% of the total weight of rows" in " ".join(str(results.refit("baseline").card_).split())


def test_a_row_without_the_incumbents_score_costs_only_its_own_decision(run_book, make_book):
    model = run_book(["threshold-optimizer"], incumbent="score>=650").refit(
        "threshold-optimizer", classifier="incumbent"
    )
    found = model.decide(make_book(3).assign(score=[700, None, 600]))
    assert found["reason"].fillna("").tolist() == ["", "its 'score' is missing", ""]


@pytest.mark.parametrize("male", ["male", "<b>f</b>"], ids=["two groups remain", "one remains"])
def test_no_tiny_group_or_rare_value_is_named_and_names_stay_text(make_book, cli, male):
    table = make_book(600).drop(columns=["opened", "score", "debts"])
    table = table.replace({"female": "<b>f</b>", "male": male, "None": "South"})
    table.loc[:5, "sex"], table.loc[6:7, "branch"] = "Tinygroup", "Rareplace"
    table.loc[8:9, ["sex", "repaid"]] = "Gonegroup", None
    data = from_frame(table, label="repaid", favorable="yes", protected="sex", decimal=".")
    study = Study(name="s", datasets=[data], methods=["baseline", "reweighing"], seeds=1, watch=["branch"])
    card = run(study.replace(frontiers=False), jobs=1, quiet=True).refit("reweighing").card_
    assert not re.search(b"Tinygroup|Gonegroup|Rareplace", pickle.dumps(card))
    assert "leave out one group" in str(card)
    assert "Rows that are left out could change the findings" in str(card)
    assert ("&lt;b&gt;f" in card.to_html(), "<b>f" in card.to_html()) == (True, False)


def test_predict_writes_the_card_and_replaces_only_its_own(run_book, cli):
    results, page = run_book(["reweighing", "baseline"], rows=600, **RATIO), Path("out.csv.html")
    page.write_text("mine")
    with pytest.raises(InputError, match="never replaced"):
        predict(results, "book.csv", out="out.csv", force=True)
    assert (page.read_text(), Path("out.csv").exists()) == ("mine", False)

    page.unlink()
    assert "card is in out.csv.html" in cli("predict", "results", "book.csv", "--out", "out.csv").output
    assert page.read_text(encoding="utf-8") == results.refit().card_.to_html()
    Path("out.csv").unlink()
    with pytest.raises(InputError, match=r"out\.csv\.html exists and holds something else"):
        predict(results, "book.csv", out="out.csv", method="baseline")
    assert not Path("out.csv").exists()
    predict(results, "book.csv", out="out.csv", method="baseline", force=True)

    signed = page.read_bytes().replace(b"</h1>", b"</h1>Approved.")
    page.write_bytes(signed)
    with pytest.raises(InputError, match="never replaced"):
        predict(results, "book.csv", out="out.csv", force=True)
    assert page.read_bytes() == signed


def test_a_pipeline_has_a_short_name_that_cannot_join_two_models(make_loans, cli):
    for seed, scales in enumerate([True, False]):
        classifiers = [make_pipeline(StandardScaler(with_std=scales), LogisticRegression())]
        study = Study(name="s", datasets=[make_loans(300)], methods=["baseline"], classifiers=classifiers, seeds=[seed])
        results = run(study.replace(frontiers=False), out=f"run{seed}", jobs=1, quiet=True)
    assert set(results.tidy["classifier"]) - {""} == {"LogisticRegression pipeline"}
    assert "StandardScaler" not in f"{results.document.to_html()}{results.refit('baseline').card_}"
    with pytest.raises(InputError, match="given an object in Python"):
        Results.read("run1").refit("baseline")
    with pytest.raises(InputError, match="different models under the name"):
        merge(["run0", "run1"], out="both")


@pytest.mark.parametrize("privileged", [None, "female"])
def test_the_impact_ratio_has_one_name_and_direction_in_a_report(run_book, privileged):
    results = run_book(["reweighing", "baseline"], rows=600, roles={"privileged": privileged}, watch=["zip"], **RATIO)
    assert "Disparate impact" not in results.document.to_markdown()
    (main,) = (table for name, table in results.tables.items() if name.startswith("main"))
    assert ("Impact ratio →1" in main.headings) == (privileged is None)


def test_a_full_card_prints_on_two_pages_and_explains_its_terms(run_book, browser, program):
    methods = ["reweighing", "massaging", "drop-features", "threshold-optimizer", "baseline"]
    results = run_book(methods, rows=1500, incumbent="score>=650", seeds=2, watch=["zip", "income>40000"], **RATIO)
    predict(results, "book.csv", out="out.csv", quiet=True)
    browser.get(Path("out.csv.html").absolute().as_uri())
    Path("card.pdf").write_bytes(b64decode(browser.print_page()))
    printed = subprocess.check_output([program("pdftotext"), "-layout", "card.pdf", "-"], text=True)
    printed = printed.replace("\N{LATIN SMALL LIGATURE FI}", "fi")  # As Firefox prints it.
    assert printed.count("\f") == 2
    for term in ("Impact ratio", "Profit", "Precision", "Incumbent", "Logistic", "Seed", "Validation rows", "Watched"):
        assert re.search(rf"^\s*{term}  +[A-Z]\w* \w+ ", printed, re.MULTILINE), term
    assert results.manifest.context.datasets[0].sha256 in printed
