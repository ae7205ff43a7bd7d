"""Studies on made-up people, whose true values are known. ``tests/speed/test_coverage.py`` runs many more.

A person has a merit, and a label that follows it. Each method sees the merit through noise of its own, and fits one
threshold per group on the training rows so as to select given shares. Noisy training moves each threshold at random.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
import pytest
from scipy.special import ndtr

from evenhand.metrics import METRICS
from evenhand.metrics.intervals import Intervals
from evenhand.metrics.intervals.spread import Spread
from evenhand.metrics.predictions import Predictions

BLURS = [0.3] * 5 + [0.9]  # Five methods are equally good, and one is worse.
MERITS = np.linspace(-7, 7, 561)
NOISE, NOISE_WEIGHTS = np.polynomial.hermite_e.hermegauss(15)


@dataclass(frozen=True)
class Design:
    people: int = 1000
    shares: tuple[float, ...] = (0.7, 0.3)
    selected: tuple[float, ...] = (0.45, 0.4)
    training_noise: float = 0
    most_rows_each: int = 1
    weighted: bool = False
    seeds: int = 5

    @property
    def centers(self):
        return -0.3 * np.arange(len(self.shares))


DESIGNS = {
    "small": Design(),
    "large": Design(people=20_000),
    "noisy training": Design(people=5000, training_noise=0.15),
    "repeated people": Design(most_rows_each=8),
    "weights": Design(people=2000, weighted=True),
    "four groups, no gap": Design(people=2000, shares=(0.6, 0.25, 0.1, 0.05), selected=(0.4,) * 4),
    "four groups": Design(people=2000, shares=(0.6, 0.25, 0.1, 0.05), selected=(0.5, 0.4, 0.4, 0.3)),
    "one seed": Design(seeds=1),
    "two seeds": Design(seeds=2),
    "three seeds": Design(seeds=3),
    "two seeds, noisy training": Design(people=5000, training_noise=0.15, seeds=2),
    "three seeds, noisy training": Design(people=5000, training_noise=0.15, seeds=3),
}


def true_values(design, thresholds, blur):
    """Return the population's accuracy and selection rates, averaged over training noise."""
    moved = thresholds[:, None, None] + design.training_noise * NOISE[:, None]
    accepted = np.average(ndtr((MERITS - moved) / blur), axis=1, weights=NOISE_WEIGHTS)
    density = np.exp(-((MERITS - design.centers[:, None]) ** 2) / 2)
    right = accepted * ndtr(2 * MERITS) + (1 - accepted) * ndtr(-2 * MERITS)
    return design.shares @ np.average(right, axis=1, weights=density), np.average(accepted, axis=1, weights=density)


def one_study(design, rng):
    """Return each method's decisions in each seed, with its true values."""
    groups = rng.choice(len(design.shares), design.people, p=design.shares)
    spread = 1.6 if design.weighted else 1  # Extremes are drawn too often, and weighted down.
    deviations = rng.normal(0, spread, design.people)
    weights = np.exp(-(deviations**2) / 2 * (1 - spread**-2))
    merits = design.centers[groups] + deviations
    labels = (rng.random(design.people) < ndtr(2 * merits)).astype(int)
    rows_each = rng.integers(1, design.most_rows_each + 1, design.people)
    is_test = [rng.random(design.people) < 0.3 for _ in range(design.seeds)]
    members = [groups == group for group in range(len(design.shares))]

    def fit(scores, among):
        own = [member & among for member in members]
        cuts = zip(own, design.selected, strict=True)
        return np.array(
            [np.quantile(scores[at], 1 - share, weights=weights[at], method="inverted_cdf") for at, share in cuts]
        )

    for blur in BLURS:
        scores, by_seed, fitted = merits + rng.normal(0, blur, design.people), [], []
        for tested in is_test:
            fitted.append(fit(scores, ~tested))
            thresholds = fitted[-1] + rng.normal(0, design.training_noise, len(members))
            people = np.repeat(np.flatnonzero(tested), rows_each[tested])
            by_seed.append(
                Predictions(
                    labels=labels[people],
                    decisions=(scores > thresholds[groups])[people].astype(int),
                    groups=groups[people],
                    group_names=tuple("abcd"[: len(members)]),
                    privileged="a",
                    weights=weights[people] if design.weighted else None,
                    people=people,
                )
            )
        accuracies, rates = zip(*(true_values(design, thresholds, blur) for thresholds in fitted), strict=True)
        yield Intervals(by_seed), np.mean(accuracies), np.mean(rates, axis=0)


@cache
def simulate(design, studies):
    """Return how often each kind of interval holds the truth, and how often the set of the best errs or helps."""
    rng, found = np.random.default_rng(0), {}
    metrics = [METRICS[name] for name in ("accuracy", "risk_difference", "disparate_impact")]
    for _ in range(studies):
        methods = list(one_study(design, rng))
        outcomes = []
        for seeds, accuracy, rates in methods:
            two = len(rates) == 2
            truths = [
                accuracy,
                rates[0] - rates[1] if two else np.ptp(rates),
                rates[1] / rates[0] if two else rates.min() / rates.max(),
            ]
            for (metric, (measured,)), truth in zip(seeds.measure(metrics).items(), truths, strict=True):
                outcomes.append((metric.id, measured.estimate.low <= truth <= measured.estimate.high))
        spread = Spread.of([seeds.errors(METRICS["accuracy"]) for seeds, *_ in methods])
        for first, estimate in zip((0, 2, 4), spread.differences([0, 2, 4], [1, 3, 5]).estimates(), strict=True):
            outcomes.append(("difference", estimate.low <= methods[first][1] - methods[first + 1][1] <= estimate.high))
        *equally_good, worse = spread.could_be_highest()
        outcomes += [("family-wise error", not all(equally_good)), ("worse one ruled out", not worse)]
        for name, outcome in outcomes:
            found.setdefault(name, []).append(outcome)
    return {name: float(np.mean(outcomes)) for name, outcomes in found.items()}


def check(rates):
    assert min(rates[name] for name in ("accuracy", "risk_difference", "disparate_impact", "difference")) >= 0.93, rates
    assert rates["family-wise error"] <= 0.07, rates


@pytest.mark.parametrize("name", ["small", "noisy training", "repeated people", "weights", "four groups"])
def test_intervals_hold_the_truth_and_the_best_are_not_ruled_out(name):
    check(simulate(DESIGNS[name], studies=30))


def test_a_method_that_is_clearly_worse_is_ruled_out():
    assert simulate(DESIGNS["weights"], studies=30)["worse one ruled out"] >= 0.9
