"""Bring a study's shipped count tables up to date, training only what they lack. ``tox -e arena`` calls this."""

import subprocess
from collections import Counter
from collections.abc import Collection
from pathlib import Path
from typing import Annotated

import numpy as np
from rich.console import Console
from typer import Argument, Option, echo, run

from evenhand.bench.analysis.analysis import Analysis
from evenhand.bench.cli.exits import refusing_bad_input
from evenhand.bench.running.plan import Plan
from evenhand.bench.running.training import train
from evenhand.bench.store.archives import Store
from evenhand.bench.store.count_tables import ARENA, SPLITS, About, CountedSetting, CountTables
from evenhand.bench.store.folder import claim_folder
from evenhand.bench.store.manifest import CellInfo, Manifest
from evenhand.bench.store.record import Place, Record
from evenhand.bench.store.writing import write_whole
from evenhand.bench.study.definition import Study
from evenhand.datasets import InputError
from evenhand.datasets.errors import unknown
from evenhand.methods.plugins import load_plugins
from evenhand.metrics.catalog import NEAR_CONSTANT
from evenhand.metrics.registry import METRICS
from evenhand.metrics.summaries import SUMMARIES
from evenhand.reports.run_info import DatasetInfo

_CODE = ("bench", "datasets", "methods", "metrics")
_FILES = Path("bench", "store", "files")


def main(
    folder: Annotated[Path | None, Argument(help="Where a rebuild that is cut short goes on.")] = None,
    study: Annotated[str, Option(metavar="NAME", help="The bundled study.")] = ARENA,
    method: Annotated[list[str] | None, Option(metavar="ID", help="Train this method again.")] = None,
    everything: Annotated[bool, Option("--all", help="Train every method again.")] = False,
    jobs: Annotated[int | None, Option(metavar="N", min=1, help="Worker processes. Default: one per core.")] = None,
) -> None:
    """Train the settings and tasks that the shipped file lacks, and drop those that the study no longer has."""
    with refusing_bad_input():
        if changed := _git("status", "--porcelain", "--", *_CODE, f":!{_FILES.as_posix()}"):
            raise InputError(f"Commit these first, since the results name the commit that made them:\n{changed}")
        commit, path = _git("rev-parse", "--short", "HEAD"), _FILES / f"{study}.npz"
        shipped = CountTables.read(path) if path.exists() and not everything else None
        tables = rebuild(Study.read(study), shipped, method or (), folder or Path("results", study), commit, jobs)
        write_whole(path, tables.content)
    echo(f"Wrote {len(tables.content):,} bytes of count tables, from {tables.commits}.")


def rebuild(
    study: Study, shipped: CountTables | None, again: Collection[str], folder: Path, commit: str, jobs: int | None
) -> CountTables:
    """Return the counts of a study whose rows have no weights. The methods in ``again`` keep no shipped row."""
    plan = Plan.of(study, load_plugins([]), "cpu")
    if strangers := set(again) - plan.info.methods.keys():
        error = unknown("method", min(strangers), plan.info.methods)
        raise InputError(f"{error} Add a new one to {study.name}.toml first.")
    tasks = [_TaskCounts(plan, dataset, shipped, again) for dataset in plan.datasets]
    cells = [cell for task in tasks for cell in task.lacking]
    with claim_folder(folder):
        done = train(plan, cells, Store(folder), Console(stderr=True), jobs=jobs)
    if failures := {f"{cell.method} on {cell.dataset}: {why}" for cell in cells if (why := done[cell.key].failed)}:
        raise InputError("\n".join(["Nothing was shipped, because some jobs failed:", *sorted(failures)]))

    arrays: dict[str, np.ndarray] = {}
    for position, task in enumerate(tasks):
        task.count(folder, commit)
        arrays |= {f"{position}/{name}": array for name, array in task.arrays.items()}
    uses = Counter(str(one) for task in tasks for one in task.arrays["commits"])
    known = (shipped.about.environments if shipped else {}) | {commit: plan.info.environment}
    main_commit, *others = (one for one, _ in uses.most_common())
    about = About(
        commit=main_commit,
        context=plan.info.model_copy(update={"environment": known[main_commit]}),
        other_commits={one: known[one] for one in others},
        seeds=study.seed_list,
        settings=tasks[0].settings,
        uncounted=[task.uncounted for task in tasks],
    )
    return CountTables.of(about, arrays)


class _TaskCounts:
    """One task's ``arrays``. They start with the shipped rows that still stand, and ``lacking`` makes the others."""

    def __init__(self, plan: Plan, dataset: DatasetInfo, shipped: CountTables | None, again: Collection[str]) -> None:
        self.info, self.dataset, self.seeds = plan.info, dataset, plan.study.seed_list
        cells = [cell for cell in plan.cells if (cell.dataset, cell.protected) == (dataset.name, dataset.protected)]
        named = {_name(cell): cell for cell in cells if cell.contents == "predictions"}
        self.rows = {name: row for row, name in enumerate(named)}
        self.settings = [CountedSetting.model_validate(cell, from_attributes=True) for cell in named.values()]
        shape, self.summaries = (len(named), len(self.seeds)), SUMMARIES[dataset.outcome.kind]
        self.arrays = {
            "counts": self.summaries.empty((*shape, len(SPLITS)), len(dataset.groups)),
            "useless": np.zeros(shape, bool),
            "seconds": np.full(shape, np.nan, np.float32),
            "commits": np.zeros(len(named) + 1, "U40"),
        }
        self.uncounted: dict[str, str] = {}
        if shipped and shipped.has_task(plan.info, dataset):
            self._keep(shipped, again)
        self.lacking = self._lacking(cells)

    def count(self, folder: Path, commit: str) -> None:
        """Fill in the rows that were lacking, from the store in a folder."""
        plain = [cell for cell in self.lacking if self.info.methods[cell.method].is_plain]
        if plain:  # Their rows alone say whether a task has a gap to close.
            self.uncounted = {criterion.id: why for _, criterion, why in self._analysis(folder, plain).uncounted}
        records = self._analysis(folder, self.lacking).records
        useless_tables = set()
        for cell in self.lacking:
            record = records[cell.key]
            if cell.contents == "frontier":
                self.arrays |= {f"{cell.seed}/{name}": array for name, array in record.arrays.items()}
            elif cell.contents == "table" and _is_useless(record):
                useless_tables.add((cell.method, cell.params, cell.seed))
            elif record.predictions:
                at = self.rows[_name(cell)], self.seeds.index(cell.seed)
                places = [Place(self.info.methods[cell.method].real_scenario, split) for split in SPLITS]
                self.arrays["counts"][at] = [self.summaries.summarize(record.predictions[place]) for place in places]
                has_useless_table = (cell.method, cell.params, cell.seed) in useless_tables
                self.arrays["useless"][at] = has_useless_table or _is_useless(record)
                self.arrays["seconds"][at] = record.fit_seconds
        self.arrays["commits"][self.arrays["commits"] == ""] = commit

    def _keep(self, shipped: CountTables, again: Collection[str]) -> None:
        position = shipped.position(self.dataset)
        old = shipped.task_arrays(position)
        self.uncounted = shipped.about.uncounted[position]
        plain = {name for name in self.rows if self.info.methods[name[0]].is_plain}
        kept = {_name(one): row for row, one in enumerate(shipped.about.settings) if one.method not in again}
        for name in (self.rows.keys() & kept.keys()) - (set() if plain <= kept.keys() else plain):
            for array in ("counts", "useless", "seconds", "commits"):
                self.arrays[array][self.rows[name]] = old[array][kept[name]]
        if "frontier" not in again:
            self.arrays = old | self.arrays
            self.arrays["commits"][-1] = old["commits"][-1]

    def _lacking(self, cells: list[CellInfo]) -> list[CellInfo]:
        """Return the cells behind the rows that have no commit yet. A generator's verdict is in its table's record."""
        commits = self.arrays["commits"]
        names = {name for name, row in self.rows.items() if not commits[row]}
        tables = {(method, params, "") for method, params, _ in names if self.info.methods[method].kind == "generator"}
        wanted = {"predictions": names, "table": tables}
        return [
            cell
            for cell in cells
            if _name(cell) in wanted.get(cell.contents, ()) or (cell.contents == "frontier" and not commits[-1])
        ]

    def _analysis(self, folder: Path, cells: list[CellInfo]) -> Analysis:
        info = self.info.model_copy(update={"datasets": [self.dataset]})
        return Analysis(folder, Manifest(study={}, context=info, cells=cells), METRICS)


def _name(setting: CellInfo | CountedSetting) -> tuple[str, str, str]:
    return setting.method, setting.params, setting.classifier


def _is_useless(record: Record) -> bool:
    return any(found.metric == NEAR_CONSTANT.id and found.value for found in record.measurements)


def _git(*arguments: str) -> str:
    return subprocess.run(["git", *arguments], capture_output=True, text=True, check=True).stdout.strip()


if __name__ == "__main__":
    run(main)
