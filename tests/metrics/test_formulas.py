import fairlearn.metrics
import numpy as np
import pandas as pd
import pytest
import sklearn.metrics

from evenhand.metrics import METRICS, Counts
from evenhand.metrics.predictions import Predictions

Y, GROUPS = [0, 1, 1, 1, 1, 0], [0, 0, 0, 1, 1, 1]
GAPS = ["risk_difference", "joint_risk_difference", "equal_opportunity", "equalized_odds", "npi"]


def values(counts, *names):
    return [METRICS[name].measure(counts)[0] for name in names]


@pytest.mark.parametrize(
    ("predictions", "expected"),
    [([0, 1, 1, 0, 1, 1], [0, 1 / 3, 1 / 2, 1, 0]), ([1, 1, 0, 0, 1, 0], [1 / 3, 0, 0, 1, 0.081704])],
)
def test_the_hiring_example_of_stanford_cs335(predictions, expected):
    counts = Counts.of(Y, predictions, GROUPS, ["H", "W"], privileged="H")
    assert values(counts, *GAPS) == pytest.approx(expected, abs=1e-6)


def test_the_other_privileged_group_flips_signed_gaps_only():
    counts = Counts.of(Y, [1, 1, 0, 0, 1, 0], GROUPS, ["H", "W"], privileged="W")
    assert values(counts, "risk_difference", "disparate_impact", "equalized_odds") == pytest.approx([-1 / 3, 2, 1])


def test_propublicas_error_rates():
    # Not reoffending and not being flagged are the favorable sides.
    counts = Counts(np.array([[[1369, 532], [805, 990]], [[505, 461], [349, 1139]]]), ("Black", "White"))
    assert 1 - counts.tpr == pytest.approx([0.4485, 0.2345], abs=5e-5)
    assert counts.fpr == pytest.approx([0.2799, 0.4772], abs=5e-5)


@pytest.mark.parametrize("groups", [2, 3, 6])
def test_metrics_equal_fairlearns_and_scikit_learns(groups):
    rng = np.random.default_rng(groups)
    s = rng.integers(groups, size=600)
    y = (rng.random(600) < 0.3 + 0.05 * s).astype(int)
    scores = (y + rng.normal(0.1 * s, 0.8)).round(1)
    decided = (scores > 0.5).astype(int)
    counts = Counts.of(y, decided, s, list("abcdef")[:groups])
    expected = {
        "accuracy": sklearn.metrics.accuracy_score(y, decided),
        "balanced_accuracy": sklearn.metrics.balanced_accuracy_score(y, decided),
        "risk_difference": fairlearn.metrics.demographic_parity_difference(y, decided, sensitive_features=s),
        "disparate_impact": fairlearn.metrics.demographic_parity_ratio(y, decided, sensitive_features=s),
        "equal_opportunity": fairlearn.metrics.equal_opportunity_difference(y, decided, sensitive_features=s),
        "equalized_odds": fairlearn.metrics.equalized_odds_difference(y, decided, sensitive_features=s),
        "prejudice_index": sklearn.metrics.mutual_info_score(decided, s),
        "npi": sklearn.metrics.normalized_mutual_info_score(decided, s, average_method="geometric"),
        "nmi": sklearn.metrics.normalized_mutual_info_score(decided, y, average_method="geometric"),
        "pi_over_mi": sklearn.metrics.mutual_info_score(decided, s) / sklearn.metrics.mutual_info_score(decided, y),
    }
    assert values(counts, *expected) == pytest.approx(list(expected.values()))
    rows = Predictions(y, y, np.zeros_like(y), ("all",), scores=scores)
    assert METRICS["auc"].measure(rows)[0] == pytest.approx(sklearn.metrics.roc_auc_score(y, scores))


def test_signed_metrics_equal_aif360s_with_the_sign_turned():
    from aif360.sklearn import metrics

    rng = np.random.default_rng(0)
    s, y, decided = rng.integers(2, size=(3, 400))
    labels, options = pd.Series(y, index=pd.Index(s, name="s")), {"prot_attr": "s", "priv_group": 1}
    counts = Counts.of(y, decided, s, ["other", "privileged"], privileged="privileged")
    assert values(counts, "risk_difference", "equal_opportunity", "disparate_impact") == pytest.approx(
        [
            -metrics.statistical_parity_difference(labels, decided, **options),
            -metrics.equal_opportunity_difference(labels, decided, **options),
            metrics.disparate_impact_ratio(labels, decided, **options),
        ]
    )


@pytest.mark.parametrize(
    ("y", "predictions", "metric", "reason"),
    [
        ([0, 1, 1, 0, 0, 0], [0, 1, 0, 1, 0, 0], "equal_opportunity", "group W has no rows with the favorable label"),
        ([0, 1, 1, 1, 1, 1], [0, 1, 0, 1, 0, 0], "equalized_odds", "group W has no rows with the unfavorable label"),
        (Y, [0] * 6, "npi", "everyone gets the same decision"),
        (Y, [0, 0, 0, 1, 0, 0], "disparate_impact", "nobody in group H gets the favorable decision"),
    ],
)
def test_missing_evidence_is_undefined_and_says_why(y, predictions, metric, reason):
    value, note = METRICS[metric].measure(Counts.of(y, predictions, GROUPS, ["H", "W"], privileged="H"))
    assert np.isnan(value)
    assert note == reason


def test_a_group_without_rows_makes_the_gap_undefined():
    value, note = METRICS["risk_difference"].measure(Counts.of(Y, Y, GROUPS, ["H", "W", "absent"]))
    assert np.isnan(value)
    assert note == "group absent has no rows"


@pytest.mark.parametrize(("selected", "expected"), [(0, True), (5, True), (6, False), (94, False), (95, True)])
def test_near_constant_is_under_a_fifth_of_the_rarer_label(selected, expected):
    rows = np.arange(100)
    assert Counts.of(rows < 30, rows < selected, rows % 2, ["a", "b"]).near_constant == expected
