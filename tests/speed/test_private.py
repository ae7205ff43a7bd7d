"""What ``generate --epsilon`` gives boosting on held-out real rows. Run with -s to see the figures."""

import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from evenhand.bench.synthesis.plain_reading import bundled_table, read_plainly
from evenhand.bench.synthesis.private import usable_rows
from evenhand.bench.synthesis.release import Release
from evenhand.datasets import load
from evenhand.datasets.splits import three_way
from evenhand.methods import Classifier, PrivateTeacher
from evenhand.methods.generators.private.gate import Budget, Gate

FIGURE = Path(__file__).parents[2] / "docs" / "results" / "privacy.png"


def measure(name, epsilon):
    """Return the accuracy, the gap and the seconds to make the table, for each of three splits."""
    data = load(name)
    plain = read_plainly(*bundled_table(data))
    real, runs = usable_rows(plain), []
    for seed in range(3):
        split, rng = three_way(data, test=0.2, validation=0, seed=seed), np.random.default_rng(seed)
        start, gate = time.process_time(), Gate(real.take(split.train), Budget(epsilon))
        release = Release(gate, plain.public, PrivateTeacher(), rng, draw_labels=True)
        made, test = release.sample(min(len(data), 60_000), rng), data.take(split.test)
        seconds = time.process_time() - start
        made = replace(made, X=made.X.astype(dict.fromkeys(data.X.select_dtypes("category"), "category")))
        decisions = pd.Series(Classifier("boosting", seed).fit(made).scores(test.X) > 0.5)
        runs.append([(decisions == test.y).mean(), np.ptp(decisions.groupby(test.groups).mean()), seconds])
    print(name, epsilon, "accuracy, gap, seconds:", np.mean(runs, axis=0).round(4), np.round(runs, 3).tolist())
    return np.array(runs)


@pytest.mark.parametrize(
    ("name", "accuracy", "gap"), [("adult", 0.82, 0.02), ("acs-income", 0.775, 0.025), ("dutch-census", 0.745, 0.025)]
)
def test_a_private_table_teaches_an_accurate_fair_rule(name, accuracy, gap, require_on_disk):
    require_on_disk(name)
    means = measure(name, epsilon=1).mean(axis=0)
    assert means[0] >= accuracy
    assert means[1] <= gap


def test_less_noise_gives_more_accuracy():
    """It also draws the manual's figure."""
    epsilons = [0.1, 0.3, 1, 3]
    runs = np.array([measure("adult", epsilon) for epsilon in epsilons])
    figure = Figure(figsize=(7, 2.5), layout="constrained")
    for place, axes in enumerate(figure.subplots(1, 2)):
        axes.plot(epsilons, runs[..., place], "o", color="0.65", markersize=3)
        axes.plot(epsilons, runs[..., place].mean(axis=1), color="#0072b2")
        axes.set(xscale="log", xlabel="ε", ylabel=["Accuracy", "Demographic parity gap"][place])
        axes.set_xticks(epsilons, map(str, epsilons))
        axes.spines[["top", "right"]].set_visible(False)
    axes.set_ylim(bottom=0)
    figure.savefig(FIGURE, dpi=120)
    assert runs[0, :, 0].mean() < runs[-1, :, 0].mean()
