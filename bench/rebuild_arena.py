"""Run the study ``arena``, and write its count tables into the package. ``tox -e arena`` calls this."""

import subprocess
import sys
from pathlib import Path

from evenhand.bench.analysis.counting import count_tables
from evenhand.bench.running.runner import run
from evenhand.bench.store.count_tables import ARENA, ARENA_FILE
from evenhand.bench.store.writing import write_whole

_CODE = ("bench", "datasets", "methods", "metrics")
_IN_THE_CLONE = Path("bench", "store", "files", ARENA_FILE.name)


def main(folder: str = "results/arena") -> None:
    """The run goes on from what ``folder`` holds, so after a change to one method it trains only that one."""
    if changed := _git("status", "--porcelain", "--", *_CODE, f":!{_IN_THE_CLONE.as_posix()}"):
        sys.exit(f"Commit these first, since the results name the commit that made them:\n{changed}")
    commit = _git("rev-parse", "--short", "HEAD")
    results = run(ARENA, out=folder)
    if results.failures:
        sys.exit("\n".join(["Nothing was shipped, because some jobs failed:", *results.failures]))
    tables = count_tables(results.analysis, commit)
    write_whole(_IN_THE_CLONE, tables.content)
    print(f"Wrote {len(tables.content):,} bytes of count tables from commit {commit}.")


def _git(*arguments: str) -> str:
    return subprocess.run(["git", *arguments], capture_output=True, text=True, check=True).stdout.strip()


if __name__ == "__main__":
    main(*sys.argv[1:])
