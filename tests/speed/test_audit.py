"""Whole audits of a million rows, one beside a fairlearn script that gives no intervals, and a scan beside aif360's."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from evenhand.bench import audit

ROWS = 1_000_000
OURS = "from evenhand.bench.cli import app; app()"
OPTIONS = "--label paid --prediction lent --favorable yes --protected sex --format json"
SCORED = "--label paid --favorable 1 --score score --threshold 0.5 --format json"
SCORED += " --protected sex --protected race --protected age>40"
FAIRLEARN = """
import sys, pandas
from fairlearn.metrics import MetricFrame, false_positive_rate, selection_rate, true_positive_rate
table = pandas.read_csv(sys.argv[1])
rates = {"selection": selection_rate, "tpr": true_positive_rate, "fpr": false_positive_rate}
frame = MetricFrame(metrics=rates, y_true=table.paid == "yes", y_pred=table.lent == "yes", sensitive_features=table.sex)
print(frame.difference()["selection"])
"""

pytestmark = pytest.mark.benchmark(group="audit of a million rows")


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    rng = np.random.default_rng(0)
    sex = rng.choice(["female", "male"], ROWS)
    lent = np.where(rng.random(ROWS) < np.where(sex == "male", 0.6, 0.4), "yes", "no")
    income = rng.normal(3000, 900, ROWS).round(2)
    path = tmp_path_factory.mktemp("audit") / "decisions.csv"
    pd.DataFrame({"sex": sex, "income": income, "paid": rng.choice(["yes", "no"], ROWS), "lent": lent}).to_csv(path)
    return path


def people(rows, rng):
    return pd.DataFrame(
        {
            "sex": rng.choice(["female", "male"], rows),
            "race": rng.choice([*"ABCDE"], rows, p=[0.5, 0.2, 0.15, 0.1, 0.05]),
            "age": rng.integers(19, 59, rows),
            "region": rng.choice(["North", "South", "East", "West", "Center"], rows),
            "income": rng.lognormal(8, 0.5, rows).round(-1),
            "job": rng.choice([f"job {number}" for number in range(12)], rows),
            "children": rng.integers(4, size=rows),
        }
    )


def is_planted(table):
    return (table["sex"] == "female") & (table["age"] > 50) & (table["region"] == "North")


def timed(benchmark, *arguments):
    return benchmark.pedantic(subprocess.check_output, args=([sys.executable, "-c", *arguments],), rounds=3)


def test_evenhand(benchmark, file):
    found = json.loads(timed(benchmark, OURS, "audit", file, *OPTIONS.split()))
    assert found["metrics"]["risk_difference"]["value"] == pytest.approx(0.2, abs=0.005)


def test_fairlearn(benchmark, file):
    assert float(timed(benchmark, FAIRLEARN, file)) == pytest.approx(0.2, abs=0.005)


@pytest.fixture(scope="module")
def scored_file(tmp_path_factory):
    table = people(ROWS, np.random.default_rng(0))
    rng = np.random.default_rng(1)
    table["score"] = rng.beta(2, 2, ROWS) * np.where(is_planted(table), 0.8, 1)
    table["paid"] = (rng.random(ROWS) < table["score"]).astype(int)
    path = tmp_path_factory.mktemp("audit") / "scores.csv"
    table.to_csv(path, index=False)
    return path


@pytest.mark.benchmark(group="audit of a million scores by three attributes")
@pytest.mark.parametrize("scan", [[], ["--scan"]], ids=["without a scan", "with a scan"])
def test_scores(benchmark, scored_file, scan):
    found = json.loads(timed(benchmark, OURS, "audit", scored_file, *SCORED.split(), *scan))
    assert len(found["breakdowns"]) == 4
    assert not scan or "region is North" in found["scan"]["subgroups"][0]["conditions"]


@pytest.fixture(scope="module")
def planted():
    """50,000 rows, of which a subgroup of 2% is selected 0.15 less often."""
    rng = np.random.default_rng(0)
    table = people(50_000, rng)
    return table.assign(lent=(rng.random(len(table)) < 0.5 - 0.15 * is_planted(table)).astype(int))


@pytest.mark.benchmark(group="scan of 50,000 rows")
def test_our_scan(benchmark, planted):
    roles = {"prediction": "lent", "selected": 1, "protected": "sex", "scan": True}
    found = benchmark.pedantic(audit, args=(planted,), kwargs=roles, rounds=3)
    assert "region is North" in found.scan.subgroups[0].conditions


@pytest.mark.benchmark(group="scan of 50,000 rows")
def test_aif360s_scan(benchmark, planted):
    from aif360.detectors.mdss_detector import bias_scan

    # It takes only categories, and without a penalty it finds noise. Its ten restarts are its default.
    ages, incomes = (planted["age"] - 1) // 10, pd.qcut(planted["income"], 10, labels=False)
    columns = planted.drop(columns="lent").assign(age=ages, income=incomes)
    subset, _ = benchmark.pedantic(bias_scan, args=(columns, planted["lent"]), kwargs={"penalty": 2}, rounds=1)
    assert subset["region"] == ["North"]
