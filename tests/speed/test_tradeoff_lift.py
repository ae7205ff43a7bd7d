"""How much noise alone lifts the trade-off score of a method with more settings.

Each setting replaces a random share of the plain decisions by the constant, so its true score is 0.
"""

import numpy as np
import pytest

from evenhand.bench import Study, run
from evenhand.bench.analysis.tradeoff import tradeoff_score


def points(rows, constant, shares, rng):
    decisions = np.where(rng.random((len(shares), len(rows))) < shares[:, None], constant, rows["decision"])
    first = (rows["group"] == rows["group"].min()).to_numpy()
    gaps = np.abs(decisions[:, first].mean(axis=1) - decisions[:, ~first].mean(axis=1))
    return np.column_stack([gaps, (decisions == rows["label"].to_numpy()).mean(axis=1)])


@pytest.mark.parametrize("dataset", ["adult", "compas"])
def test_the_lift_is_small_and_grows_with_the_settings(dataset, tmp_path, no_charts):
    study = Study(name="lift", datasets=[dataset], methods=["baseline"], frontiers=False)
    found, rng = run(study, out=tmp_path, jobs=1, quiet=True).predictions(split=None), np.random.default_rng(0)
    constant, lifts = round(found["label"].mean()), {}
    seeds = [[own[own["split"] == split] for split in ("validation", "test")] for _, own in found.groupby("seed")]
    for settings in (1, 5, 20):
        shares = np.array([1, 0, *np.linspace(0, 1, settings + 2)[1:-1]])
        scores = [tradeoff_score(*(points(rows, constant, shares, rng) for rows in seed)) for seed in seeds * 20]
        lifts[settings] = round(float(np.mean(scores)), 3)
    print(dataset, lifts)
    assert 0 < lifts[1] < lifts[20] < 0.25
