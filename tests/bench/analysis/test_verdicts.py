import json
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from evenhand.bench import Study, report, run
from evenhand.bench.analysis.framing import context_of
from evenhand.bench.analysis.summary import COLUMNS, summarize_choices
from evenhand.bench.running.recorders.frontier import Frontier, frontier_record
from evenhand.bench.store.archives import Store
from evenhand.bench.store.folder import Records
from evenhand.datasets.splits import three_way
from evenhand.methods import Baseline, Strength
from evenhand.metrics.objective import Objective
from evenhand.reports.labels import classifier_title
from evenhand.reports.run_info import RunInfo, SettingId


class Stingy(Baseline):
    """Closes the gap by rejecting the favored group's weakest, and helps nobody."""

    control, needs_group = False, True

    def decide(self, scores, groups, rng):
        return scores > np.where(
            groups == "a", np.quantile(scores[groups == "a"], np.mean(scores[groups == "b"] <= 0.5)), 0.5
        )


class Lazy(Baseline):
    control = False

    def decide(self, scores, groups, rng):
        return scores > 0.0001


@pytest.fixture(scope="module")
def results(make_loans, tmp_path_factory):
    methods = [
        "baseline",
        "reweighing",
        {"id": "prejudice-remover", "sweep": True},
        "threshold-optimizer",
        Stingy,
        Lazy,
    ]
    study = Study(name="verdicts", datasets=[make_loans(8000)], methods=methods, budgets=[0.05, 0.15], seeds=4)
    return run(study, out=tmp_path_factory.mktemp("verdicts"), jobs=1, quiet=True)


def test_changing_the_test_rows_changes_no_choice(results, tmp_path, no_charts):
    store, rng = Store(tmp_path), np.random.default_rng(0)
    shutil.copy(results.folder / "manifest.json", tmp_path)
    for key, record in Records(results.folder, results.manifest).items():
        changed = {  # Now every test gap is near 0.
            place: replace(rows, labels=rng.permutation(rows.labels), groups=rng.permutation(rows.groups))
            for place, rows in record.predictions.items()
            if place.split == "test"
        }
        store.put(key, replace(record, predictions=record.predictions | changed))
    before, after = (
        found.leaderboard.set_index(["budget", "method"]).sort_index() for found in (results, report(tmp_path))
    )
    assert before[["params_by_seed", "eligible"]].equals(after[["params_by_seed", "eligible"]])
    assert (before["accuracy"] != after["accuracy"]).all()
    assert before["params_by_seed"][0.05, "prejudice-remover"] != before["params_by_seed"][0.15, "prejudice-remover"]


def test_only_a_real_method_within_the_budget_can_win(results):
    board = results.leaderboard.query("budget == 0.05").set_index("method")
    assert set(board.index[board["eligible"]]) == {"prejudice-remover", "threshold-optimizer", "stingy"}
    assert board.index[board["best"]].tolist() == [board.query("eligible")["accuracy"].idxmax()]
    assert board.loc["lazy", "validation_gap"] < 0.05
    assert board.index[board["near_constant"]].tolist() == ["lazy"]
    assert board.index[board["levels_down"]].tolist() == ["stingy"]
    assert board.loc["baseline", "outcome"] == "broke"
    assert results.leaderboard.query("budget == 0.15 and method == 'stingy'")["outcome"].item() == "held"


def test_the_findings_name_the_winner_and_its_cost_in_other_criteria(results):
    (part,) = results.document.parts
    winner = results.leaderboard.query("budget == 0.05 and best").iloc[0]
    verdict = next(text for text in part.findings if "within 0.05" in text)
    assert f"is {results.manifest.context.methods[winner['method']].title}" in verdict
    assert f"with accuracy {winner['accuracy']:.3f}" in verdict
    assert "uses each person's group" in verdict
    on_test = results.tidy.query("split == 'test' and metric == 'equalized_odds' and method == 'baseline'")
    assert f"its equalized odds gap goes from {on_test['value'].mean():.3f} to" in verdict


def test_results_display_in_a_notebook(results):
    assert "For demographic parity within 0.05" in results._repr_html_()
    (axes,) = results.plots["tradeoff-loans-demographic-parity"].draw().axes
    (baseline,) = (line for line in axes.lines if line.get_label() == "Baseline")
    expected = results.leaderboard.query("budget == 0.05 and method == 'baseline'")[["gap", "accuracy"]].to_numpy()
    np.testing.assert_allclose(baseline.get_xydata(), expected)


def test_frontiers_are_fitted_without_test_labels(make_loans):
    data = make_loans(1500)
    split = three_way(data, test=0.3, validation=0.25, seed=0)
    model = Frontier(random_state=0)
    model.begin(data)
    model.prepare(data.take(split.train))
    flipped = replace(data, y=data.y.mask(data.y.index.isin(split.test), 1 - data.y))
    usual, changed = (frontier_record(model, rows, split).arrays for rows in (data, flipped))
    assert len(usual) == 7
    for name in usual.keys() - {"frontier/gaps"}:
        np.testing.assert_allclose(usual[name], changed[name][..., ::-1, :], atol=1e-9)


def said(results):
    return " ".join(results.document.parts[0].findings)


def test_seeds_stay_paired_and_a_lost_method_is_named(small_run, make_loans):
    class Twin(Baseline):
        control, strength = False, Strength("flavor", grid=("odd", "even"))

        def __init__(self, *, flavor="odd", classifier="logistic", random_state=None):
            super().__init__(classifier=classifier, random_state=random_state)
            self.flavor = flavor

        def repair(self, train):
            return train if (self.flavor == "odd") == self.seed_ % 2 else 1 / 0

    results = small_run([make_loans(1200)], ["baseline", {"id": "twin", "given": Twin, "sweep": True}], budgets=[1])
    assert "Twin (flavor=even or odd)" in said(results)
    assert "costs 0.000 (95% interval" in said(results)
    assert "failed or skipped fits: Twin." in said(results)


def test_a_control_or_a_reversed_gap_cannot_win_and_a_loss_is_called_a_cost(small_run, make_loans):
    class Reversed(Stingy):
        def decide(self, scores, groups, rng):
            return scores > np.where(groups == "a", 0.99, 0.01)

    results = small_run([make_loans(2000)], ["baseline", "prejudice-remover", Reversed], budgets=[0.5])
    board = results.leaderboard.set_index("method")
    assert board.loc["baseline", "validation_gap"] < 0.5 < -board.loc["reversed", "gap"]
    assert not board["near_constant"].any()
    assert board.index[board["eligible"]].tolist() == ["prejudice-remover"]
    lost = board.loc["baseline", "accuracy"] - board.loc["prejudice-remover", "accuracy"]
    assert f"it costs {lost:.3f}" in said(results)


def test_a_collapsed_baseline_is_not_called_fair(small_run, make_loans):
    data = make_loans(600)
    results = small_run([replace(data, y=(data.y.index.to_series() % 12 == 0).astype(int))], ["baseline", "reweighing"])
    assert "nearly everyone the same decision" in said(results)
    assert "meets the budget on validation rows with no" not in said(results)


def test_an_undefined_gap_gives_no_verdict(small_run, make_loans):
    data = make_loans(600)
    data = replace(data, y=data.y * (data.groups == "a"))
    results = small_run([data], ["baseline", "prejudice-remover"], criteria=["equal-opportunity"])
    assert "cannot be checked" in said(results)
    assert "group b has no rows with the favorable label" in said(results)


def test_datasets_whose_names_look_alike_in_a_path_keep_their_own_files(small_run, make_loans):
    results = small_run([replace(make_loans(300), name=name) for name in ("贷款", "招聘")], ["constant"], budgets=[0.1])
    assert len([name for name in results.tables if name.startswith("leaderboard")]) == 2


def test_the_teachers_useless_rule_on_compas_cannot_win(small_run):
    results = small_run(["compas"], ["unaware-threshold:gap=0.03"], budgets=[0.2])
    assert results.leaderboard[["near_constant", "eligible"]].to_numpy().tolist() == [[True, False]]
    assert results.tidy.query("metric == 'near_constant' and split != ''")["value"].sum() == 0


def test_a_perfect_classifiers_gap_is_as_uncertain_as_the_base_rates(small_run, german):
    data = replace(german, X=german.X.assign(answer=german.y))
    results = small_run([data], ["baseline"], classifiers=["tree"], seeds=30, split={"test": 0.6})
    men, women = (rate * (1 - rate) / rows for rate, rows in [(499 / 690, 690), (201 / 310, 310)])
    summary = results.summary.query("split == 'test'").set_index(["metric", "group"])
    margins, row = summary["high"] - summary["mean"], results.leaderboard.iloc[0]
    assert margins["risk_difference", ""] == pytest.approx(1.96 * np.sqrt(men + women), rel=0.04)
    assert margins["selection_rate", "female"] == pytest.approx(1.96 * np.sqrt(women), rel=0.04)
    assert row["gap_high"] - row["gap"] == pytest.approx(margins["risk_difference", ""])


def test_on_one_seed_a_comparison_is_the_paired_test_of_its_rows(small_run, make_loans):
    results = small_run([make_loans(6000)], ["reweighing", "prejudice-remover:eta=60"], seeds=[7], budgets=[1])
    first, second = (
        rows["decision"] == rows["label"] for rows in map(results.predictions, results.leaderboard["method"])
    )
    expected = stats.ttest_rel(first.astype(int), second.astype(int))
    (found,) = pd.read_csv(results.folder / "comparisons.csv").itertuples()
    low, high = expected.confidence_interval()
    assert found.difference == pytest.approx((low + high) / 2)
    assert 1 < (found.difference_high - found.difference_low) / (high - low) < 1.05  # Unseen people add a little.
    assert results.leaderboard["could_be_best"].tolist() == [True, False]
    assert results.leaderboard["regret"].isna().all()


def test_a_tie_is_marked_and_never_called_equal(small_run, make_loans):
    class Plain(Baseline):
        control = False

    results = small_run([make_loans(6000)], ["reweighing", Plain, "prejudice-remover:eta=100"], budgets=[1])
    marked = results.leaderboard.set_index("method")["could_be_best"].to_dict()
    assert marked == {"plain": True, "reweighing": True, "prejudice-remover": False}
    assert "That does not make them equal" in said(results)


def test_german_credit_is_too_small_for_a_recommendation(small_run):
    methods = ["baseline", "reweighing", "prejudice-remover", "threshold-optimizer"]
    results = small_run(["german"], methods, budgets=[0.05, 0.2])
    assert results.leaderboard["eligible"].any()
    assert not results.leaderboard["best"].any()
    assert said(results).count("too small to rank, so nothing is recommended") == 2
    assert "most accurate choice" not in said(results)


def test_the_own_method_is_tested_against_each_other_in_accuracy_and_gap(small_run, make_loans):
    results = small_run(
        [make_loans(4000)], ["baseline", "constant", "reweighing", Stingy], own_method="stingy", budgets=[0.1]
    )
    board = results.leaderboard.set_index("method")
    found = pd.read_csv(results.folder / "own-method.csv").set_index(["other", "measure"])
    assert len(found) == 4
    against = found.loc["Baseline with logistic"]
    assert against["difference"]["accuracy"] == pytest.approx(
        board["accuracy"]["stingy"] - board["accuracy"]["baseline"]
    )
    assert against["difference"]["unfairness"] == pytest.approx(abs(board["gap"]["stingy"]) - board["gap"]["baseline"])
    assert "In fairness it is clearly ahead of 2 of 2 others, and behind 0." in said(results)
    assert "| worse |" in results.tables["own-method-loans-demographic-parity-0.1"].to_markdown()


def test_the_main_table_of_a_sweep_has_one_row_for_each_method(results):
    rows = [row for section in results.tables["main-loans"].sections for row in section.rows]
    assert len(rows) == 6
    (swept,) = (row for row in rows if row[0].text.startswith("Prejudice remover"))
    chosen = results.leaderboard.query("budget == 0.15 and method == 'prejudice-remover'")
    assert swept[1].text == f"{chosen['accuracy'].item():.3f}"
    winner = results.leaderboard.query("budget == 0.15 and best")["accuracy"].item()
    assert [row[1].text for row in rows if row[1].bold] == [f"{winner:.3f}"]
    assert len(results.tables["main-loans-every-setting"].sections[0].rows) > 6


def test_tuned_settings_are_one_contender(small_run, make_loans):
    classifiers = [{"id": "logistic", "tune": {"C": [1e-5, 1]}}]
    results = small_run([make_loans(1500)], ["baseline", "reweighing"], classifiers=classifiers, budgets=[1])
    assert results.leaderboard[["method", "classifier"]].to_numpy().tolist() == [
        ["reweighing", "logistic"],
        ["baseline", "logistic"],
    ]
    assert {name for names in results.leaderboard["classifier_by_seed"] for name in json.loads(names)} == {
        "logistic:C=1"
    }


def test_each_criterions_leaderboard_has_the_settings_that_aim_at_it(small_run, make_loans):
    criteria = ["demographic-parity", "equalized-odds"]
    results = small_run([make_loans(1500)], ["threshold-optimizer", "reject-option"], criteria=criteria, budgets=[0.1])
    aims = {
        (row.criterion, row.method): json.loads(row.params_by_seed)[0]["constraint"]
        for row in results.leaderboard.itertuples()
    }
    assert len(results.leaderboard) == 4
    assert [aims[criterion, "threshold-optimizer"] for criterion in criteria] == criteria
    assert "Aims at demographic parity" in results.tables["leaderboard-loans-equalized-odds-0.1"].to_markdown()


def test_a_ratios_budget_is_a_floor_whichever_group_is_ahead(small_run, make_loans):
    class Reversed(Stingy):
        def decide(self, scores, groups, rng):
            return scores > np.where(groups == "a", 0.95, 0.05)

    methods = ["baseline", "threshold-optimizer", Reversed]
    results = small_run([make_loans(5000)], methods, criteria=["impact-ratio"], budgets=[0.8])
    board = results.leaderboard.set_index("method")
    rates = results.predictions("reversed").groupby(["seed", "group"])["decision"].mean().unstack()
    assert board["gap"]["reversed"] == pytest.approx((rates["a"] / rates["b"]).mean())
    assert board["outcome"].to_dict() == {"threshold-optimizer": "held", "baseline": "broke", "reversed": "broke"}
    assert "For impact ratio of at least 0.8, the only method that qualifies is Threshold optimizer" in said(results)


def test_the_objective_chooses_the_setting_and_ranks(small_run, make_loans):
    class Cutoff(Baseline):
        control, strength = False, Strength("cutoff", grid=(0.5, 0.8))

        def __init__(self, *, cutoff=0.5, classifier="logistic", random_state=None):
            super().__init__(classifier=classifier, random_state=random_state)
            self.cutoff = cutoff

        def decide(self, scores, groups, rng):
            return scores > self.cutoff

    first = small_run([make_loans(4000)], ["baseline", {"id": "cutoff", "given": Cutoff, "sweep": True}], budgets=[1])
    assert json.loads(first.leaderboard["params_by_seed"][0]) == [{"cutoff": 0.5}] * 3
    profit = Objective("profit", gain=1, loss=4)
    first.manifest.context = first.manifest.context.model_copy(update={"objective": profit})
    (first.folder / "manifest.json").write_text(first.manifest.to_json())
    results = report(first.folder)
    assert json.loads(results.leaderboard["params_by_seed"][0]) == [{"cutoff": 0.8}] * 3
    rows = results.predictions("baseline")
    assert results.leaderboard["profit"][1] == pytest.approx((rows["decision"] * (5 * rows["label"] - 4)).mean())
    assert "it gains" in said(results)


def test_a_method_that_is_its_own_model_in_some_seeds_has_one_row():
    own, net = (SettingId("d", "sex", "m", "{}", classifier) for classifier in ("", "mlp"))
    rows = [
        (*setting, "real-to-real", seed, "test", "accuracy", "", "", value, "")
        for setting, value in [(own, 0.6), (net, 0.8)]
        for seed in (0, 1)
    ]
    context = context_of(RunInfo(title="", protocol="", datasets=[], methods={}))
    contenders = {(setting, ""): ("{}", setting.classifier) for setting in (own, net)}
    found = summarize_choices(pd.DataFrame(rows, columns=COLUMNS), [("", {0: own, 1: net})], contenders, [], context)
    assert [classifier_title(name, context) for name in found["classifier"]] == ["own model or mlp"]
    assert found["mean"].tolist() == pytest.approx([0.7])
