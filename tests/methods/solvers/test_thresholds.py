import numpy as np
import pytest
from fairlearn.postprocessing import ThresholdOptimizer
from scipy.optimize import linprog
from sklearn.linear_model import LogisticRegression

from evenhand.methods.solvers.thresholds import best_thresholds
from evenhand.metrics import METRICS, Counts

GAP_OF = {
    "demographic-parity": "risk_difference",
    "equal-opportunity": "equal_opportunity",
    "equalized-odds": "equalized_odds",
}


def rows(count, groups, seed=0):
    rng = np.random.default_rng(seed)
    s = rng.integers(groups, size=count)
    y = (rng.random(count) < 0.6 - 0.15 * s).astype(int)
    return rng.normal(1.5 * y - 0.2 * s, 1 + 0.3 * s).round(1), y, s


def solved(scores, y, s, constraint, gaps, weights=None):
    rules = best_thresholds(scores, y, s, constraint=constraint, gaps=gaps, weights=weights)
    counts = Counts(rules.counts(scores, y, s, weights), tuple("abcd"[: s.max() + 1]))
    return METRICS["accuracy"].on_counts(counts), METRICS[GAP_OF[constraint]].on_counts(counts)


@pytest.mark.parametrize("constraint", ["demographic-parity", "equal-opportunity"])
@pytest.mark.parametrize("groups", [2, 4])
def test_the_rule_is_as_accurate_as_a_linear_program_over_every_threshold(constraint, groups):
    scores, y, s = rows(300, groups)
    weights = np.random.default_rng(1).uniform(0.2, 3, len(y))
    gaps = [0, 0.02, 0.1, 1]
    accuracy, reached = solved(scores, y, s, constraint, gaps, weights)
    assert (reached <= np.add(gaps, 1e-9)).all()

    options = [(group, cut) for group in range(groups) for cut in [np.inf, *np.unique(scores)]]
    accepts = np.array([(s == group) & (scores >= cut) for group, cut in options]) * weights
    one_each = np.array([[group == own for own, _ in options] for group in range(groups)])
    counted = y | (constraint == "demographic-parity")
    rates = one_each * (accepts @ counted) / np.bincount(s, weights * counted)[:, None]
    pairs = (rates[:, None] - rates).reshape(-1, len(options))
    for gap, ours in zip(gaps, accuracy, strict=True):
        best = linprog(-accepts @ (2 * y - 1), pairs, np.full(len(pairs), gap), one_each, np.ones(groups))
        assert ours == pytest.approx((weights @ (1 - y) - best.fun) / weights.sum())


@pytest.mark.parametrize(
    ("constraint", "theirs"), [("demographic-parity", "demographic_parity"), ("equalized-odds", "equalized_odds")]
)
def test_the_rule_matches_fairlearn_to_within_its_grid(constraint, theirs):
    scores, y, s = rows(2000, 3)
    model = LogisticRegression().fit(scores[:, None], y)
    peer = ThresholdOptimizer(estimator=model, constraints=theirs, prefit=True).fit(
        scores[:, None], y, sensitive_features=s
    )
    expected = 1 - np.abs(peer._pmf_predict(scores[:, None], sensitive_features=s)[:, 1] - y).mean()
    (accuracy,), (gap,) = solved(scores, y, s, constraint, [0])
    assert gap < 1e-7
    assert expected - 1e-5 <= accuracy <= expected + 5e-4


def test_looser_equalized_odds_never_cost_accuracy_and_weights_act_like_repeats():
    scores, y, s = rows(400, 3)
    gaps, repeats = [0, 0.05, 0.1, 1], np.random.default_rng(0).integers(4, size=400)
    accuracy, reached = solved(scores, y, s, "equalized-odds", gaps, repeats.astype(float))
    assert (reached <= np.add(gaps, 1e-7)).all()
    assert (np.diff(accuracy) > 0).all()
    assert accuracy == pytest.approx(solved(*(a.repeat(repeats) for a in (scores, y, s)), "equalized-odds", gaps)[0])
