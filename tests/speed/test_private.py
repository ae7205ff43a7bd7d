"""What ``generate --epsilon`` gives boosting on held-out real rows. Run with -s to see the figures."""

import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from evenhand.bench.synthesis.plain_reading import bundled_table, read_plainly
from evenhand.bench.synthesis.private import usable_rows
from evenhand.bench.synthesis.release import Release
from evenhand.datasets import load
from evenhand.datasets.splits import three_way
from evenhand.methods import Classifier, PrivateTeacher
from evenhand.methods.generators.private.gate import Budget, Gate

FIGURE = Path(__file__).parents[2] / "docs" / "results" / "privacy.png"


@pytest.mark.parametrize(
    ("name", "accuracy", "gap"), [("adult", 0.82, 0.02), ("acs-income", 0.775, 0.025), ("dutch-census", 0.745, 0.025)]
)
def test_a_private_table_teaches_an_accurate_fair_rule(name, accuracy, gap, require_on_disk):
    require_on_disk(name)
    data = load(name)
    plain = read_plainly(*bundled_table(data))
    real, runs = usable_rows(plain), []
    for seed in range(3):
        split, rng, start = (
            three_way(data, test=0.2, validation=0, seed=seed),
            np.random.default_rng(seed),
            time.process_time(),
        )
        release = Release(
            Gate(real.take(split.train), Budget(1)), plain.public, PrivateTeacher(), rng, draw_labels=True
        )
        made, test = release.sample(min(len(data), 60_000), rng), data.take(split.test)
        seconds = time.process_time() - start
        made = replace(made, X=made.X.astype(dict.fromkeys(data.X.select_dtypes("category"), "category")))
        decisions = pd.Series(Classifier("boosting", seed).fit(made).scores(test.X) > 0.5)
        runs.append([(decisions == test.y).mean(), np.ptp(decisions.groupby(test.groups).mean()), seconds])
    means = np.mean(runs, axis=0)
    print(name, "accuracy, gap, seconds:", means.round(4), np.round(runs, 3).tolist())
    assert means[0] >= accuracy
    assert means[1] <= gap
