"""Filling the store with a plan's records."""

from collections.abc import Iterable, Sequence
from contextlib import closing
from functools import cache

import joblib
from rich.console import Console

from evenhand.bench.analysis.stages import Stages
from evenhand.bench.running.dask_engine import run_on_cluster
from evenhand.bench.running.jobs import Job
from evenhand.bench.running.local_engine import Finished, run_here, run_in_processes
from evenhand.bench.running.plan import Plan
from evenhand.bench.store.archives import Store
from evenhand.bench.store.files_read import content_hash
from evenhand.bench.store.manifest import CellInfo
from evenhand.bench.store.record import Record
from evenhand.bench.study.incumbent_entry import INCUMBENT
from evenhand.datasets import InputError


def train(
    plan: Plan,
    cells: Sequence[CellInfo],
    store: Store,
    console: Console,
    *,
    jobs: int | None,
    timeout: float | None = None,
    scheduler: str | None = None,
) -> dict[str, Record]:
    """Make the records of those cells that the store lacks. Return each one's time, failure or skip, by key.

    The incumbent comes first, and if it cannot be run nothing else is: every cost is counted against it.
    """
    for key, record in plan.ready.items():
        store.put(key, record)
    done = _stored(plan, cells, store)
    keys = {cell.key for cell in cells}
    incumbents = [cell for cell in cells if cell.classifier == INCUMBENT and plan.info.methods[cell.method].is_plain]
    with Stages(console).bar("Training", len(keys), len(done), stays=True) as advance:

        def make(wanted: set[str]) -> None:
            if missing := wanted - done.keys():
                with closing(execute(plan.jobs(missing), jobs, timeout, scheduler)) as finishing:
                    for records in finishing:
                        for key, record in records.items():
                            store.put(key, record)
                            done[key] = _without_results(record)
                        advance(len(records))

        make({cell.key for cell in incumbents})
        for cell in incumbents:
            if why := done[cell.key].failed or done[cell.key].skipped:
                raise InputError(
                    f"The incumbent cannot be run on {cell.dataset}: {why.rstrip('.')}. Costs are counted against it, "
                    "so no method was trained. Mend it, or give its scores as a column, as in 'score>=660'."
                )
        make(keys)
    return done


def execute(jobs: Iterable[Job], workers: int | None, timeout: float | None, scheduler: str | None) -> Finished:
    """Run jobs on the engine that the options ask for. One worker with no timeout is this process itself."""
    if scheduler:
        return run_on_cluster(jobs, scheduler, timeout)
    if workers == 1 and timeout is None:
        return run_here(jobs)
    return run_in_processes(jobs, workers or joblib.cpu_count(), timeout)


def _stored(plan: Plan, cells: Sequence[CellInfo], store: Store) -> dict[str, Record]:
    """Return what the store has, but for records whose method read a file that has changed since."""
    current_hash = cache(content_hash)
    found = {}
    for cell in cells:
        record = store.get(cell.key, plan.info.dataset(cell.dataset, cell.protected))
        if record and all(current_hash(path) == known for path, known in record.files_read.items()):
            found[cell.key] = _without_results(record)
    return found


def _without_results(record: Record) -> Record:
    return Record(skipped=record.skipped, failed=record.failed, seconds=record.seconds, files_read=record.files_read)
