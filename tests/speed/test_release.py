"""The studies ``default`` and ``full`` of release 0.1, run by that release and by this tree, as whole commands."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

RELEASE = "6f70bcf"
OPTIONS = {"default": [], "full": ["--seeds", "1"]}
GAPS = (0.02, 0.05, 0.1)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """It holds the release's source, and the same installed in ``site``."""
    folder = tmp_path_factory.mktemp("release")
    source = folder / "source"
    subprocess.run(["git", "clone", "-q", "--no-checkout", Path(__file__).parents[2], source], check=True)
    subprocess.run(["git", "-C", source, "checkout", "-q", RELEASE], check=True)
    install = ["install", "-q", "--no-deps", "--no-build-isolation", "--no-index", "--target", folder / "site", source]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True)
    return folder


def timed_run(benchmark, folder, study, side, **variables):
    """Run the release's own study file, so that both sides have its methods, sweeps and criterion."""
    benchmark.group = f"release 0.1, {study}"
    file = folder / "source" / "bench" / "studies" / f"{study}.toml"
    command = [sys.executable, "-P", "-c", "from evenhand.bench.cli import app; app()", "run", file, *OPTIONS[study]]
    options = {"check": True, "capture_output": True, "env": os.environ | variables}
    benchmark.pedantic(subprocess.run, args=[[*command, "--out", folder / f"{study}-{side}"]], kwargs=options, rounds=1)


def points(results):
    """Each setting's mean accuracy and parity gap on real test rows."""
    values = pd.read_csv(results / "results.csv", keep_default_na=False, na_values={"value": ""})
    values = values.query("split == 'test' and setting in ('real-to-real', 'syn-to-real') and method != 'frontier'")
    values = values.query("metric in ('accuracy', 'risk_difference')").assign(value=lambda rows: rows["value"].abs())
    return values.pivot_table("value", ["dataset", "method", "classifier", "params"], "metric")


def accuracy_within(settings, gap):
    """The best that a random mixture of two settings reaches within a gap, or NaN."""
    shares = np.linspace(0, 1, 101)[:, None, None]
    accuracies, gaps = (
        shares * column + (1 - shares) * column[:, None]
        for column in settings[["accuracy", "risk_difference"]].to_numpy().T
    )
    return accuracies[gaps <= gap].max() if (gaps <= gap).any() else np.nan


def accuracy_at_each_gap(settings):
    """By dataset, method and classifier. Any method may mix in the constant, so each reaches every gap."""
    found = {}
    for (dataset, method, classifier), own in settings.groupby(level=["dataset", "method", "classifier"]):
        mixable = pd.concat([own, settings.loc[[dataset]].query("method == 'constant'")])
        found |= {(method, dataset, classifier, gap): accuracy_within(mixable, gap) for gap in GAPS}
    return pd.Series(found)


@pytest.mark.parametrize("study", OPTIONS)
def test_the_release(study, benchmark, folder):
    timed_run(benchmark, folder, study, "release", PYTHONPATH=str(folder / "site"))
    assert not points(folder / f"{study}-release").empty


@pytest.mark.parametrize("study", OPTIONS)
def test_this_tree_is_no_less_accurate_at_the_same_gap(study, benchmark, folder):
    timed_run(benchmark, folder, study, "tree")
    theirs, ours = (points(folder / f"{study}-{side}") for side in ("release", "tree"))
    tried = [settings.groupby(level="method").size() for settings in (theirs, ours)]
    assert (tried[1].reindex(tried[0].index, fill_value=0) >= tried[0]).all()
    gained = (accuracy_at_each_gap(ours) - accuracy_at_each_gap(theirs)).groupby(level=0).mean()
    benchmark.extra_info["accuracy gained"] = gained.round(4).to_dict()
    print(gained.round(4).to_string())
    assert gained.mean() > -0.002
    assert gained.min() > -0.02  # One method on one seed is noisy, most of all on German's 300 test rows.
