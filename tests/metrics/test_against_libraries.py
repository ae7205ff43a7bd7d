import numpy as np
import pandas as pd
import pytest
import sklearn.metrics as sk
from fairlearn.metrics import MetricFrame, false_positive_rate
from scipy.stats import ks_2samp
from sklearn.calibration import calibration_curve

from evenhand import metrics
from evenhand.metrics import METRICS
from evenhand.metrics.predictions import Predictions

RNG = np.random.default_rng(0)
GROUPS = RNG.integers(3, size=900)
SCORES = RNG.beta(2 + GROUPS, 3).round(3)
Y = (RNG.random(900) < SCORES ** (1 + GROUPS / 2)).astype(int)
DECIDED = (SCORES > 0.5).astype(int)
REPEATS = RNG.integers(1, 4, size=900)


def predictions(keep=slice(None), weights=None):
    return Predictions(Y[keep], DECIDED[keep], GROUPS[keep], ("a", "b", "c"), scores=SCORES[keep], weights=weights)


def by_group(function, predicted, weights):
    given = {"sample_weight": weights}
    return MetricFrame(metrics=function, y_true=Y, y_pred=predicted, sensitive_features=GROUPS, sample_params=given)


@pytest.mark.parametrize("weights", [None, RNG.exponential(size=900)], ids=["unweighted", "weighted"])
def test_metrics_equal_scikit_learns_and_fairlearns(weights):
    expected = {
        "precision": sk.precision_score(Y, DECIDED, sample_weight=weights),
        "recall": sk.recall_score(Y, DECIDED, sample_weight=weights),
        "f1": sk.f1_score(Y, DECIDED, sample_weight=weights),
        "auc": sk.roc_auc_score(Y, SCORES, sample_weight=weights),
        "fpr_gap": by_group(false_positive_rate, DECIDED, weights).difference(),
        "precision_gap": by_group(sk.precision_score, DECIDED, weights).difference(),
        "worst_group_accuracy": by_group(sk.accuracy_score, DECIDED, weights).group_min(),
        "group_auc": by_group(sk.roc_auc_score, SCORES, weights).by_group.to_numpy(),
        "auc_gap": by_group(sk.roc_auc_score, SCORES, weights).difference(),
    }
    for name, value in expected.items():
        assert METRICS[name].values(predictions(weights=weights)) == pytest.approx(value), name


def test_calibration_errors_follow_scikit_learns_curve():
    def error(y, scores):
        shares, means = calibration_curve(y, scores, n_bins=10)
        sizes = np.bincount(np.searchsorted(np.linspace(0, 1, 11)[1:-1], scores))
        return np.average(np.abs(shares - means), weights=sizes[sizes > 0])

    errors = [error(Y[group == GROUPS], SCORES[group == GROUPS]) for group in range(3)]
    assert METRICS["calibration_error"].values(predictions()) == pytest.approx(error(Y, SCORES))
    assert METRICS["group_calibration_error"].values(predictions()) == pytest.approx(errors)
    assert metrics.calibration_gap(Y, SCORES, sensitive_features=GROUPS) == pytest.approx(np.ptp(errors))


def test_scores_that_are_no_chances_have_no_calibration():
    with pytest.warns(RuntimeWarning, match="not all between 0 and 1"):
        assert np.isnan(metrics.calibration_gap(Y, 10 * SCORES, sensitive_features=GROUPS))


def test_the_score_distance_is_scipys_largest_between_two_groups():
    distances = [ks_2samp(SCORES[a == GROUPS], SCORES[b == GROUPS]).statistic for a, b in [(0, 1), (0, 2), (1, 2)]]
    assert metrics.score_distance(Y, SCORES, sensitive_features=GROUPS) == pytest.approx(max(distances))


def test_entropy_and_consistency_equal_aif360s():
    from aif360.sklearn import metrics as aif360

    X = np.column_stack([SCORES + RNG.normal(0, 0.1, 900), RNG.random(900)])
    expected = aif360.generalized_entropy_error(pd.Series(Y), DECIDED)
    assert metrics.generalized_entropy(Y, DECIDED) == pytest.approx(expected)
    assert metrics.consistency(X, DECIDED) == pytest.approx(aif360.consistency_score(X, DECIDED))


@pytest.mark.parametrize("name", [metric.id for metric in METRICS.declared if metric.can_measure(predictions())])
def test_a_weight_counts_as_so_many_rows(name):
    repeated = predictions(np.repeat(np.arange(900), REPEATS))
    assert METRICS[name].values(predictions(weights=REPEATS * 0.01)) == pytest.approx(METRICS[name].values(repeated))


def test_a_rows_influence_on_the_auc_is_the_change_that_more_of_it_makes():
    influence = METRICS["auc"].traits.influence(predictions(weights=REPEATS).rows("scores"))
    before = sk.roc_auc_score(Y, SCORES, sample_weight=REPEATS)
    for row in range(6):
        after = sk.roc_auc_score(Y, SCORES, sample_weight=REPEATS * (1 + 1e-4 * (np.arange(900) == row)))
        assert influence[row] == pytest.approx((after - before) / 1e-4, rel=1e-3)


def test_a_group_with_one_label_has_no_auc_and_is_named():
    rows = predictions((GROUPS != 1) | (Y == 0))
    assert METRICS["auc_gap"].measure(rows)[1] == "group b has no rows with the favorable label"
