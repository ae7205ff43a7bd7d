from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from evenhand.bench.running.recorders.frontier import Frontier, frontier_record
from evenhand.datasets.splits import three_way
from evenhand.metrics import Counts

RATES = {"demographic-parity": ["selection_rate"], "equal-opportunity": ["tpr"], "equalized-odds": ["tpr", "fpr"]}


def test_all_six_frontiers_close_the_weighted_gaps_of_the_test_rows(make_loans):
    data = make_loans(16_000)
    # Group b's skilled rows count most, so its weighted rates are far from its plain ones.
    data = replace(data, weights=pd.Series(np.where((data.groups == "b") & (data.X["skill"] > 0), 300.0, 100.0)))
    split = three_way(data, test=0.5, validation=0, seed=0)
    train, test, model = data.take(split.train), data.take(split.test), Frontier(random_state=0)
    model.begin(train)
    model.prepare(train)
    arrays = frontier_record(model, data, split).arrays
    for constraint, rates in RATES.items():
        for access in ("aware", "unaware"):
            tightest = Counts(arrays[f"frontier/{constraint}/{access}"][0], data.group_names)
            assert tightest.table.sum(axis=-1).ravel() == pytest.approx(
                test.weights.groupby([test.groups, test.y]).sum()
            )
            assert max(np.ptp(getattr(tightest, rate)) for rate in rates) < 0.05
            assert tightest.pooled.accuracy > 0.75
