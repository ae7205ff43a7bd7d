"""What only a process of its own does: it forks its workers, and answers at once when nothing has changed."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from evenhand.bench import run

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="forks, and moves the cache as Linux allows")

STUDY = """
datasets = [{ file = "loans.csv", label = "loan", favorable = "yes", protected = "group" }, "german"]
methods = ["baseline", { id = "reweighing", sweep = true }]
seeds = 2
frontiers = false
"""
UNCHANGED = "Nothing has changed since this command last ran.\n"
COUNTING_FORKS = """
import os
os.register_at_fork(after_in_parent=lambda: os.write(2, b"forked\\n"))
from evenhand.bench.cli import app
app()
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory, make_loans):
    folder, loans = tmp_path_factory.mktemp("process"), make_loans(1500)
    loans.restore(loans).to_csv(folder / "loans.csv", index=False)
    (folder / "study.toml").write_text(STUDY)
    return folder


@pytest.fixture(scope="module")
def command(folder):
    environment = os.environ | {"XDG_CACHE_HOME": str(folder / "cache"), "MPLCONFIGDIR": matplotlibs_cache()}

    def call(*options):
        words = [sys.executable, "-P", "-c", COUNTING_FORKS, "run", "study.toml", "--jobs", "2", *options]
        return subprocess.run(words, cwd=folder, env=environment, capture_output=True, text=True, check=True)

    return call


def matplotlibs_cache():
    import matplotlib as mpl

    return mpl.get_cachedir()


@pytest.fixture(scope="module")
def first(command):
    return command()


def test_forked_workers_give_what_one_process_does(first, folder, tmp_path):
    assert first.stderr.count("forked") == 2 * 5  # To train, measure, compare, score and draw.
    alone = run(folder / "study.toml", out=tmp_path, jobs=1, quiet=True)
    timeless = [name for name in alone.manifest.files if not any(word in name for word in ("time", "rank", "report"))]
    assert {"results.csv", "leaderboard.csv", "figures/rates-german.png", "tables/main-german.tex"} <= set(timeless)
    for name in timeless:
        assert (folder / "results" / "study" / name).read_bytes() == (tmp_path / name).read_bytes(), name


def test_the_same_command_is_answered_at_once_only_while_nothing_changes(first, command, folder):
    again = command()
    assert again.stdout == first.stdout
    assert again.stderr.endswith(UNCHANGED)
    assert first.stderr.startswith(again.stderr.removesuffix(UNCHANGED)[:200])

    watched = {Path(path).name for path in json.loads((folder / "cache/evenhand/last-run.json").read_text())["stamps"]}
    inputs = {"loans.csv", "study.toml", "german.csv.gz", "reweighing.py", "run.py", "table.tex", "frame.py"}
    assert inputs | {"report.html", "rates-german.pdf", "store", "METADATA"} <= watched

    table = folder / "loans.csv"  # The edit keeps the file's size and its time.
    before = table.stat()
    table.write_text(table.read_text().replace(",a,", ",c,"))
    os.utime(table, ns=(before.st_atime_ns, before.st_mtime_ns))
    changed = command()
    assert UNCHANGED not in changed.stderr
    assert ",c," in (folder / "results/study/results.csv").read_text()


def test_a_run_with_a_plugin_is_never_kept(first, command, folder):
    shutil.rmtree(folder / "cache")
    (folder / "own.py").write_text(
        "from evenhand.methods import Reweighing\n\nclass Own(Reweighing):\n    id = title = 'own'\n"
    )
    command("--plugin", "own.py", "--method", "own", "--dataset", "german", "--seeds", "1", "--out", "own")
    assert not (folder / "cache/evenhand/last-run.json").exists()
