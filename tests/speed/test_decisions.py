"""A million raw rows through a refitted method, and through the same Pipeline alone."""

import time

import numpy as np
import pytest
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from evenhand.bench import Study, run

ROWS = 1_000_000

pytestmark = pytest.mark.benchmark(group="a million decisions", timer=time.process_time)


def pipeline():
    numbers = (StandardScaler(), make_column_selector(dtype_include="number"))
    words = (OneHotEncoder(handle_unknown="ignore"), make_column_selector(dtype_exclude="number"))
    return make_pipeline(make_column_transformer(numbers, words), LogisticRegression(max_iter=500))


@pytest.fixture(scope="module")
def table(adult):
    return adult.X.astype(dict.fromkeys(adult.X.select_dtypes("category"), "str"))


@pytest.fixture(scope="module")
def new(table):
    return table.iloc[np.random.default_rng(0).integers(len(table), size=ROWS)].reset_index(drop=True)


def test_the_bare_pipeline(benchmark, adult, table, new):
    model = pipeline().fit(table, adult.y)
    assert len(benchmark.pedantic(model.predict, args=[new], rounds=2)) == ROWS


@pytest.mark.parametrize("method", ["reweighing", "threshold-optimizer"])
def test_the_refitted_method(benchmark, adult, new, method, tmp_path, no_charts):
    study = Study(name="speed", datasets=[adult], methods=[method], classifiers=[pipeline()], seeds=1, frontiers=False)
    model = run(study, out=tmp_path, jobs=1, quiet=True).refit(method)
    rows = new.assign(sex=np.random.default_rng(0).choice(adult.group_names, ROWS), row_id=np.arange(ROWS))
    assert len(benchmark.pedantic(model.predict, args=[rows], rounds=2)) == ROWS
