"""Fair regression against EquiPy, a sweep's time, and the trade-off scores on the tasks that it was developed on."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from evenhand.bench import run
from evenhand.methods import UnawareBarycenter
from evenhand.methods.postprocessors.barycenter import Transport
from evenhand.methods.postprocessors.unaware_barycenter import solve_rule

DEVELOPED_ON = ["government-pay", "hsls-score", "communities-rate", "law-school-grades"]


def scored(rows, seed):
    rng = np.random.default_rng(seed)
    groups = rng.choice(3, rows, p=[0.5, 0.3, 0.2])
    return rng.normal(groups, 1 + groups / 2), groups


def by_us(known, new):
    scores, groups = known
    return Transport(scores, groups, np.ones(len(groups)), np.bincount(groups) / len(groups))(*new)


def by_equipy(known, new):
    model = pytest.importorskip("equipy.fairness").FairWasserstein()
    model.fit(known[0], pd.DataFrame({"group": known[1]}))
    return model.transform(new[0], pd.DataFrame({"group": new[1]}))


@pytest.mark.benchmark(group="barycenter")
@pytest.mark.parametrize("transport", [by_us, by_equipy])
def test_the_barycenter_is_equipys(benchmark, transport):
    known, new = scored(14_000, 0), scored(6000, 1)
    found = benchmark(transport, known, new)
    other = (by_equipy if transport is by_us else by_us)(known, new)
    # The two interpolate between neighboring scores in other ways, which shows only in the far tails.
    assert np.quantile(np.abs(found - other), 0.99) < 0.02


def test_a_sweep_of_the_unaware_barycenter(benchmark):
    rng = np.random.default_rng(0)
    proxy, weights = rng.normal(size=14_000), np.ones(14_000)
    scores, chances = proxy / 2 + rng.normal(size=14_000), np.column_stack([expit(2 * proxy), expit(-2 * proxy)])

    def sweep():
        rules = [solve_rule(scores, chances, weights, level) for level in UnawareBarycenter.strength.grid]
        return [rule.predict(scores, chances) for rule in rules]

    gaps = [np.ptp(found @ chances / chances.sum(axis=0)) for found in benchmark(sweep)]
    assert gaps == sorted(gaps, reverse=True)
    assert gaps[-1] < 0.02


def test_mean_tradeoff_scores(require_on_disk, tmp_path):
    for name in DEVELOPED_ON:
        require_on_disk(name)
    methods = ["baseline", *({"id": name, "sweep": True} for name in ("barycenter", "unaware-barycenter"))]
    tidy = run(datasets=DEVELOPED_ON, methods=methods, classifiers=["boosting"], seeds=5, out=tmp_path, quiet=True).tidy
    scores = tidy[tidy["metric"] == "tradeoff_score_score_distance"].groupby("method")["value"].mean()
    assert scores["barycenter"] >= 0.64
    assert scores["unaware-barycenter"] >= 0.57
