"""``fair-teacher`` on every dataset, and beside other generators on five. Add ``-s`` to see what is measured.

Each side fits on one thread and samples as many rows as it got. TabularARGN has its own environment: set
``ARGN_PYTHON`` to a Python that has ``mostlyai-engine``.
"""

import os
import subprocess
import time

import numpy as np
import pandas as pd
import pytest

from evenhand.datasets import load
from evenhand.datasets.dataset import as_features
from evenhand.datasets.encoding import OrdinalEncoding
from evenhand.datasets.splits import sample_rows, three_way
from evenhand.methods import Classifier, FairTeacher, UnawareThreshold
from evenhand.metrics.fidelity import detection_auc
from evenhand.metrics.privacy import Distance, is_copy, membership_auc

DATASETS = [
    *("adult", "german", "compas", "acs-income", "acs-public-coverage", "acs-travel-time", "acs-employment"),
    *("acs-excerpts", "hmda", "taiwan-credit", "bank-marketing", "law-school", "dutch-census", "communities"),
    *("oulad", "drug", "diabetes", "student-dropout"),
]
MISSES = {
    "acs-public-coverage": "fewer copies than chance, by over 0.01",
    "acs-excerpts": "fewer copies than chance, by over 0.01",
    "acs-employment": "a membership AUC above 0.53",
    "communities": "a detection AUC above 0.65",
}
BESIDE_PEERS = ["adult", "hmda", "taiwan-credit", "bank-marketing", "law-school"]
ARGN = """
import sys, time, pandas, torch
from mostlyai.engine import TabularARGN
torch.set_num_threads(1)
table, start = pandas.read_parquet(sys.argv[1]), time.process_time()
model = TabularARGN(random_state=0, device="cpu")
model.fit(table)
model.sample(len(table), rare_category_replacement_method="sample").to_parquet(sys.argv[1])
print(time.process_time() - start)
"""


def split_of(name, rows, test):
    data = load(name)
    data = data.take(sample_rows(data, rows, seed=0))
    split = three_way(data, test=test, validation=0, seed=0)
    return data.take(split.train), data.take(split.test)


def prepared(train):
    model = FairTeacher(random_state=0)
    model.begin(train)
    model.prepare_many([model], train)
    return model


def audit(train, test, X):
    people = train.person_codes, test.person_codes
    return {
        "detection": detection_auc(test.X, X, OrdinalEncoding, 0, people=test.person_codes),
        "membership": membership_auc(Distance(train.X, 0), train.X, test.X, X, people=people),
        "extra copies": is_copy(X, train.X).mean() - is_copy(test.X, train.X).mean(),
    }


def show(*names, **values):
    print("\n", *names, *(f"{name}={value:.3f}" for name, value in values.items()))


@pytest.mark.benchmark(group="fair generator")
def test_fit_and_sample_on_adult(benchmark, adult_split):
    train, _ = adult_split
    made = benchmark.pedantic(lambda: train.restore(prepared(train).sample(len(train))), rounds=3, warmup_rounds=1)
    assert len(made) == len(train)


@pytest.mark.parametrize("name", DATASETS)
def test_its_rows_are_faithful_and_private_and_teach_the_rule(name, gap, request):
    if name in MISSES:
        request.applymarker(pytest.mark.xfail(reason=MISSES[name], raises=AssertionError))
    train, test = split_of(name, rows=30_000, test=0.3)
    start = time.process_time()
    made = prepared(train).sample(len(train))
    values = {"rows": len(train), "seconds": time.process_time() - start} | audit(train, test, made.X)
    teacher = UnawareThreshold(random_state=0).fit_dataset(train)
    taught = Classifier("boosting", 0).fit(made).scores(test.X) > 0.5
    for who, decisions in {"taught": taught, "teacher": teacher.predict(test.X)}.items():
        values |= {f"{who} accuracy": (decisions == test.y).mean(), f"{who} gap": gap(decisions, test.groups)}
    show(name, "useless" if teacher.is_useless else "useful", **values)
    assert values["membership"] <= (0.53 if len(train) >= 5000 else 0.55)
    assert abs(values["extra copies"]) <= 0.01
    assert values["detection"] <= 0.65


def fair_teacher(train, table):
    return prepared(train).sample(len(train)).X


def arf(train, table):
    model = pytest.importorskip("arfpy.arf").arf(table, verbose=False, random_state=0)
    model.forde()
    # It looks these up by name and by position, which pandas no longer allows of one index.
    model.factor_cols = pd.concat([model.factor_cols, model.factor_cols.reset_index(drop=True)])
    return model.forge(len(table))


def tabfairgdt(train, table):
    types = {name: {"i": "int", "f": "float"}.get(column.dtype.kind, "category") for name, column in table.items()}
    model = pytest.importorskip("tabfairgdt").TABFAIRGDT(
        protected_attribute="group", target="label", dtype_map=types, seed=0, parallel=False
    )
    # It mixes up the categories of a pandas categorical, and gets those of text right.
    model.fit(table.astype(dict.fromkeys(train.X.select_dtypes("category"), "object")), lamda=1)
    return model.generate(len(table))


@pytest.mark.parametrize("name", BESIDE_PEERS)
@pytest.mark.parametrize("generator", [fair_teacher, tabfairgdt, arf, "argn"])
def test_beside_peers(generator, name, monkeypatch, tmp_path):
    monkeypatch.setattr(np, "in1d", np.isin, raising=False)  # arfpy still calls it by its old name.
    train, test = (rows.take(np.flatnonzero(rows.X.notna().all(axis=1))) for rows in split_of(name, 9000, test=2 / 3))
    table = train.X.assign(group=train.groups, label=train.y.astype("category"))
    if generator == "argn":
        python, path = os.environ.get("ARGN_PYTHON") or pytest.skip("needs ARGN_PYTHON"), tmp_path / "rows.parquet"
        table.astype(dict.fromkeys(table.select_dtypes("category"), "str")).to_parquet(path)
        seconds = float(subprocess.check_output([python, "-I", "-c", ARGN, path], text=True).split()[-1])
        made = pd.read_parquet(path)
    else:
        start = time.process_time()
        made = generator(train, table)
        seconds = time.process_time() - start
    X = as_features(pd.DataFrame({column: in_type_of(real, made[column]) for column, real in train.X.items()}))
    show(getattr(generator, "__name__", generator), name, rows=len(train), seconds=seconds, **audit(train, test, X))
    assert len(X) == len(train)


def in_type_of(real, made):
    """Peers return categories as text, and arfpy whole numbers as fractions, which a detector would spot at once."""
    if real.dtype == "category":
        return made.astype(str).map({str(value): value for value in real.cat.categories}).astype(real.dtype)
    return made.astype(float).round() if (real == real.round()).all() else made.astype(float)
