"""Values decide: whatever the columns are called, each command gives the same results."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from evenhand.bench import audit, generate, predict, run
from evenhand.datasets import from_frame

COLUMNS = ("label", "group", "decision", "row", "badge", "name", "income", "age", "town", "zip", "opened")
SUGGESTIVE = (
    *("id", "patient_id", "name", "first_name", "dob", "age", "sex", "income", "salary", "zip", "phone", "date"),
    *("Unnamed: 0", "total", "city", "pendapatan", "Nr.", "y", "weight", "group", "label", "年齢", "a b"),
)
NAMES = st.permutations(SUGGESTIVE).map(lambda names: tuple(names[: len(COLUMNS)]))


def examples(count):
    return settings(max_examples=count, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])


def table_with(names, rows=300, seed=0):
    rng = np.random.default_rng(seed)
    income = rng.integers(20_000, 80_000, rows)
    merit = income + rng.normal(0, 20_000, rows)
    columns = [
        np.where(merit > 50_000, "yes", "no"),
        rng.choice(["f", "m"], rows),
        np.where(merit + rng.normal(0, 30_000, rows) > 50_000, "yes", "no"),
        np.arange(rows) + 1000 * seed,
        rng.choice(np.arange(10_000, 100_000), rows, replace=False),
        [f"Person {seed} {row}" for row in range(rows)],
        income,
        rng.integers(18, 70, rows),
        rng.choice(["east", "north", "south", "moon"], rows, p=[0.33, 0.33, 0.33, 0.01]),
        rng.choice(["02134", "10001", "00501"], rows),
        (pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(900, size=rows), "D")).strftime("%Y-%m-%d"),
    ]
    return pd.DataFrame(dict(zip(names, columns, strict=True)))


def dataset(names):
    return from_frame(table_with(names), label=names[0], favorable="yes", protected=names[1])


def in_plain_names(table, names):
    return table.rename(columns=dict(zip(names, COLUMNS, strict=True)))


@examples(25)
@given(NAMES)
def test_the_features_do_not_depend_on_names(names):
    pd.testing.assert_frame_equal(in_plain_names(dataset(names).X, names), dataset(COLUMNS).X)
    assert dataset(names).layout.identifiers == (names[3],)


@pytest.fixture
def studied(tmp_path_factory, no_charts):
    @cache
    def study(names):
        data, out = dataset(names), tmp_path_factory.mktemp("renamed") / "out"
        results = run(
            datasets=[data], methods=["baseline", "threshold-optimizer"], seeds=1, jobs=1, out=out, quiet=True
        )
        new = table_with(names, rows=60, seed=1)
        decisions = predict(results, new, data=data, method="threshold-optimizer", quiet=True)
        values = pd.read_csv(out / "results.csv")
        return values["value"][~values["metric"].str.contains("seconds")], decisions.to_numpy().tolist()

    return study


@examples(3)
@given(names=NAMES)
def test_run_and_predict_do_not_depend_on_names(studied, names):
    (values, decisions), (plain_values, plain_decisions) = studied(names), studied(COLUMNS)
    pd.testing.assert_series_equal(values, plain_values)
    np.testing.assert_equal(decisions, plain_decisions)


@cache
def audited(names):
    roles = {"label": names[0], "favorable": "yes", "protected": names[1], "prediction": names[2]}
    found = audit(table_with(names), **roles, scan=True, require="four_fifths>=0.8")
    searched = [COLUMNS[names.index(name)] for name in found.scan.columns]
    return found.four_fifths, found.requirements[0].verdict, searched


@examples(8)
@given(NAMES)
def test_audit_does_not_depend_on_names(names):
    assert audited(names) == audited(COLUMNS)


@cache
def generated(names):
    return in_plain_names(generate(dataset(names), rows=100).table, names)


@examples(3)
@given(NAMES)
def test_generate_does_not_depend_on_names(names):
    pd.testing.assert_frame_equal(generated(names), generated(COLUMNS))
