import errno
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

pytestmark = pytest.mark.skipif(os.name != "posix", reason="uses POSIX signals")

PLUGINS = """
import os, time
from pathlib import Path
import numpy as np
from evenhand.methods import Constant

class Dies(Constant):
    def learn(self, train):
        os._exit(1)

class Hangs(Constant):
    def learn(self, train):
        time.sleep(600)

class Blank(Constant):
    def scores(self, X, groups):
        return np.full(len(X), np.nan)

class Noisy(Constant):
    def learn(self, train):
        print("chatter")
        os.write(1, b"chatter")
        np.ones(2) @ np.ones(3)

class Looks(Constant):
    def learn(self, train):
        Path("devices").write_text(os.environ["CUDA_VISIBLE_DEVICES"])
        super().learn(train)

class Waits(Constant):
    def learn(self, train):
        Path(f"started-{os.getpid()}").touch()
        while Path("hold").exists():
            time.sleep(0.05)
        super().learn(train)
"""
STUDY = 'datasets = ["german"]\nmethods = ["constant"]\nseeds = 1\nfrontiers = false'
RUN = ["run", "study.toml", "--plugin", "plugins.py", "--method", "constant"]


@pytest.fixture(autouse=True)
def _files(cli):
    Path("plugins.py").write_text(PLUGINS)
    Path("study.toml").write_text(STUDY)


def start(*args):
    hear_ctrl_c = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"  # In a background job too.
    command = [sys.executable, "-c", f"{hear_ctrl_c}\nfrom evenhand.bench.cli import app; app()", *RUN, *args]
    return subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, start_new_session=True
    )


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_death_a_hang_and_nan_each_cost_their_own_cell(cli):
    done = cli(*RUN, "--method", "dies", "--method", "hangs", "--method", "blank", "--jobs", 2, "--timeout", 5)
    assert done.exit_code == 1
    table = Path("results/study/tables/main-german.md").read_text()
    assert "| 0.700 |" in table
    assert all(reason in table for reason in ("worker process died", "past the timeout of 5 s", "no NaN"))
    assert len(list(Path("results/study/store").iterdir())) == 1


@pytest.mark.parametrize(("send", "number"), [(os.killpg, signal.SIGINT), (os.kill, signal.SIGKILL)])
def test_a_stopped_run_leaves_no_worker_and_goes_on_where_it_stopped(send, number, cli):
    Path("hold").touch()
    running = start("--method", "waits", "--jobs", "2")
    wait_until(lambda: list(Path().glob("started-*")) and list(Path("results/study/store").glob("*.npz")))
    workers = psutil.Process(running.pid).children(recursive=True)
    send(running.pid, number)
    assert "Traceback" not in running.communicate(timeout=60)[1]
    wait_until(lambda: all(map(is_gone, workers)))

    (finished,) = Path("results/study/store").glob("*.npz")
    written = finished.stat().st_mtime_ns
    Path("hold").unlink()
    for out in ("results/study", "whole"):
        assert cli(*RUN, "--method", "waits", "--jobs", 1, "--out", out).exit_code == 0
    assert finished.stat().st_mtime_ns == written
    assert Path("results/study/results.csv").read_bytes() == Path("whole/results.csv").read_bytes()


def test_two_runs_in_one_folder_corrupt_nothing(cli):
    runs = [start("--jobs", "1", "--seeds", seeds) for seeds in ("2", "3")]
    assert [(running.communicate(timeout=120), running.returncode)[1] for running in runs] == [0, 0]
    written = Path("results/study/results.csv").read_bytes()
    assert cli("report", "results/study").exit_code == 0
    assert Path("results/study/results.csv").read_bytes() == written


def test_a_full_disk_is_named_and_leaves_earlier_results_whole(cli, monkeypatch):
    cli(*RUN, "--jobs", 1)
    before = {path: path.read_bytes() for path in Path("results").rglob("*") if path.is_file()}

    def write_half(path, content):
        with path.open("wb") as file:
            file.write(content[: len(content) // 2])
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", write_half)
    done = cli(*RUN, "--jobs", 1, "--seeds", 2)
    assert done.exit_code == 2
    assert "No space left on device: 'results/study/store/" in done.stderr
    assert {path: path.read_bytes() for path in Path("results").rglob("*") if path.is_file()} == before


@pytest.mark.parametrize("jobs", ["1", "2"])
def test_what_a_method_prints_stays_out_of_the_tables_and_its_error_names_its_line(jobs):
    command = [sys.executable, "-c", "from evenhand.bench.cli import app; app()", *RUN, "--method", "noisy"]
    done = subprocess.run([*command, "--jobs", jobs], capture_output=True, text=True)
    line = PLUGINS.splitlines().index("        np.ones(2) @ np.ones(3)") + 1
    assert f"(plugins.py, line {line})" in done.stderr
    assert ("chatter" in done.stdout, done.stderr.count("chatter")) == (False, 2)


def test_a_cpu_worker_sees_no_gpu(cli, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")
    assert cli(*RUN, "--method", "looks", "--jobs", 2).exit_code == 0
    assert Path("devices").read_text() == "-1"
