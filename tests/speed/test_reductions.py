"""A sweep of exponentiated gradient with boosting on Adult's training rows, on one thread."""

import numpy as np
import pytest
from fairlearn import reductions
from sklearn.ensemble import HistGradientBoostingClassifier

from evenhand.datasets.encoding import OrdinalEncoding
from evenhand.datasets.sharing import Memo
from evenhand.methods import ExponentiatedGradient

BOUNDS = ExponentiatedGradient.strength.grid
MOMENTS = {"demographic-parity": reductions.DemographicParity, "equalized-odds": reductions.EqualizedOdds}


def our_sweep(constraint, train, test):
    with Memo().in_use():  # As in a study.
        settings = {"constraint": constraint, "classifier": "boosting", "random_state": 0}
        return [ExponentiatedGradient(bound=bound, **settings).fit_dataset(train).predict(test.X) for bound in BOUNDS]


def fairlearns_sweep(constraint, train, test):
    encoding = OrdinalEncoding(train.X)
    boosting = HistGradientBoostingClassifier(categorical_features=encoding.is_category, random_state=0)
    known, new = encoding.dense(train.X), encoding.dense(test.X)
    games = (reductions.ExponentiatedGradient(boosting, MOMENTS[constraint](difference_bound=b)) for b in BOUNDS)
    return [game.fit(known, train.y, sensitive_features=train.group_codes).predict(new, 0) for game in games]


@pytest.mark.parametrize("constraint", MOMENTS)
def test_evenhand(constraint, benchmark, adult_split):
    benchmark.group = f"sweep with boosting, {constraint}"
    decisions = benchmark.pedantic(our_sweep, args=[constraint, *adult_split], rounds=1)
    assert np.mean(np.array(decisions) == adult_split[1].y.to_numpy()) > 0.83


@pytest.mark.parametrize("constraint", MOMENTS)
def test_fairlearn_is_no_more_accurate_and_no_fairer(constraint, benchmark, adult_split, gap):
    benchmark.group = f"sweep with boosting, {constraint}"
    y, groups = adult_split[1].y.to_numpy(), adult_split[1].group_codes
    compared = [y >= 0] if constraint == "demographic-parity" else [y == 0, y == 1]

    def means(sweep):
        gaps = [max(gap(decisions[rows], groups[rows]) for rows in compared) for decisions in sweep]
        return np.mean(np.array(sweep) == y), np.mean(gaps)

    theirs = means(benchmark.pedantic(fairlearns_sweep, args=[constraint, *adult_split], rounds=1))
    ours = means(our_sweep(constraint, *adult_split))
    benchmark.extra_info["mean accuracy and gap"] = {"evenhand": ours, "fairlearn": theirs}
    assert ours[0] > theirs[0] - 0.002
    assert ours[1] < theirs[1] + 0.01
