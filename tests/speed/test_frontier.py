"""The best accuracy at each of 50 parity gaps, from a boosted model's scores on Adult, and many groups' frontiers."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from evenhand.bench.running.recorders.frontier import Frontier, frontier_record
from evenhand.datasets.splits import three_way
from evenhand.methods import Baseline
from evenhand.methods.solvers.thresholds import best_thresholds
from evenhand.metrics import Counts
from evenhand.metrics.formulas import accuracy

GAPS = np.linspace(0, 0.2, 50)

pytestmark = pytest.mark.benchmark(group="frontier")


@pytest.fixture(scope="module")
def rows(adult_split, fit):
    train, _ = adult_split
    scores = fit(Baseline(classifier="boosting", random_state=0), train).predict_proba(train.X)[:, 1]
    return scores, train.y.to_numpy(), train.group_codes


def frontier(scores, y, groups, gaps=GAPS):
    rules = best_thresholds(scores, y, groups, constraint="demographic-parity", gaps=gaps)
    return accuracy(Counts(rules.counts(scores, y, groups), ("Female", "Male")))


def test_evenhand(benchmark, rows):
    assert (np.diff(benchmark(frontier, *rows)) > -1e-12).all()


def test_oxonfair_is_nowhere_better(benchmark, rows):
    from oxonfair import FairPredictor, group_metrics

    scores, y, groups = rows

    def theirs():
        data = {"data": np.column_stack([1 - scores, scores]), "target": y, "groups": groups}
        predictor = FairPredictor(lambda chances: chances, data)
        predictor.fit(group_metrics.accuracy, group_metrics.demographic_parity, 0.02)  # This finds its whole frontier.
        return predictor.frontier[0]

    accuracies, gaps = benchmark(theirs)
    assert (frontier(*rows, gaps) >= accuracies - 1e-6).all()


def test_error_parity_agrees(benchmark, rows):
    from error_parity import RelaxedThresholdOptimizer

    scores, y, groups = rows

    def theirs():
        options = {"predictor": lambda given: given, "constraint": "demographic_parity"}
        return [
            1 - RelaxedThresholdOptimizer(tolerance=gap, **options).fit(scores, y, group=groups).cost() for gap in GAPS
        ]

    assert benchmark.pedantic(theirs, rounds=1) == pytest.approx(frontier(*rows), abs=0.001)


@pytest.mark.parametrize("groups", [10, 100])
@pytest.mark.parametrize("noise", [15, 1000], ids=["telling features", "random groups"])
def test_a_studys_frontiers_on_20000_rows(noise, groups, benchmark, adult):
    benchmark.group = f"frontiers of many groups, noise {noise}"
    data = adult.take(np.arange(20_000))
    order = data.X["age"] + np.random.default_rng(0).normal(0, noise, len(data))
    data = replace(data, groups=pd.qcut(order, groups, labels=list(map(str, range(groups)))), privileged=None)
    split = three_way(data, test=0.3, validation=0.25, seed=0)

    def record():
        return frontier_record(Frontier(random_state=0).fit_dataset(data.take(split.train)), data, split)

    tables = benchmark.pedantic(record, rounds=1).arrays["frontier/demographic-parity/unaware"]
    tightest, *_, widest = accuracy(Counts(tables, data.group_names))
    assert tightest < widest
    assert widest > 0.85
