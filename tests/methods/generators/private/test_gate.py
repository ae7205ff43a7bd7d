import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize_scalar
from scipy.stats import norm

from evenhand.datasets import Dataset
from evenhand.methods.generators.private.gate import Budget, Gate
from evenhand.methods.generators.private.levels import Bins, Categories

SEEDED = pytest.mark.parametrize("seeded", [None, np.random.default_rng(0)], ids=["opendp", "seeded"])


def rows_of(values, people=None):
    zeros = pd.Series(np.zeros(len(values), dtype=int))
    return Dataset(pd.DataFrame({"x": values}), zeros, zeros.astype("category"), people=people)


def x(rows):
    return rows.X["x"]


@pytest.mark.parametrize(("epsilon", "delta"), [(0.1, 1e-9), (1, 1e-9), (10, 1e-5)])
def test_the_budget_is_that_of_canonne_kamath_and_steinke_with_half_of_delta(epsilon, delta):
    rho = Budget(epsilon, delta).rho

    def log_delta(order):  # Corollary 13 of "The Discrete Gaussian for Differential Privacy".
        return (order - 1) * (order * rho - epsilon) - np.log(order - 1) + order * np.log(1 - 1 / order)

    assert 0.99 * delta / 2 < np.exp(minimize_scalar(log_delta, bounds=(1.01, 2000)).fun) <= delta / 2


@SEEDED
def test_a_count_has_the_noise_that_its_share_and_a_persons_rows_call_for(seeded):
    budget = Budget(1, most_rows=3)
    counts = Gate(rows_of([0]), budget, seeded=seeded).count(x, 10_000, share=0.25)
    assert counts.std() == pytest.approx(3 / np.sqrt(2 * 0.25 * budget.rho), rel=0.05)


def test_the_gate_stops_when_the_budget_is_spent():
    gate = Gate(rows_of([0, 1]), Budget(1))
    gate.count(x, 2, share=0.5)
    gate.common(x, share=0.25)
    gate.worst([(x, np.ones(2), 0)] * 3, 2, share=0.25)
    assert gate.left == pytest.approx(0, abs=1e-6)
    with pytest.raises(RuntimeError, match="spent"):
        gate.count(x, 2, share=1e-4)


def test_a_person_counts_with_at_most_so_many_rows():
    rows = rows_of([0] * 1000 + [1] * 1000, people=pd.Series([7] * 1000 + list(range(100, 1100))))
    assert Gate(rows, Budget(10, most_rows=2)).count(x, 2, share=1) == pytest.approx([2, 1000], abs=10)


@SEEDED
def test_a_value_is_common_only_beyond_the_threshold_that_delta_sets(seeded):
    gate = Gate(rows_of(["z"] * 300 + ["a\0b"] * 300 + [f"own {n}" for n in range(2000)]), Budget(1), seeded=seeded)
    assert gate.noise(0.5) * norm.isf(1e-9) < 250
    assert gate.common(x, share=0.5).index.tolist() == ["a\0b", "z"]


@SEEDED
def test_the_worst_guess_is_chosen(seeded):
    guesses = [(x, np.array([500, 500]), 0), (x, np.array([900, 100]), 0), (x, np.array([1000, 0]), 900)]
    assert Gate(rows_of([0, 1] * 500), Budget(1), seeded=seeded).worst(guesses, 1, share=0.5) == [1]


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng: rng.integers(1990, 2020, 5000),
        lambda rng: rng.normal(-0.3, 0.1, 5000).round(2),
        lambda rng: rng.lognormal(20, 1, 5000).round(),
        lambda rng: np.where(rng.random(5000) < 0.3, np.nan, rng.integers(3, size=5000)),
    ],
    ids=["years", "negative decimals", "billions", "with gaps"],
)
def test_bins_follow_numbers_of_any_size(draw):
    rng = np.random.default_rng(0)
    real = pd.Series(draw(rng))
    bins = Bins.find(Gate(rows_of(real), Budget(1), seeded=rng), x, 1, len(real))
    made = bins.decode(bins.encode(real), rng)
    assert made.isna().equals(real.isna())
    assert made.round(2).equals(made)
    assert made.corr(real, method="spearman") > 0.97
    assert (made - real).abs().median() < 0.1 * (real.quantile(0.9) - real.quantile(0.1))


def test_categories_keep_the_commonest_spelling_and_pool_the_rest():
    real = pd.Series(["Rome"] * 900 + ["ROME"] * 300 + [None] * 300 + [f"village {n}" for n in range(300)])
    rng = np.random.default_rng(0)
    found = Categories.find(Gate(rows_of(real), Budget(1), seeded=rng), x, 1, len(real))
    made = found.decode(found.encode(real), rng)
    assert made.fillna("").value_counts().to_dict() == {"Rome": 1200, "": 300, "(rare)": 300}
