from importlib.metadata import EntryPoint

import numpy as np
import pytest
from sklearn.metrics import matthews_corrcoef

from evenhand.datasets import InputError
from evenhand.methods.plugins import load_plugins
from evenhand.metrics import METRICS, Counts, metric, registry
from evenhand.metrics.intervals import Intervals
from evenhand.metrics.predictions import Predictions

MINE = '''
from evenhand.metrics import metric

@metric(better="zero", gap=True)
def npv_gap(counts):
    """The gap in the share of refusals that are right."""
    refused = counts.table[:, :, 0]
    return counts.gap(refused[:, 0] / refused.sum(axis=1))
'''


def load(folder, code):
    (folder / "mine.py").write_text(code)
    return load_plugins([folder / "mine.py"])


def test_a_files_gap_is_a_metric_and_a_criterion_for_that_run_alone(tmp_path):
    metrics = load(tmp_path, MINE).metrics
    counts = Counts(np.array([[[30, 5], [10, 5]], [[20, 5], [20, 5]]]), ("a", "b"), privileged=0)
    assert metrics["npv_gap"].measure(counts) == (0.25, "")
    assert metrics["npv_gap"].meaning == "The gap in the share of refusals that are right."
    assert metrics.criterion("npv_gap").tradeoff_score in metrics
    assert "npv_gap" not in METRICS
    assert "npv_gap" not in load_plugins([]).metrics


def test_a_plugins_interval_is_that_of_the_same_built_in_metric(tmp_path, rows_of):
    code = MINE.replace("refused[:, 0] / refused.sum(axis=1)", "counts.tpr")
    intervals = Intervals(rows_of([[[30, 5], [10, 45]], [[20, 5], [20, 15]]], privileged="a"))
    twin = load(tmp_path, code).metrics["npv_gap"]
    assert intervals.estimate(twin) == intervals.estimate(METRICS["equal_opportunity"])


def test_a_metric_of_rows_can_call_scikit_learn():
    @metric(better="higher", reads="rows")
    def mcc(rows):
        """Matthews's correlation."""
        return matthews_corrcoef(rows.labels, rows.decisions, sample_weight=rows.weights)

    labels, decisions, groups = np.random.default_rng(0).integers(2, size=(3, 200))
    rows = Predictions(labels, decisions, groups, ("a", "b"))
    assert load_plugins([mcc]).metrics["mcc"].measure(rows)[0] == pytest.approx(matthews_corrcoef(labels, decisions))
    found = Intervals(rows, draws=100).estimate(mcc)
    low, high = found.low, found.high
    assert high - low == pytest.approx(2 * 1.96 / np.sqrt(200), rel=0.25)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("npv_gap", "accuracy", "In mine.py: The metric id 'accuracy' is taken"),
        ("npv_gap", "npi_noise_floor", "'npi_noise_floor' is taken"),
        ("counts.table", "counts.tabel", "failed on made-up rows: AttributeError"),
        ("counts.gap(", "(", "must return one value"),
        ('"zero"', '"higher"', "is a gap, so"),
        ('"zero"', '"smaller"', "The choices are: 'higher'"),
        ('"""The gap in the share of refusals that are right."""', "", "docstring"),
    ],
)
def test_a_faulty_metric_is_refused_when_its_file_is_loaded(old, new, message, tmp_path):
    with pytest.raises(InputError, match=message):
        load(tmp_path, MINE.replace(old, new))


def test_a_metric_that_ignores_weights_is_refused():
    @metric(better="higher", reads="scores")
    def mean_score(rows):
        """The mean score."""
        return rows.scores.mean()

    with pytest.raises(ValueError, match=r"must count each row by rows\.weights"):
        METRICS.including([mean_score])


def test_an_installed_packages_metric_is_found_by_its_entry_point(tmp_path, monkeypatch):
    (tmp_path / "their_metrics.py").write_text(MINE)
    monkeypatch.syspath_prepend(tmp_path)
    entry = EntryPoint("npv_gap", "their_metrics:npv_gap", "evenhand.metrics")
    monkeypatch.setattr(registry, "entry_points", lambda group: [entry] * (group == entry.group))
    assert registry.Registry()["npv_gap"].title == "Npv gap"


def test_look_ups_give_the_choices():
    with pytest.raises(KeyError, match="Try 'accuracy'"):
        METRICS["acuracy"]
    with pytest.raises(ValueError, match="The choices are: demographic-parity"):
        METRICS.criterion("x")
    with pytest.raises(ValueError, match="no gap between groups"):
        METRICS.criterion("f1")


def test_every_metric_says_what_it_means():
    assert [metric.id for metric in METRICS.values() if not metric.meaning.endswith(".")] == []
