import json
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pandas as pd
import pytest
from distributed import Client

from evenhand.bench.running import dask_engine

PLUGIN = """
import time
from evenhand.methods import Reweighing

class Mine(Reweighing):
    pass

class Hangs(Reweighing):
    def repair(self, train):
        time.sleep(600)
"""
RUN = ["run", "smoke", "--plugin", "mine.py", "--method", "mine", "--method", "threshold-optimizer"]


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    """A scheduler and two workers on loopback, each in a folder of its own."""
    found = tmp_path_factory.mktemp("scheduler") / "scheduler.json"
    with ExitStack() as stack:

        def start(role, *args):
            command = [sys.executable, "-m", "dask", role, "--host", "127.0.0.1", "--no-dashboard", *args]
            quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
            process = subprocess.Popen(
                [*command, "--dashboard-address", "127.0.0.1:0"], cwd=tmp_path_factory.mktemp(role), **quiet
            )
            stack.enter_context(process)
            stack.callback(process.kill)

        start("scheduler", "--port", "0", "--scheduler-file", found)
        for _ in range(2):
            start("worker", "--scheduler-file", found, "--nthreads", "1", "--no-nanny")
        with Client(scheduler_file=str(found), timeout=90) as client:
            client.wait_for_workers(2, timeout=90)
        yield json.loads(found.read_text())["address"]


def test_a_class_from_a_notebook_travels_with_its_jobs(address, tmp_path):
    call = f"run(datasets=['german'], methods=[Mine, 'reweighing'], seeds=1, scheduler={address!r}, quiet=True)"
    code = f"{PLUGIN}from evenhand.bench import run\n{call}.tidy.to_csv('found.csv')"
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
    accuracy = pd.read_csv(tmp_path / "found.csv").query("metric == 'accuracy' and split == 'test'")
    (mine,), (built_in,) = (accuracy.loc[accuracy["method"] == name, "value"] for name in ("mine", "reweighing"))
    assert mine == built_in > 0.7


def test_a_cluster_gives_a_local_runs_results_and_reports_what_it_loses(address, cli, monkeypatch):
    Path("mine.py").write_text(PLUGIN)
    assert cli(*RUN, "--scheduler", address, "--out", "there").exit_code == 0
    assert cli(*RUN, "--jobs", 1, "--out", "here").exit_code == 0
    assert Path("there/results.csv").read_bytes() == Path("here/results.csv").read_bytes()

    late = cli(*RUN, "--method", "hangs", "--scheduler", address, "--out", "there", "--timeout", 0.5)
    assert (late.exit_code, "hangs on german: It ran past the timeout" in late.stderr) == (1, True)

    monkeypatch.setattr(dask_engine._CODE, "of_module", lambda module: "another version")
    assert "other versions" in cli(*RUN, "--scheduler", address, "--out", "elsewhere").stderr


def test_a_bad_address_is_bad_input(cli):
    done = cli("run", "smoke", "--scheduler", "nonsense://127.0.0.1:1")
    assert (done.exit_code, "Cannot reach a Dask scheduler" in done.stderr) == (2, True)
