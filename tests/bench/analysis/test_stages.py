"""A stage's progress, and its forked workers. Those need a process with one thread, which pytest's is not."""

import io
import os
import re
import subprocess
import sys

import pytest
from rich.console import Console

from evenhand.bench.analysis.stages import Stages

START = """
import os, time
from evenhand.bench.analysis.stages import Stages
parent, each = os.getpid(), Stages(jobs=2).each
"""
forks = pytest.mark.skipif(sys.platform != "linux", reason="forks")


def printed_by(program):
    """It returns only when every worker has let go of the output."""
    environment = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    command = [sys.executable, "-c", START + program]
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120).stdout


def test_a_bar_shows_the_time_left_in_a_terminal_and_nothing_in_a_log():
    terminal, log = io.StringIO(), io.StringIO()
    for console in (Console(file=terminal, force_terminal=True, no_color=True, width=100), Console(file=log)):
        assert Stages(console).each("Drawing", abs, [-1, -2, -3]) == [1, 2, 3]
    assert re.search(r"Drawing.*1/3.*\d:\d\d:\d\d so far, \d:\d\d:\d\d left", terminal.getvalue())
    assert not log.getvalue().strip()


@forks
def test_answers_point_at_the_parents_objects_and_a_dead_workers_part_is_done_again():
    program = """
class Thing: pass
things = [Thing(), Thing(), Thing()]
found = each("", lambda thing: (thing, os.getpid()), things)
print([(one is thing, pid != parent) for (one, pid), thing in zip(found, things)] == [(True, True)] * 3)
print(each("", lambda number: number if os.getpid() == parent else time.sleep(0.2) or os._exit(1), [1, 2, 3]))
"""
    assert printed_by(program) == "True\n[1, 2, 3]\n"


@forks
def test_workers_end_when_their_parent_is_killed():
    program = """
def work(number):
    if number:
        print("killing", flush=True)
        os.kill(parent, 9)
    time.sleep(600)
each("", work, [0, 1])
"""
    assert printed_by(program) == "killing\n"
