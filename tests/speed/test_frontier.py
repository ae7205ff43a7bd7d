"""The best accuracy at each of 50 parity gaps, from a boosted model's scores on Adult."""

import numpy as np
import pytest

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
