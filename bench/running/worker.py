"""What a worker does with one job."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeVar

from threadpoolctl import ThreadpoolController

from evenhand.bench.running.jobs import Cell, Job
from evenhand.bench.running.recorders.correlations import correlations_record
from evenhand.bench.running.recorders.frontier import frontier_record
from evenhand.bench.running.recorders.predictions import predictions_record
from evenhand.bench.running.recorders.training_table import table_record
from evenhand.bench.store.record import Record
from evenhand.datasets import Dataset
from evenhand.datasets.splits import Split
from evenhand.methods import Method, Unsupported

RECORDERS = {"table": table_record, "correlations": correlations_record, "frontier": frontier_record}
_THREADS = ThreadpoolController()
_T = TypeVar("_T")


def run_job(job: Job) -> dict[str, Record]:
    """Return each cell's record by key. Whatever goes wrong costs only the cells that it touches."""
    started = time.perf_counter()
    first = job.cells[0]
    seeds = dict.fromkeys(cell.seed for cell in job.cells)
    splits = {seed: job.protocol.splits(first.data, seed, in_sample=first.in_sample) for seed in seeds}
    settings = {(cell.method, cell.params, cell.seed): cell for cell in job.cells}
    records = {}
    with _THREADS.limit(limits=1):  # Small fits are fastest on one thread, and give the same bits on any --jobs.
        prepared = dict(zip(settings, _prepare_each(list(settings.values()), splits), strict=True))
        for cell in job.cells:
            models, own = prepared[cell.method, cell.params, cell.seed], splits[cell.seed]
            if isinstance(models, Record):
                records[cell.key] = models
            elif cell.contents in RECORDERS:
                records[cell.key] = _attempt(partial(RECORDERS[cell.contents], models[0], cell.data, own[0]))
            else:
                records[cell.key] = _attempt(partial(predictions_record, models, cell.estimator, cell.data, own))
    seconds = (time.perf_counter() - started) / len(records)
    return {key: replace(record, seconds=seconds) for key, record in records.items()}


def _prepare_each(settings: Sequence[Cell], splits: Mapping[int, list[Split]]) -> Sequence[Sequence[Method] | Record]:
    """Return each setting's models, one per split. If the batch fails, each setting gets a try of its own."""
    together = _attempt(partial(_prepare, settings, splits))
    if not isinstance(together, Record):
        return together
    return [together] if len(settings) == 1 else [_prepare_each([cell], splits)[0] for cell in settings]


def _prepare(settings: Sequence[Cell], splits: Mapping[int, list[Split]]) -> list[list[Method]]:
    models = {cell: [cell.model() for _ in splits[cell.seed]] for cell in settings}
    seeds, method = dict.fromkeys(cell.seed for cell in settings), settings[0].method

    def batches() -> Iterator[tuple[list[Method], Dataset]]:
        for seed in seeds:
            for position, split in enumerate(splits[seed]):
                train = settings[0].data.take(split.train)
                batch = [models[cell][position] for cell in settings if cell.seed == seed]
                for model in batch:
                    model.begin(train)
                yield batch, train

    if len(seeds) > 1:
        method.prepare_splits(batches())
    else:
        for batch, train in batches():
            method.prepare_many(batch, train)
    return list(models.values())


def _attempt(work: Callable[[], _T]) -> _T | Record:
    try:
        return work()
    except Unsupported as reason:
        return Record(skipped=str(reason))
    except (Exception, SystemExit) as error:  # noqa: BLE001
        return Record(failed=f"{type(error).__name__}: {error}")
