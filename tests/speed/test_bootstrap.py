"""1,000 bootstrap draws of four signed gaps on as many rows as Adult's training set, ours and fairlearn's."""

import numpy as np
import pytest
from fairlearn.metrics import MetricFrame, selection_rate, true_positive_rate

from evenhand.metrics import METRICS
from evenhand.metrics.intervals import DRAWS, Intervals
from evenhand.metrics.predictions import Predictions

ROWS = 31_655
RATES = {
    "risk_difference": selection_rate,
    "equal_opportunity": true_positive_rate,
    "joint_risk_difference": lambda y, decided: np.mean(y * decided),
    "dataset_risk_difference": lambda y, decided: np.mean(y),
}

pytestmark = pytest.mark.benchmark(group="bootstrap")


@pytest.fixture(scope="module")
def rows():
    rng = np.random.default_rng(0)
    groups = (rng.random(ROWS) < 0.675).astype(int)
    y = (rng.random(ROWS) < 0.11 + 0.2 * groups).astype(int)
    return y, (rng.random(ROWS) < np.where(y, 0.5 + 0.1 * groups, 0.02 + 0.08 * groups)).astype(int), groups


def our_intervals(y, decided, groups):
    intervals = Intervals(Predictions(y, decided, groups, ("Female", "Male"), privileged="Male"))
    found = [intervals.estimate(METRICS[name]) for name in RATES]
    return np.array([(one.low, one.high) for one in found])


def fairlearns_intervals(y, decided, groups):
    options = {"n_boot": DRAWS, "ci_quantiles": [0.025, 0.975], "random_state": 0}
    frame = MetricFrame(metrics=RATES, y_true=y, y_pred=decided, sensitive_features=groups, **options)
    return np.array(
        [ends[list(RATES)] for ends in frame.difference_ci()]
    ).T  # Each gap is far above 0: no sign is lost.


def test_evenhand(benchmark, rows):
    low, high = benchmark(our_intervals, *rows)[0]
    assert low < 0.255 - 0.0728 < high  # The selection rates that the rows were drawn with.


def test_fairlearn_gives_the_same_ends(benchmark, rows):
    theirs = benchmark.pedantic(fairlearns_intervals, args=rows, rounds=1)
    benchmark.extra_info["largest difference between ends"] = np.abs(theirs - our_intervals(*rows)).max()
    assert our_intervals(*rows) == pytest.approx(theirs, abs=0.005)
