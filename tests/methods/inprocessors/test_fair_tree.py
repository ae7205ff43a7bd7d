import numpy as np
import pandas as pd
import pytest

from evenhand.datasets import Dataset
from evenhand.methods import FairTree


@pytest.mark.parametrize("names", ["ab", "ba"])
@pytest.mark.parametrize(
    ("bound", "expected"), [(0.6, [1, 1, 0, 0]), (0.35, [1, 0, 0, 0]), (0.15, [1, 0, 1, 0]), (0.05, [1, 0, 1, 0])]
)
def test_leaves_are_relabeled_from_the_cheapest_on(bound, expected, names, fit):
    # Each group has 50 rows, and the gap starts at 0.5. Relabeling a leaf removes 0.3, 0.2, 0.2 or 0.3 of it, and
    # costs 25, 2, 10 or 31 rows of accuracy. From 0.1, either leaf that is left would overshoot to −0.2.
    leaves = [(20, 5, 25), (15, 5, 11), (5, 15, 5), (10, 25, 2)]  # Rows of each group, and favorable rows.
    X = pd.DataFrame({"leaf": np.repeat(range(4), [a + b for a, b, _ in leaves])})
    y = pd.Series([int(row < favorable) for a, b, favorable in leaves for row in range(a + b)])
    groups = pd.Series([name for a, b, _ in leaves for name in names[0] * a + names[1] * b], dtype="category")
    model = fit(FairTree(gap=bound), Dataset(X, y, groups))
    assert model.predict(pd.DataFrame({"leaf": range(4)})).tolist() == expected


@pytest.mark.parametrize("bound", [0.005, 0.02, 0.1])
def test_the_training_gap_is_under_the_bound(bound, make_loans, fit, gap):
    data = make_loans(4000)
    decisions = fit(FairTree(gap=bound, random_state=0), data).predict(data.X)
    assert gap(decisions, data.groups) <= bound < gap(data.y, data.groups)
    assert np.mean(decisions == data.y) > max(data.y.mean(), 1 - data.y.mean()) + 0.1
