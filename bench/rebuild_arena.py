"""Run the study ``arena``, and write its count tables into the package. ``tox -e arena`` calls this."""

import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from evenhand.bench import Results, Study, run
from evenhand.bench.analysis.task import Task
from evenhand.bench.cli.exits import refusing_bad_input
from evenhand.bench.store.count_tables import ARENA, ARENA_FILE, SPLITS, About, CountedSetting, CountTables
from evenhand.bench.store.writing import write_whole
from evenhand.datasets import InputError
from evenhand.datasets.errors import unknown

_CODE = ("bench", "datasets", "methods", "metrics")
_IN_THE_CLONE = Path("bench", "store", "files", ARENA_FILE.name)


def main(
    folder: Annotated[Path, typer.Argument(help="The result folder. What it holds is kept.")] = Path("results/arena"),
    method: Annotated[list[str] | None, typer.Option(metavar="ID", help="Replace only this method's rows.")] = None,
    jobs: Annotated[int | None, typer.Option(metavar="N", help="Worker processes. Default: one per core.")] = None,
) -> None:
    """Rebuild the arena's shipped results: all of them, or some methods' beside the others' that are shipped."""
    with refusing_bad_input():
        if changed := _git("status", "--porcelain", "--", *_CODE, f":!{_IN_THE_CLONE.as_posix()}"):
            raise InputError(f"Commit these first, since the results name the commit that made them:\n{changed}")
        commit = _git("rev-parse", "--short", "HEAD")
        arena = Study.read(ARENA)
        results = run(_only(method, arena) if method else arena, out=folder, jobs=jobs)
        if results.failures:
            raise InputError("\n".join(["Nothing was shipped, because some jobs failed:", *results.failures]))
        tables = count_tables(results, commit)
        if method:
            tables = CountTables.read(_IN_THE_CLONE).updated(tables, [entry.id for entry in arena.methods])
        write_whole(_IN_THE_CLONE, tables.content)
    typer.echo(f"Wrote {len(tables.content):,} bytes of count tables, from {tables.about.commits}.")


def count_tables(results: Results, commit: str) -> CountTables:
    """Return the counts of a run whose rows have no weights, and whose tasks all have the same settings."""
    analysis = results.analysis
    settings = {
        (cell.method, cell.params, cell.classifier): CountedSetting.model_validate(cell, from_attributes=True)
        for cell in results.manifest.cells
        if cell.contents == "predictions"
    }
    tasks = list(analysis.tasks.values())
    arrays: dict[str, np.ndarray] = {}
    for position, task in enumerate(tasks):
        arrays |= {f"{position}/{name}": array for name, array in _arrays(task, list(settings)).items()}
    uncounted = [
        {criterion.id: why for data, criterion, why in analysis.uncounted if data == task.dataset} for task in tasks
    ]
    about = About(
        commit=commit,
        context=results.manifest.context,
        seeds=tasks[0].seeds,
        settings=list(settings.values()),
        uncounted=uncounted,
        seconds={name: seconds for name, seconds in results.manifest.seconds.items() if name != "whole run"},
    )
    return CountTables.of(about, arrays)


def _only(methods: Sequence[str], arena: Study) -> Study:
    """Return the arena with only some of its methods."""
    known = dict.fromkeys(entry.id for entry in arena.methods)
    for name in methods:
        if name not in known:
            raise InputError(f"{unknown('method in the arena', name, known)} Add a new one to arena.toml first.")
    return arena.replace(methods=[entry for entry in arena.methods if entry.id in methods], frontiers=False)


def _arrays(task: Task, settings: list[tuple[str, str, str]]) -> dict[str, np.ndarray]:
    """Return a task's arrays, with a row for each method, parameters and classifier in ``settings``."""
    rows = {name: row for row, name in enumerate(settings)}
    counts = np.zeros((len(settings), len(task.seeds), len(SPLITS), len(task.dataset.groups), 2, 2), np.int32)
    useless = np.zeros(counts.shape[:2], bool)
    for result in task.results:
        cell = result.cell
        at = rows[cell.method, cell.params, cell.classifier], task.seeds.index(cell.seed)
        counts[at] = [getattr(result, split).counts.table for split in SPLITS]
        useless[at] = result.is_useless
    arrays = {"counts": counts, "useless": useless}
    for cell in task.cells:
        if cell.contents == "frontier":
            arrays |= {f"{cell.seed}/{name}": array for name, array in task.records[cell.key].arrays.items()}
    return arrays


def _git(*arguments: str) -> str:
    return subprocess.run(["git", *arguments], capture_output=True, text=True, check=True).stdout.strip()


if __name__ == "__main__":
    typer.run(main)
