import numpy as np
import pandas as pd
import pytest
from scipy import stats

from evenhand.methods import Baseline, get_method
from evenhand.methods.rows.draws import RowDraws

RANDOMIZED = [
    "exponentiated-gradient",
    "gerryfair",
    "calibrated-odds",
    "threshold-optimizer",
    "optimized-preprocessing",
]


@pytest.mark.parametrize("method_id", RANDOMIZED)
def test_leaving_out_a_row_or_reordering_changes_nobody_else(method_id, make_loans, fit):
    model, new = fit(get_method(method_id)(random_state=0), make_loans(1000)), make_loans(600, seed=1)
    new = new.take(np.flatnonzero(~new.X.duplicated()))
    others = new.take(np.arange(len(new))[:0:-1])
    together = model.predict(new.X, sensitive_features=new.groups)
    assert np.array_equal(model.predict(others.X, sensitive_features=others.groups), together[:0:-1])


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng, p: rng.random(len(p)) < p,
        lambda rng, p: rng.uniform(size=p.shape) < p,
        lambda rng, p: rng.binomial(1, p),
        lambda rng, p: rng.normal(stats.norm.ppf(p)) > 0,
        lambda rng, p: rng.integers(10, size=len(p)) < 10 * p,
        lambda rng, p: rng.choice([0, 1], len(p), p=[0.7, 0.3]),
        lambda rng, p: [rng.random() < chance for chance in p],
    ],
)
def test_a_plugin_that_draws_once_for_each_row_keeps_its_rate_and_ignores_the_batch(draw, make_loans, fit):
    class Lottery(Baseline):
        def decide(self, scores, groups, rng):
            return draw(rng, np.full(len(scores), 0.3))

    data = make_loans(4000)
    model, X = fit(Lottery(random_state=0), data), data.X.drop_duplicates()
    assert model.predict(X).mean() == pytest.approx(0.3, abs=0.025)
    assert np.array_equal(model.predict(X[100:200]), model.predict(X)[100:200])


def test_identical_rows_draw_uniformly_and_each_draw_is_new():
    rng = RowDraws([0], pd.DataFrame({"x": np.ones(5000)}))
    first, second = rng.random(5000), rng.random(5000)
    assert stats.kstest(first, "uniform").pvalue > 0.01
    assert abs(np.corrcoef(first, second)[0, 1]) < 0.05


def test_a_draw_ignores_the_types_that_other_rows_force_on_a_column():
    alone = pd.DataFrame({"age": [30], "zip": pd.Categorical([7])})
    beside_gaps = pd.DataFrame({"age": [np.nan, 30], "zip": pd.Categorical([2.5, 7])})
    assert RowDraws([0], alone).random(1)[0] == RowDraws([0], beside_gaps).random(2)[1]
