import json
import shutil
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from evenhand.bench import Study, report, run
from evenhand.bench.analysis.regret import Frontiers
from evenhand.bench.analysis.selection import choose
from evenhand.bench.running.recorders.frontier import Frontier, frontier_record
from evenhand.bench.store.archives import Store
from evenhand.bench.store.record import Record
from evenhand.bench.store.records import Records
from evenhand.datasets.splits import three_way
from evenhand.methods import Baseline, Strength
from evenhand.metrics import METRICS, Counts
from evenhand.reports.context import DatasetInfo, GroupInfo

GAP = METRICS["risk_difference"]


def counts(first, second, wrong=0):
    """Two groups of 100, of whom so many are selected. All but ``wrong`` of the first group's decisions are right."""
    return Counts(
        np.array([[[100 - first, wrong], [0, first - wrong]], [[100 - second, 0], [0, second]]]), ("a", "b"), 0
    )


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


def test_the_choice_is_the_most_accurate_setting_within_the_budget():
    settings = [counts(60, 30), counts(40, 44, wrong=5), counts(40, 40, wrong=9)]
    assert [choose(settings, GAP, budget) for budget in (0.5, 0.05, 0.01)] == [0, 1, 2]
    assert choose(settings[:2], GAP, 0.01) == 1  # None meets it, and this comes nearest.
    rejects_everyone = Counts(np.array([[[50, 0], [50, 0]]] * 2), ("a", "b"), 0)
    assert choose([rejects_everyone, settings[0]], GAP, 0.01) == 1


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


def test_the_findings_name_the_winner_and_never_call_a_tie_equal(results):
    (findings,) = results.document.findings
    winner = results.leaderboard.query("budget == 0.05 and best").iloc[0]
    verdict = next(text for text in findings.paragraphs if "within 0.05" in text)
    assert f"is {results.manifest.context.methods[winner['method']].title}" in verdict
    assert f"with accuracy {winner['accuracy']:.3f}" in verdict
    assert "That does not make them equal" in verdict
    assert "uses each person's group" in verdict


def test_results_display_in_a_notebook(results):
    assert "Leaderboard for demographic parity within 0.05" in results._repr_html_()
    (axes,) = results.plots["tradeoff-loans-demographic-parity"].draw().axes
    (baseline,) = (line for line in axes.lines if line.get_label() == "Baseline")
    expected = results.leaderboard.query("budget == 0.05 and method == 'baseline'")[["gap", "accuracy"]].to_numpy()
    np.testing.assert_allclose(baseline.get_xydata(), expected)


def test_regret_is_read_off_the_frontier_with_the_same_access():
    aware = np.stack([counts(40, 40, wrong=10).table, counts(60, 40).table])  # 0.95 at a gap of 0, and 1 at 0.2.
    unaware = np.stack([counts(40, 40, wrong=30).table, counts(60, 40).table])
    arrays = {"frontier/demographic-parity/aware": aware, "frontier/demographic-parity/unaware": unaware}
    groups = dict.fromkeys("ab", GroupInfo(rows=10, people=10, base_rate=0.5))
    dataset = DatasetInfo(
        name="", id="", protected="", title="", groups=groups, privileged="a", card={}, notes=[], sha256=""
    )
    frontiers, method = Frontiers(Record(arrays), dataset), counts(40, 50, wrong=20)  # 0.9 at a gap of −0.1.
    (with_group, *_), (without, _, odds) = (frontiers.regrets(method, uses_group) for uses_group in (True, False))
    assert (with_group.value, without.value) == pytest.approx((0.075, 0.025))
    assert odds.note == "there is no frontier for equalized odds that does not use the group"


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


@pytest.fixture
def small_run(tmp_path, no_charts):
    def run_it(datasets, methods, **keys):
        study = Study(name="small", datasets=datasets, methods=methods, seeds=3, frontiers=False, **keys)
        return run(study, out=tmp_path, jobs=1, quiet=True)

    return run_it


def said(results):
    return " ".join(results.document.findings[0].paragraphs)


def test_seeds_stay_paired_and_a_lost_method_is_named(small_run, make_loans):
    class Twin(Baseline):
        control, strength = False, Strength("flavor", grid=("odd", "even"))

        def __init__(self, *, flavor="odd", classifier="logistic", random_state=None):
            super().__init__(classifier=classifier, random_state=random_state)
            self.flavor = flavor

        def repair(self, train):
            return train if (self.flavor == "odd") == self.seed_ % 2 else 1 / 0

    results = small_run([make_loans(600)], ["baseline", {"id": "twin", "given": Twin, "sweep": True}], budgets=[1])
    assert "Twin (flavor=even or odd)" in said(results)
    assert "costs 0.000 (95% interval 0.000 to 0.000)" in said(results)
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


def test_comparisons_carry_holms_correction_of_the_corrected_t_test(results):
    on_test = results.tidy.query("metric == 'accuracy' and split == 'test'").set_index(["method", "params", "seed"])
    accuracy = on_test["value"].to_dict()
    chosen = results.leaderboard.query("budget == 0.05 and eligible")
    by_seed = [
        np.array([accuracy[method, json.dumps(params), seed] for seed, params in enumerate(json.loads(settings))])
        for method, settings in zip(chosen["method"], chosen["params_by_seed"], strict=True)
    ]
    t = [abs((a - b).mean()) / (a - b).std(ddof=1) / np.sqrt(1 / 4 + 0.3 / 0.525) for a, b in combinations(by_seed, 2)]
    found = pd.read_csv(results.folder / "comparisons.csv").query("budget == 0.05")["p_holm"]
    assert len(found) == 3
    assert 1 < found.min() / (3 * 2 * stats.t.sf(max(t), 3)) < 1.5  # The base rates add a little variance.


def test_a_collapsed_baseline_is_not_called_fair(small_run, make_loans):
    data = make_loans(600)
    results = small_run([replace(data, y=(data.y.index.to_series() % 12 == 0).astype(int))], ["baseline", "reweighing"])
    assert "nearly everyone the same decision" in said(results)
    assert "needs no fairness method" not in said(results)


def test_an_undefined_gap_gives_no_verdict(small_run, make_loans):
    data = make_loans(600)
    data = replace(data, y=data.y * (data.groups == "a"))
    results = small_run([data], ["baseline", "prejudice-remover"], criteria=["equal-opportunity"])
    assert "cannot be checked" in said(results)
    assert "group b has no rows with the favorable label" in said(results)


def test_datasets_whose_names_look_alike_in_a_path_keep_their_own_files(small_run, make_loans):
    results = small_run([replace(make_loans(300), name=name) for name in ("贷款", "招聘")], ["constant"], budgets=[0.1])
    assert len([name for name in results.tables if name.startswith("leaderboard")]) == 2


def test_a_setting_taught_by_a_useless_rule_is_passed_over():
    assert choose([counts(40, 40), counts(40, 40, wrong=5)], GAP, 0.05, useless=[0]) == 1


def test_the_teachers_useless_rule_on_compas_cannot_win(small_run):
    results = small_run(["compas"], ["unaware-threshold:gap=0.03"], budgets=[0.2])
    assert results.leaderboard[["near_constant", "eligible"]].to_numpy().tolist() == [[True, False]]
    assert results.tidy.query("metric == 'near_constant' and split != ''")["value"].sum() == 0


def test_a_perfect_classifiers_gap_is_as_uncertain_as_the_base_rates(small_run, german):
    results = small_run([replace(german, X=german.X.assign(answer=german.y))], ["baseline"], classifiers=["tree"])
    men, women = (rate * (1 - rate) / rows for rate, rows in [(499 / 690, 690), (201 / 310, 310)])
    summary = results.summary.query("split == 'test'").set_index(["metric", "group"])
    half_widths, standing = summary["high"] - summary["mean"], results.leaderboard.iloc[0]
    assert half_widths["risk_difference", ""] == pytest.approx(1.96 * np.sqrt(men + women), rel=1e-3)
    assert half_widths["selection_rate", "female"] == pytest.approx(1.96 * np.sqrt(women), rel=1e-3)
    assert half_widths["equal_opportunity", ""] == 0
    assert standing["gap_high"] - standing["gap"] == pytest.approx(1.96 * np.sqrt(men + women), rel=1e-3)
