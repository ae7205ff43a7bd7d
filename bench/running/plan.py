"""From a study to its cells and jobs. Nothing trains before the whole plan stands."""

import json
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import groupby, product
from typing import Self

from evenhand.bench.running.aims import aim_at_criteria
from evenhand.bench.running.describe import dataset_info, run_info
from evenhand.bench.running.incumbent import check_incumbent
from evenhand.bench.running.jobs import Cell, Job, Setting, SplitData
from evenhand.bench.running.recorders import Recorder
from evenhand.bench.running.recorders.added_metrics import AddedMetrics
from evenhand.bench.running.recorders.correlations import correlations_record
from evenhand.bench.running.recorders.frontier import Frontier, frontier_record
from evenhand.bench.running.recorders.neighbors import Neighbors, neighbors_record
from evenhand.bench.running.recorders.predictions import predictions_record
from evenhand.bench.running.recorders.training_table import table_record
from evenhand.bench.running.rows import check_rows, rows_hash, study_rows
from evenhand.bench.running.settings import Pairing, plan_pairings, printed
from evenhand.bench.running.watching import NoSuchColumn, watched_record
from evenhand.bench.store.fingerprint import Fingerprints, digest
from evenhand.bench.store.manifest import CellInfo
from evenhand.bench.store.record import Record
from evenhand.bench.study.definition import Study
from evenhand.bench.study.incumbent_entry import INCUMBENT
from evenhand.bench.study.outcomes import require_outcome, suit_outcome
from evenhand.datasets import InputError
from evenhand.methods import Generator, Method, Preprocessor
from evenhand.methods.estimators.parts import is_frozen
from evenhand.methods.plugins import Plugins
from evenhand.metrics.registry import METRICS, Registry
from evenhand.reports.run_info import ClassifierInfo, DatasetInfo, RunInfo

MOST_RESULTS = 500_000
"""The most combinations of dataset, setting, classifier and seed in a study."""
SEEDS_IN_A_STACK = 20
"""The most seeds of one job. More could outgrow a GPU's memory, and an interruption would lose more work."""

_TABLE = Recorder("table", table_record, of_table=True)
_CORRELATIONS = Recorder("correlations", correlations_record, of_table=True)
_NEIGHBORS = Recorder("neighbors", neighbors_record, of_table=False)
_FRONTIER = Recorder("frontier", frontier_record, of_table=False)


_Rows = Callable[[int], list[SplitData]]
"""Gives the rows of the study's dataset at a position."""


@dataclass(frozen=True, eq=False)
class _Part:
    """The cells of one dataset of the study at one rate of its bias. It holds no data."""

    entry: int
    rate: int
    data_hash: str
    cells: list[Cell]


class Plan:
    """Every cell of a study. Only one dataset is in memory at a time, and jobs load theirs again.

    Attributes
    ----------
    datasets : list of DatasetInfo
    summaries : list of tuple of str
        For each dataset, the lines that a user should read before any training.
    cells : list of CellInfo
        In the order in which results list them.
    ready : dict
        The records that need no job, by key.
    classifiers : dict
        A ClassifierInfo for each classifier's name in a cell or a contender.
    methods : list
        The class of each method, with the yardsticks that the study gets.
    """

    def __init__(
        self,
        study: Study,
        pairings: Sequence[Pairing],
        code: Fingerprints,
        metrics: Registry = METRICS,
        rows: _Rows | None = None,
    ) -> None:
        self.study, self.pairings, self.code, self.metrics = study, pairings, code, metrics
        named = [*map(metrics.get, study.named_metrics), *(metrics.criterion(name).metric for name in study.criteria)]
        self._needs_neighbors = any(metric and metric.reads == "neighbors" for metric in [*named, *metrics.added])
        self._added = {metric.id: metric.function for metric in metrics.added if metric.of_table and metric.function}
        self.datasets: list[DatasetInfo] = []
        self.summaries: list[tuple[str, ...]] = []
        self.cells: list[CellInfo] = []
        self.methods: dict[type[Method], None] = {}
        self.classifiers: dict[str, ClassifierInfo] = {}
        self.ready: dict[str, Record] = {}
        self._lacking: dict[str, list[NoSuchColumn]] = {attribute: [] for attribute in study.watch}
        self._parts: list[_Part] = []
        self._rows = rows or _one_at_a_time(study)
        self._check_size()
        for entry in range(len(study.datasets)):
            for rate in range(len(self._rows(entry))):
                self._add_part(entry, rate)
        for errors in self._lacking.values():
            if len(errors) == len(self.datasets):
                raise errors[0]

    @classmethod
    def of(cls, study: Study, plugins: Plugins, device: str) -> Self:
        """Return the plan of a study with its label's defaults, whose methods are aimed at its criteria."""
        code, rows = Fingerprints(), _one_at_a_time(study)
        outcome = study.datasets[0].known_outcome or rows(0)[0].data.outcome
        study = suit_outcome(study, outcome.kind, plugins.metrics)
        pairings = plan_pairings(aim_at_criteria(study, plugins), plugins, code, device)
        return cls(study, pairings, code, plugins.metrics, rows)

    @cached_property
    def info(self) -> RunInfo:
        """What reports will need to know about the run."""
        device = "cuda" if any(pairing.setting.device == "cuda" for pairing in self.pairings) else "cpu"
        versions = self.code.libraries | {"device": device}
        return run_info(self.study, self.datasets, self.methods, self.classifiers, self.metrics, versions)

    def jobs(self, keys: Collection[str]) -> Iterator[Job]:
        """Yield the jobs that make the cells with these keys, starting with the dataset that is still in memory."""
        for part in reversed(self._parts):
            cells = [cell for cell in part.cells if cell.key in keys]
            if not cells:
                continue
            rows = self._rows(part.entry)[part.rate]
            if rows.data.digest() != part.data_hash:
                raise InputError(f"The data of {rows.data.name} changed while the study ran. Run it again.")
            yield from (Job(rows, batch) for batch in _batches(cells, rows))

    def _check_size(self) -> None:
        datasets = sum(len(entry.bias.rate) if entry.bias else 1 for entry in self.study.datasets)
        size = datasets * len(self.pairings) * len(self.study.seed_list)
        if size > MOST_RESULTS:
            raise InputError(
                f"The study has {size:,} combinations of dataset, setting, classifier and seed, and Evenhand's limit "
                f"is {MOST_RESULTS:,}. Use fewer, or divide it into several studies."
            )

    def _add_part(self, entry: int, rate: int) -> None:
        rows = self._rows(entry)[rate]
        require_outcome(rows.data, self.study)
        check_rows(rows, self.study.seed_list[0], needs_validation=any(pairing.is_tuned for pairing in self.pairings))
        data_hash = rows.data.digest()
        datasets = {name: dataset_info(rows, name, data_hash) for name in rows.splitter.test_sets(rows.data)}
        for dataset in datasets.values():
            if any((known.name, known.protected) == (dataset.name, dataset.protected) for known in self.datasets):
                raise InputError(
                    f"The study has the dataset {dataset.name!r} twice with {dataset.protected!r} protected. Keep one."
                )
            self.datasets.append(dataset)
        for test_set, dataset in datasets.items():
            dataset.warnings += self._check_incumbents(rows, test_set)
            self.summaries.append(tuple(replace(rows.data, warnings=tuple(dataset.warnings)).summary()))

        hash_of_rows = lru_cache(maxsize=None)(lambda *which: digest(data_hash, rows_hash(rows, self.code, *which)))
        for test_set, dataset in datasets.items():
            dataset.splits_hash = digest([hash_of_rows(seed, test_set, False) for seed in self.study.seed_list])
        cells: dict[str, Cell] = {}
        for pairing, recorder in self._contents(rows):
            setting = pairing.setting
            self.methods[setting.method] = None
            estimator = pairing.estimator(self.study.datasets[entry].classifier_params)
            self._note_classifier(pairing, estimator)
            fit_hash = self._fit_hash(pairing, recorder, estimator)
            is_generator = issubclass(setting.method, Generator)
            of_table = recorder.of_table if recorder else is_generator and rows.splitter.in_sample
            for seed in self.study.seed_list:
                for test_set, dataset in datasets.items():
                    rows_tested = "" if of_table else test_set
                    key = digest(hash_of_rows(seed, rows_tested, of_table), fit_hash, seed)
                    cells[key] = Cell(
                        setting=setting,
                        seed=seed,
                        recorder=recorder,
                        classifier=pairing.classifier,
                        estimator=estimator,
                        test_set=rows_tested,
                        of_table=of_table,
                        key=key,
                    )
                    self.cells.append(_cell_info(cells[key], dataset, pairing))
        self._parts.append(_Part(entry, rate, data_hash, list(cells.values())))
        for dataset, attribute in product(datasets.values(), self._lacking):
            self._add_watched(entry, rows, dataset, attribute)

    def _add_watched(self, entry: int, rows: SplitData, dataset: DatasetInfo, attribute: str) -> None:
        study, seeds = self.study, self.study.seed_list
        try:
            record = watched_record(study.datasets[entry], study.folder, rows, attribute, dataset.tested_on, seeds)
        except NoSuchColumn as error:
            self._lacking[attribute].append(error)
            record = Record(skipped="the data has no such column")
        if record is not None:
            key = digest(dataset.splits_hash, record.skipped, [array.tobytes() for array in record.arrays.values()])
            whose = {"dataset": dataset.name, "protected": dataset.protected, "method": "watch", "classifier": ""}
            params = json.dumps({"attribute": attribute})
            self.ready[key] = record
            self.cells.append(
                CellInfo(**whose, params=params, seed=seeds[0], contents="watched", key=key, contenders=[])
            )

    def _check_incumbents(self, rows: SplitData, test_set: str) -> list[str]:
        """Refuse an incumbent that cannot be judged on these rows, and return warnings on other frozen classifiers."""
        objects = {one.classifier: one.given for one in self.pairings if hasattr(one.given, "get_params")}
        frozen = {name: estimator for name, estimator in objects.items() if is_frozen(estimator)}
        warnings = []
        for name, estimator in frozen.items():
            entry = self.study.incumbent if name == INCUMBENT else None
            warnings += check_incumbent(estimator, entry, *rows.divide(self.study.seed_list[0], test_set)[0])
        return warnings

    def _note_classifier(self, pairing: Pairing, estimator: object) -> None:
        """Keep its title, and whether it is a method that uses the group to decide."""
        for name in filter(None, [pairing.given_name, pairing.classifier]):
            known = self.classifiers.setdefault(name, ClassifierInfo(untuned=pairing.given_name))
            known.title = known.title or pairing.classifier_title
            known.is_frozen = is_frozen(estimator)
            known.printed = "" if isinstance(pairing.given, str) else digest(printed(pairing.given))
            known.needs_group |= getattr(estimator, "uses_group", False)

    def _contents(self, rows: SplitData) -> Iterator[tuple[Pairing, Recorder | None]]:
        """Yield what each cell of a dataset and seed holds: a setting's own records, then its predictions."""
        for setting, pairings in groupby(self.pairings, key=lambda pairing: pairing.setting):
            alone = Pairing(setting=setting)
            if own_recorder := getattr(setting.method, "recorder", None):
                yield alone, own_recorder
                continue
            if issubclass(setting.method, Generator | Preprocessor):
                yield alone, _TABLE
                if self._shows_correlations(setting.method):
                    yield alone, _CORRELATIONS
                if self._added and issubclass(setting.method, Generator):
                    yield alone, Recorder("added metrics", AddedMetrics(self._added), of_table=True)
            yield from ((pairing, None) for pairing in pairings)
        yardsticks = [(Frontier, _FRONTIER, self.study.frontiers), (Neighbors, _NEIGHBORS, self._needs_neighbors)]
        for method, recorder, is_wanted in yardsticks:
            if is_wanted and rows.splitter.holds_out:
                setting = Setting(method=method, arguments={}, params="{}", device="cpu", objective=self.study.aim)
                yield Pairing(setting=setting), recorder

    def _shows_correlations(self, method: type[Method]) -> bool:
        tables = [table for table in self.study.tables if table.methods is None or method.id in table.methods]
        plots = [plot for plot in self.study.plots if plot.method in (None, method.id)]
        shown = [*self.study.metrics, *(name for table in tables for name in table.metrics)]
        shown += [name for plot in plots for name in plot.metrics]
        return any(METRICS[name].reads == _CORRELATIONS.contents for name in shown if name in METRICS)

    def _fit_hash(self, pairing: Pairing, recorder: Recorder | None, estimator: object) -> str:
        """Return the hash of the code and the parameters behind a record."""
        setting = pairing.setting
        is_added = recorder is not None and isinstance(recorder.record, AddedMetrics)
        return digest(
            setting.method.id,
            setting.params,
            setting.device,
            setting.objective,
            pairing.classifier,
            self.code.of_value([setting.method, setting.arguments, estimator]),
            self.code.of_module((recorder.record if recorder else predictions_record).__module__),
            *([self.code.of_value(self._added)] if is_added else []),
        )


def _one_at_a_time(study: Study) -> _Rows:
    return lru_cache(maxsize=1)(lambda entry: study_rows(study, study.datasets[entry]))


def _cell_info(cell: Cell, dataset: DatasetInfo, pairing: Pairing) -> CellInfo:
    return CellInfo(
        dataset=dataset.name,
        protected=dataset.protected,
        method=cell.setting.method.id,
        params=cell.setting.params,
        classifier=cell.classifier,
        seed=cell.seed,
        contents=cell.recorder.contents if cell.recorder else "predictions",
        key=cell.key,
        contenders=pairing.contenders,
    )


def _batches(cells: Sequence[Cell], rows: SplitData) -> list[list[Cell]]:
    """Group cells that can share a fit. Within a seed, those that are likely to take longest come first."""
    batches: dict[tuple[object, ...], list[Cell]] = {}
    for cell in cells:
        method = cell.setting.method
        # A GPU takes many seeds at once. On CPUs they are better spread over the workers.
        seeds = SEEDS_IN_A_STACK if cell.setting.device == "cuda" and method.stacks_seeds else 1
        trains_on_all_rows = cell.of_table and rows.splitter.in_sample
        batches.setdefault((method.shares_work or cell.setting, cell.seed // seeds, trains_on_all_rows), []).append(
            cell
        )

    def priority(batch: list[Cell]) -> tuple[int, bool, int]:
        method = batch[0].setting.method
        return -batch[0].seed, issubclass(method, Generator) and not method.control, len(batch)

    return sorted(batches.values(), key=priority, reverse=True)
