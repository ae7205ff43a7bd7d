"""The arena's commands, each as a whole. The study itself takes over an hour: leave it out with -k "not whole"."""

import sys
from pathlib import Path

import pandas as pd
import psutil
import pytest

from evenhand.bench import Results

MOST_BYTES = 4e9

pytestmark = pytest.mark.benchmark(group="arena")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("arena")


@pytest.fixture
def timed(benchmark, folder):
    """Time a command, and check the memory that it and its workers hold together."""

    def command(*arguments):
        peak = 0
        with psutil.Popen([Path(sys.executable).with_name("evenhand"), *arguments], cwd=folder) as process:
            while process.poll() is None:
                try:
                    peak = max(peak, sum(one.memory_info().rss for one in [process, *process.children(recursive=True)]))
                    process.wait(0.5)
                except (psutil.NoSuchProcess, psutil.TimeoutExpired):
                    continue
        benchmark.extra_info["peak bytes"] = peak
        assert 0 < peak < MOST_BYTES

    return lambda *arguments: benchmark.pedantic(command, args=arguments, rounds=1)


def test_report_of_the_shipped_results(timed, folder):
    timed("report", "arena")
    assert (folder / "results" / "arena-shipped" / "figures" / "ranking.svg").is_file()


def test_reweighing_against_the_arena(timed, folder):
    timed("run", "--against", "arena", "--method", "reweighing", "--out", "against")
    ours, shipped = pd.read_csv(folder / "against" / "ranking.csv"), Results.read("arena").ranking
    assert ours["score"].tolist() == pytest.approx(shipped["score"].tolist(), abs=0.01)


def test_the_whole_study(timed, folder):
    timed("run", "arena", "--jobs", "2", "--out", "whole")
    assert len(pd.read_csv(folder / "whole" / "ranking.csv")) == len(Results.read("arena").ranking)


def test_report_of_the_whole_study(timed, folder):
    (folder / "whole" / "report.html").unlink()
    timed("report", "whole")
    assert (folder / "whole" / "report.html").is_file()
