"""Whole commands, run by the release before this one and by this tree. The changelog has the ratios."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

RELEASE = "7c1e421"
ROLES = "--label paid --favorable 1 --protected sex"
STUDIES = {
    "1,000 rows, the baseline": f"run --data small.csv {ROLES} --method baseline",
    "1,000 rows, the default methods": f"run --data small.csv {ROLES}",
}
AUDITS = {
    "a million decisions": "--prediction lent",
    "a million scores by three attributes": "--score score --threshold 0.5 --protected race --protected age>40",
}

pytestmark = pytest.mark.parametrize("side", ["release", "tree"])


@pytest.fixture(scope="module")
def table():
    rng, rows = np.random.default_rng(0), 1_000_000
    table = pd.DataFrame({"sex": rng.choice(["female", "male"], rows), "race": rng.choice([*"ABCDE"], rows)})
    table["age"] = rng.integers(19, 59, rows)
    table["job"] = rng.choice([f"job {number}" for number in range(12)], rows)
    table["income"] = (rng.lognormal(8, 0.5, rows) * np.where(table["sex"] == "male", 1.2, 1)).round(-1)
    table["score"] = (rng.uniform(0.9, 1.1, rows) * table["income"] / (table["income"] + 3000)).clip(0, 1).round(6)
    table["paid"] = (rng.random(rows) < table["score"]).astype(int)
    table["lent"] = (table["score"] >= 0.5).astype(int)
    return table


@pytest.fixture(scope="module")
def folder(table, tmp_path_factory):
    """It holds the tables, and the release installed in ``site``."""
    folder = tmp_path_factory.mktemp("release")
    table.head(1000).drop(columns=["score", "lent"]).to_csv(folder / "small.csv", index=False)
    table.to_csv(folder / "large.csv", index=False)
    source = folder / "source"
    subprocess.run(["git", "clone", "-q", "--no-checkout", Path(__file__).parents[2], source], check=True)
    subprocess.run(["git", "-C", source, "checkout", "-q", RELEASE], check=True)
    install = ["install", "-q", "--no-deps", "--no-build-isolation", "--no-index", "--target", folder / "site", source]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True)
    return folder


@pytest.fixture
def evenhand(folder, side):
    def call(arguments):
        command = [sys.executable, "-P", "-c", "from evenhand.bench.cli import app; app()", *arguments.split()]
        variables = {"PYTHONPATH": str(folder / "site")} if side == "release" else {}
        return subprocess.run(command, cwd=folder, env=os.environ | variables, check=True, capture_output=True).stdout

    return call


@pytest.mark.benchmark(group="default, with everything stored")
def test_default_again(benchmark, evenhand, side):
    first = evenhand(f"run default --out {side}")
    assert benchmark.pedantic(evenhand, args=[f"run default --out {side}"], rounds=3)[:500] == first[:500]


@pytest.mark.parametrize("job", STUDIES)
def test_a_small_study(job, benchmark, evenhand, side, tmp_path):
    benchmark.group = job
    folders = (tmp_path / str(number) for number in range(3))
    benchmark.pedantic(lambda: evenhand(f"{STUDIES[job]} --out {next(folders)}"), rounds=3)
    assert "baseline" in set(pd.read_csv(tmp_path / "0" / "summary.csv")["method"])


@pytest.mark.parametrize("job", AUDITS)
def test_an_audit(job, benchmark, evenhand, table):
    benchmark.group = job
    printed = benchmark.pedantic(evenhand, args=[f"audit large.csv {ROLES} {AUDITS[job]} --format json"], rounds=3)
    accuracy = json.loads(printed)["breakdowns"][0]["metrics"]["accuracy"]["value"]
    assert accuracy == pytest.approx((table["paid"] == table["lent"]).mean())
