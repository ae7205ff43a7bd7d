import datetime as dt
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from evenhand.datasets import InputError
from evenhand.methods import Aware, Baseline, ThresholdOptimizer

Y, GROUPS = np.repeat([0, 1], 20), list("ab" * 20)


@pytest.mark.parametrize("convert", [pl.from_pandas, pa.Table.from_pandas, lambda table: pl.from_pandas(table).lazy()])
def test_other_frames_work_by_column_name(convert, make_loans, fit):
    data = make_loans(400)
    expected = fit(Aware(), data).predict_proba(data.X, sensitive_features=data.groups)
    groups = convert(data.groups.to_frame("group"))
    model = Aware().fit(convert(data.X), convert(data.y.to_frame("y")), sensitive_features=groups)
    reordered = convert(data.X[data.X.columns[::-1]].assign(note=[[1]] * len(data)))
    np.testing.assert_allclose(model.predict_proba(reordered, sensitive_features=groups), expected)


@pytest.mark.parametrize("column", [pl.Series, pa.array, lambda values: pa.chunked_array([values]), pd.array, tuple])
def test_labels_groups_and_weights_may_be_any_column(column):
    weights = column([1.0, 2.0] * 20)
    model = Aware().fit(
        np.arange(40)[:, None], column(Y.tolist()), sensitive_features=column(GROUPS), sample_weight=weights
    )
    assert model.predict([[0], [39]], sensitive_features=column(["a", "b"])).tolist() == [0, 1]


def test_several_attributes_are_matched_by_name():
    attributes = pd.DataFrame({"old": Y, "male": [0, 1] * 20})
    model = Aware().fit(np.zeros((40, 1)), Y, sensitive_features=attributes)
    assert np.array_equal(model.predict(np.zeros((40, 1)), sensitive_features=attributes[["male", "old"]]), Y)


@pytest.mark.parametrize(
    "quantity",
    [
        lambda n: dt.date(2020, 1, 1) + dt.timedelta(days=n),
        lambda n: pd.Timestamp("2020-01-01", tz="Europe/Paris") + pd.Timedelta(hours=n),
        lambda n: pd.Period("2020-01", "M") + n,
        lambda n: dt.timedelta(minutes=n),
        lambda n: dt.time(n // 60, n % 60),
        lambda n: Decimal(n) / 4,
        lambda n: n,
    ],
)
@pytest.mark.parametrize("dtype", [None, object])
def test_times_and_amounts_are_quantities_so_unseen_ones_fall_in_order(quantity, dtype):
    seen, unseen = (
        pd.DataFrame({"x": pd.Series([*map(quantity, at)], dtype=dtype)}) for at in (range(0, 80, 2), [5, 75])
    )
    assert Baseline().fit(seen, Y, sensitive_features=GROUPS).predict(unseen).tolist() == [0, 1]


def test_arrow_backed_sparse_and_nested_columns_work():
    X = pd.DataFrame(
        {
            ("a", "x"): pd.Series(range(40), dtype="int64[pyarrow]"),
            ("a", "y"): pd.arrays.SparseArray(Y),
            ("b", "x"): pd.Series([True, None] * 20, dtype="bool[pyarrow]"),
            ("b", "y"): pd.Series([1, "one"] * 20),
            ("b", "z"): np.arange(40, dtype="float16") * 1000,
        }
    )
    assert Aware().fit(X, Y, sensitive_features=GROUPS).score(X, Y, sensitive_features=GROUPS) == 1


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"X": np.zeros((40, 2, 2))}, "X must be a table"),
        ({"X": 3}, "X must be a table"),
        ({"X": pd.DataFrame({"x": [[1]] * 40})}, "holds lists"),
        ({"X": np.ones((40, 1)) * 1j}, "complex"),
        ({"X": np.ones((40, 1)) * 1e300}, "beyond 3e"),
        ({"y": None}, "y is missing"),
        ({"y": pd.array([0, 1, None, 1] * 10)}, "must hold 1"),
        ({"y": np.zeros((40, 2))}, "one column"),
        ({"sensitive_features": None}, "sensitive_features is missing"),
        ({"sensitive_features": [1, "1"] * 20}, "as text and as a number"),
        ({"sample_weight": [-1, 1] * 20}, "0 or more"),
        ({"sample_weight": ["heavy"] * 40}, "'heavy'"),
        ({"sample_weight": [0] * 40}, "zero in every row"),
        ({"sample_weight": [1] * 39}, "sample_weight has 39"),
    ],
)
def test_odd_input_is_named(change, message):
    with pytest.raises(InputError, match=message):
        Baseline().fit(**{"X": np.ones((40, 1)), "y": Y, "sensitive_features": GROUPS} | change)


def test_a_post_processor_needs_no_more_than_a_row_of_each_group_and_label():
    X, groups = [[0], [1], [2], [3]], list("aabb")
    model = ThresholdOptimizer(random_state=0).fit(X, [0, 1, 0, 1], sensitive_features=groups)
    assert set(model.predict(X, sensitive_features=groups)) <= {0, 1}
