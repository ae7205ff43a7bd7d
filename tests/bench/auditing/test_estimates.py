import numpy as np
import pandas as pd
import pytest
from fairlearn.metrics import MetricFrame, false_positive_rate, selection_rate, true_positive_rate
from sklearn.metrics import accuracy_score, precision_score

from evenhand.bench import audit

ROLES = {"label": "outcome", "prediction": "decision", "protected": "group", "favorable": "yes"}
PLUGIN = '''
from evenhand.metrics import metric

@metric(better="zero", gap=True)
def accuracy_gap(counts):
    """The gap between the groups' accuracies."""
    return counts.gap(counts.accuracy)

@metric(better="lower", by_group=True)
def refusal_rate(counts):
    """Each group's share of refusals."""
    return 1 - counts.selection_rate
'''


def test_intervals_resample_people():
    rng = np.random.default_rng(0)
    person = np.arange(1200) // 12
    holds_zero = []
    for _ in range(60):
        table = pd.DataFrame({"person": person, "group": person % 2, "lent": rng.integers(2, size=100)[person]})
        found = audit(table, prediction="lent", selected=1, protected="group", privileged=1, person="person")
        gap = found.metrics["risk_difference"]
        holds_zero.append(gap.low <= 0 <= gap.high)
        assert gap.high - gap.low == pytest.approx(2 * 1.96 * np.sqrt(2 * 0.25 / 50), rel=0.15)
    assert np.mean(holds_zero) >= 0.88  # Resampling rows would give about 0.43.


def test_weighted_rates_equal_fairlearns_and_uneven_weights_widen_intervals():
    rng = np.random.default_rng(1)
    y = rng.integers(2, size=900)
    decided = np.where(rng.random(900) < 0.7, y, 1 - y)
    table = pd.DataFrame({"y": y, "d": decided, "g": rng.choice([*"abc"], 900), "w": rng.lognormal(size=900)})
    roles = {"label": "y", "prediction": "d", "protected": "g", "favorable": 1}
    found = audit(table, **roles, weight="w")
    rates = {"selection_rate": selection_rate, "tpr": true_positive_rate, "fpr": false_positive_rate}
    rates |= {"precision": precision_score, "accuracy": accuracy_score}
    weights = {rate: {"sample_weight": table["w"]} for rate in rates}
    frame = MetricFrame(metrics=rates, y_true=y, y_pred=decided, sensitive_features=table["g"], sample_params=weights)
    for rate in rates:
        assert [group.rates[rate].value for group in found.groups.values()] == pytest.approx(list(frame.by_group[rate]))
        assert found.overall.rates[rate].value == pytest.approx(frame.overall[rate])
    assert found.four_fifths.value == pytest.approx(frame.ratio()["selection_rate"])
    weighted, plain = (one.overall.rates["selection_rate"] for one in (found, audit(table, **roles)))
    kish = np.sqrt(900 * (table["w"] ** 2).sum()) / table["w"].sum()
    assert (weighted.high - weighted.low) / (plain.high - plain.low) == pytest.approx(kish, rel=0.05)


def test_a_plugins_metrics_get_values_and_intervals(cli, audit_json, decisions, tmp_path):
    (tmp_path / "mine.py").write_text(PLUGIN)
    decisions({"A": (9, 10), "B": (2, 10)}).to_csv("a.csv", index=False)
    args = ["a.csv", *(word for name, value in ROLES.items() for word in (f"--{name}", value)), "--plugin", "mine.py"]
    found = audit_json(*args, "--privileged", "A")
    gap = found["metrics"]["accuracy_gap"]
    assert gap["low"] < gap["value"] == pytest.approx(0.4 - 0.5)
    assert found["groups"]["B"]["refusal_rate"] == pytest.approx(0.8)
    assert all(title in cli("audit", *args, "--format", "md").stdout for title in ("Accuracy gap", "Refusal rate"))
