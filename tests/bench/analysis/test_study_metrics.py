from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import accuracy_score, roc_auc_score

from evenhand.bench import report
from evenhand.datasets import InputError
from evenhand.datasets.encoding import OneHotEncoding
from evenhand.datasets.splits import three_way
from evenhand.metrics import consistency

NPV_GAP = '''
from evenhand.metrics import metric

@metric(title="NPV gap", better="zero", gap=True)
def npv_gap(counts):
    """The gap in the share of refusals that are right."""
    refused = counts.table[:, :, 0]
    return counts.gap(refused[:, 0] / refused.sum(axis=1))
'''
EXTRA_ROWS = '''
from evenhand.metrics import metric

@metric(better="zero", reads="synthetic table")
def extra_rows(real, synthetic):
    """The synthetic rows beyond the real ones' number."""
    return len(synthetic.X["income"]) - len(real.X["income"]) + 7
'''


@pytest.fixture
def plugin(tmp_path):
    def write(code, name="mine.py"):
        (tmp_path / name).write_text(code)
        return [tmp_path / name]

    return write


def on_test(results, metric, method="baseline"):
    return results.summary.query("split == 'test' and metric == @metric and method == @method")


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_plugins_gap_works_in_tables_intervals_and_as_a_criterion(small_run, make_loans, plugin):
    keys = {"metrics": ["accuracy", "npv_gap"], "criteria": ["npv_gap"], "budgets": [0.2]}
    results = small_run([make_loans(3000)], ["baseline", "reweighing"], plugin(NPV_GAP), **keys)
    refused = results.predictions("baseline").query("decision == 0")
    right = 1 - refused.groupby(["seed", "group"])["label"].mean().unstack()
    (found,) = on_test(results, "npv_gap").itertuples()
    assert found.mean == pytest.approx((right["a"] - right["b"]).mean())
    one_seed = 1.96 * np.sqrt((right * (1 - right) / refused.groupby(["seed", "group"]).size().unstack()).mean().sum())
    assert 0.6 * one_seed < found.high - found.mean < 1.5 * one_seed
    assert "NPV gap →0" in results.tables["main-loans"].headings
    assert "refusals that are right" in results.tables["main-loans"].to_markdown()
    assert results.leaderboard.set_index("method")["gap"]["baseline"] == pytest.approx(found.mean)
    assert len(on_test(results, "tradeoff_score_npv_gap", "reweighing")) == 1
    with pytest.raises(InputError, match="There is no metric 'npv_gap'"):
        small_run([make_loans(300)], ["baseline"], metrics=["npv_gap"])


def test_report_adds_a_metric_without_training_and_then_needs_its_plugin(small_run, make_loans, plugin, cli):
    folder = small_run([make_loans(600)], ["baseline"]).folder
    store = files(folder / "store")
    assert cli("report", folder, "--plugin", *plugin(NPV_GAP)).exit_code == 0
    assert "NPV gap" in (folder / "tables" / "added-metrics-loans.md").read_text(encoding="utf-8")
    assert files(folder / "store") == store
    before = files(folder)
    with pytest.raises(InputError, match=r"'npv_gap', from a plugin.*--plugin"):
        report(folder)
    assert files(folder) == before


def test_a_metric_that_fails_on_real_rows_is_named(small_run, make_loans, plugin):
    only_two_groups = NPV_GAP.replace("    refused =", "    first, second = counts.table\n    refused =")
    with pytest.raises(InputError, match=r"'npv_gap' failed: ValueError.*nothing is retrained"):
        small_run([make_loans(600, shares=(0.4, 0.3, 0.3))], ["baseline"], plugin(only_two_groups))


def test_a_plugin_measures_synthetic_tables_and_an_edit_counts(small_run, make_loans, plugin):
    for extra in (7, 8):
        results = small_run([make_loans(400)], ["causal-mgraph"], plugin(EXTRA_ROWS.replace("7", str(extra))), seeds=1)
        assert results.tidy.query("metric == 'extra_rows'")["value"].tolist() == [extra]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"metrics": ["profit_share"]}, "'profit_share', which needs threshold rules"),
        ({"metrics": ["copy_rate"]}, "needs a generator"),
        ({"metrics": ["frontier_regret"]}, "needs frontiers = true"),
        ({"metrics": ["tradeoff_score"], "split": {"validation": 0}}, "needs validation rows"),
        ({"metrics": ["consistency"], "split": {"protocol": "folds"}}, "needs a split that holds out"),
        ({"criteria": ["accuracy"]}, "cannot be a criterion"),
        ({"criteria": ["equalised-odds"]}, "Try 'equalized-odds'"),
        ({"own_method": "baseline", "budgets": []}, "need budgets and validation rows"),
    ],
)
def test_what_a_study_cannot_have_is_refused_before_training(keys, message, small_run, make_loans, tmp_path):
    with pytest.raises(InputError, match=message):
        small_run([make_loans(300)], ["baseline"], **keys)
    assert not (tmp_path / "out").exists()


def test_consistency_and_metrics_of_scores_are_measured_when_named(small_run, make_loans):
    data = make_loans(900)
    metrics = ["consistency", "group_auc", "calibration_error", "score_distance", "risk_difference_noise_floor"]
    results = small_run([data], ["baseline"], metrics=metrics, seeds=1)
    rows, split = results.predictions("baseline"), three_way(data, test=0.3, validation=0.25, seed=0)
    matrix = OneHotEncoding(data.X.iloc[split.train]).dense(data.X.iloc[rows["row"]])
    assert on_test(results, "consistency")["mean"].item() == pytest.approx(consistency(matrix, rows["decision"]))
    areas = [roc_auc_score(own["label"], own["score"]) for _, own in rows.groupby("group")]
    assert on_test(results, "group_auc")["mean"].tolist() == pytest.approx(areas)
    found = pd.concat([on_test(results, name) for name in metrics[:-1]])
    assert ((found["low"] < found["mean"]) & (found["mean"] < found["high"])).all()
    assert on_test(results, "risk_difference_noise_floor")["mean"].item() == pytest.approx(0.8 * 0.062, rel=0.2)


def test_weights_count_in_values_and_widen_intervals(small_run, make_loans):
    data = make_loans(1500)
    weights = pd.Series(np.where(np.arange(1500) % 10 == 0, 30.0, 1.0), index=data.y.index)
    plain = on_test(small_run([data], ["baseline"], seeds=1), "accuracy")
    results = small_run([replace(data, weights=weights)], ["baseline"], seeds=1)
    rows, found = results.predictions("baseline"), on_test(results, "accuracy")
    assert found["mean"].item() == pytest.approx(
        accuracy_score(rows["label"], rows["decision"], sample_weight=rows["weight"])
    )
    assert (found["high"] - found["low"]).item() > 1.7 * (plain["high"] - plain["low"]).item()
