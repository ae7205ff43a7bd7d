"""What a worker does with one job."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

from threadpoolctl import ThreadpoolController

from evenhand.bench.running.failures import attempt
from evenhand.bench.running.incumbent import as_read_by
from evenhand.bench.running.jobs import Cell, Job, Setting
from evenhand.bench.running.recorders.predictions import finish_model, predictions_record
from evenhand.bench.running.stopwatch import charged_time, import_ahead
from evenhand.bench.store.files_read import watch_files
from evenhand.bench.store.record import Record
from evenhand.bench.study.incumbent_entry import INCUMBENT
from evenhand.datasets import Dataset
from evenhand.datasets.sharing import Memo
from evenhand.methods import Method
from evenhand.methods.estimators.parts import is_frozen
from evenhand.methods.places import set_aside

MEMO = Memo()
"""The work that the jobs of this process share."""
_THREADS = ThreadpoolController()
_FILES_READ: dict[str, dict[str, str]] = {}
"""By method, what its earlier jobs in this process read. It may have kept that in memory, and not read it again."""

Fit = tuple[Setting, int]
"""A setting and a seed."""


class _Fitted(NamedTuple):
    """A model for each of a seed's splits, and the time that they took."""

    models: list[Method]
    seconds: float


def run_job(job: Job) -> dict[str, Record]:
    """Return each cell's record by key. Whatever goes wrong costs only the cells that it touches."""
    # Small fits are fastest on one thread, and give the same bits on any --jobs.
    with _THREADS.limit(limits=1), MEMO.in_use(), watch_files() as opened:
        models: set[type] = {model for cell in job.cells for model in (cell.setting.method, type(cell.estimator))}
        for model in models:
            import_ahead(model)
        started = time.perf_counter()
        work = _Work(job)
        records = {cell.key: work.record(cell) for cell in job.cells}
    seconds = (time.perf_counter() - started) / len(records)
    for cell in job.cells:
        files_read = _FILES_READ.setdefault(cell.setting.method.id, {})
        files_read.update(opened)
        records[cell.key] = replace(records[cell.key], seconds=seconds, files_read=dict(files_read))
    return records


class _Work:
    """A job under way. Each setting is prepared once, and finished once for each classifier."""

    def __init__(self, job: Job) -> None:
        self.divide = cache(job.rows.divide)
        self.only_tables = all(cell.of_table for cell in job.cells)
        fits = list(dict.fromkeys((cell.setting, cell.seed) for cell in job.cells))
        self.prepared = self._prepare_each(fits)
        self.finished: dict[tuple[Fit, str], _Fitted] = {}

    def record(self, cell: Cell) -> Record:
        prepared = self.prepared[cell.setting, cell.seed]
        if isinstance(prepared, Record):
            return prepared
        splits = self.divide(cell.seed, cell.test_set, of_table=cell.of_table)
        if cell.recorder is not None:
            model, (data, split) = prepared.models[0], splits[0]
            if cell.recorder.of_table and (share := cell.setting.objective.share):  # Its table is made of fewer rows.
                split = replace(split, train=split.train[set_aside(data.take(split.train), share, model.seed_)[0]])
            return attempt(partial(cell.recorder.record, model, data, split))

        def predict() -> Record:
            name = (cell.setting, cell.seed), cell.classifier
            if name not in self.finished:  # Only the last is kept: a classifier's test sets follow one another.
                self.finished = {name: self._finish(prepared, cell)}
            models, seconds = self.finished[name]
            seen = [(as_read_by(data, cell.estimator), split) for data, split in splits]
            return replace(predictions_record(models, seen), fit_seconds=seconds)

        return attempt(predict)

    def _training_sets(self, seed: int) -> Iterator[Dataset]:
        return (data.take(split.train) for data, split in self.divide(seed, of_table=self.only_tables))

    def _prepare_each(self, fits: Sequence[Fit]) -> dict[Fit, _Fitted | Record]:
        """Return each fit's prepared models, or why it has none. If the batch fails, each gets a try of its own."""
        together = attempt(partial(self._prepare, fits))
        if not isinstance(together, Record):
            return dict(together)
        if len(fits) == 1:
            return {fits[0]: together}
        return {fit: self._prepare_each([fit])[fit] for fit in fits}

    def _prepare(self, fits: Sequence[Fit]) -> dict[Fit, _Fitted]:
        started = charged_time()
        models: dict[Fit, list[Method]] = {fit: [] for fit in fits}

        def batches() -> Iterator[tuple[list[Method], Dataset]]:
            for seed in dict.fromkeys(seed for _, seed in fits):
                for train in self._training_sets(seed):
                    batch = {setting: setting.model(seed) for setting, own_seed in fits if own_seed == seed}
                    for setting, model in batch.items():
                        model.begin(train)
                        models[setting, seed].append(model)
                    yield list(batch.values()), model.rows_to_learn_from(train)

        method = fits[0][0].method
        if len({seed for _, seed in fits}) > 1:
            method.prepare_splits(batches())
        else:
            for batch, train in batches():
                method.prepare_many(batch, train)
        seconds = (charged_time() - started) / len(fits)
        return {fit: _Fitted(prepared, seconds) for fit, prepared in models.items()}

    def _finish(self, prepared: _Fitted, cell: Cell) -> _Fitted:
        started = charged_time()
        is_from_elsewhere = cell.classifier == INCUMBENT or is_frozen(cell.estimator)
        if is_from_elsewhere and not cell.setting.method.retrains:  # It may read what the method was not prepared on.
            unfitted = partial(cell.setting.paired_model, cell.seed, cell.classifier, cell.estimator)
            tables = (as_read_by(train, cell.estimator) for train in self._training_sets(cell.seed))
            return _Fitted([unfitted().fit_dataset(train) for train in tables], charged_time() - started)
        pairs = zip(prepared.models, self._training_sets(cell.seed), strict=True)
        models = [finish_model(model, cell.estimator, train) for model, train in pairs]
        return _Fitted(models, prepared.seconds + charged_time() - started)
