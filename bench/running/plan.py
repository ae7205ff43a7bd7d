"""From a study to its cells and jobs. Every bad name or parameter is refused here, before any training."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import Any

from evenhand.bench.running.jobs import Cell, Contents, Job
from evenhand.bench.running.recorders.frontier import Frontier
from evenhand.bench.running.recorders.predictions import predictions_record
from evenhand.bench.running.worker import RECORDERS
from evenhand.bench.store.fingerprint import Fingerprints, digest
from evenhand.bench.study.definition import MethodEntry, Study
from evenhand.bench.study.split_entry import SplitEntry
from evenhand.datasets import Dataset, InputError
from evenhand.methods import Generator, Method, Preprocessor, get_method
from evenhand.methods.classifiers import make_estimator
from evenhand.methods.parameters import check_parameters, require_known

SEEDS_IN_A_STACK = 20
"""The most seeds of one job. More could outgrow a GPU's memory, and an interruption would lose more work."""

_FROM_RUN = {"random_state": "--seeds", "device": "--device"}


def plan_cells(
    study: Study, datasets: Sequence[Dataset], plugins: Mapping[str, type[Method]], code: Fingerprints, device: str
) -> list[Cell]:
    """Return every cell of a study, in the order in which results list them."""
    settings = [setting for entry in study.methods for setting in _settings(entry, plugins)]
    if len({method for method, _, _ in settings}) > len({method.id for method, _, _ in settings}):
        raise InputError("Two different methods of this study have the same id. Give one its own id.")
    if study.has_frontiers:
        settings.append((Frontier, {}, []))
    cells: dict[str, Cell] = {}
    names = _Names(code)
    for entry, data in zip(study.datasets, datasets, strict=True):
        study.split.require_test_rows(data)
        rows = digest(
            data.name, data.protected, data.digest(), study.split, code.of_module("evenhand.bench.study.split_entry")
        )
        for method, arguments, own_classifier in settings:
            params = json.dumps(arguments, default=names.of, ensure_ascii=False)
            on = device if "device" in method.parameter_names() else "cpu"
            setting = digest(rows, on, method.id, code.of_value(method), params, code.of_value(arguments))
            for contents, classifier in _contents(method, own_classifier or study.classifiers, study):
                name, estimator = _classifier(classifier, entry.classifier_params, names)
                behind = code.of_value(estimator)
                recorder = code.of_module(RECORDERS.get(contents, predictions_record).__module__)
                in_sample = study.split.protocol == "thesis" and (
                    contents in RECORDERS or issubclass(method, Generator)
                )
                for seed in range(study.seeds):
                    key = digest(setting, contents, recorder, name, behind, seed)
                    cells[key] = Cell(
                        data, method, arguments, params, name, estimator, seed, contents, in_sample, on, key
                    )
    return list(cells.values())


def plan_jobs(cells: Sequence[Cell], protocol: SplitEntry) -> list[Job]:
    """Group cells that can share a fit. The jobs that are likely to be longest come first."""
    batches: dict[tuple[object, ...], list[Cell]] = {}
    for cell in cells:
        hook = next(base for base in cell.method.__mro__ if "prepare_many" in vars(base))
        family = (cell.method, cell.params) if hook is Method else hook
        # A GPU takes many seeds at once. On CPUs they are better spread over the workers.
        seeds = SEEDS_IN_A_STACK if cell.device == "cuda" and "prepare_splits" in vars(hook) else 1
        batches.setdefault((id(cell.data), cell.seed // seeds, cell.in_sample, family), []).append(cell)

    def effort(batch: list[Cell]) -> tuple[bool, int]:
        return batch[0].method.kind == "generator" and not batch[0].method.control, len(batch[0].data) * len(batch)

    return [Job(batch, protocol) for batch in sorted(batches.values(), key=effort, reverse=True)]


def _settings(
    entry: MethodEntry, plugins: Mapping[str, type[Method]]
) -> Iterator[tuple[type[Method], dict[str, Any], list[Any]]]:
    """Yield the class, the resolved arguments and any classifier of its own, for each setting of an entry."""
    method = entry.given or get_method(entry.id, plugins)
    own_grid = {method.strength.parameter: list(method.strength.grid)} if entry.sweep and method.strength else {}
    grid = {**{key: values for key, values in own_grid.items() if key not in entry.params}, **entry.grid}
    for name in [*entry.params, *grid]:
        if name in _FROM_RUN:
            raise InputError(f"{entry.id}: a run sets {name} itself, from {_FROM_RUN[name]}.")
    require_known(method, [*entry.params, *grid], without=_FROM_RUN)
    kept = [name for name in method.parameter_names() if name not in (*_FROM_RUN, "classifier")]
    for values in product(*grid.values()):
        given = {**entry.params, **dict(zip(grid, values, strict=True))}
        arguments = check_parameters(method(**given))
        own_classifier = [given["classifier"]] if "classifier" in given else []
        yield method, {name: arguments[name] for name in kept}, own_classifier


def _contents(method: type[Method], classifiers: Sequence[Any], study: Study) -> Iterator[tuple[Contents, Any]]:
    """Yield what each of a setting's cells holds, with its classifier if it has one."""
    if method is Frontier:
        yield "frontier", None
        return
    if issubclass(method, Generator | Preprocessor):
        yield "table", None
        if any("pearson" in table.metrics and method.id in (table.methods or [method.id]) for table in study.tables):
            yield "correlations", None
    for classifier in classifiers if "classifier" in method.parameter_names() else [None]:
        yield "predictions", classifier


class _Names:
    """What results call the objects in a study. Two that print alike and differ are numbered, or they would merge."""

    def __init__(self, code: Fingerprints) -> None:
        self.code = code
        self.hashes: dict[str, list[str]] = {}

    def of(self, value: Any) -> str:
        if isinstance(value, str):
            return value
        name, own = re.sub(r" at 0x\w+", "", " ".join(repr(value).split())), self.code.of_value(value)
        alike = self.hashes.setdefault(name, [])
        alike += [] if own in alike else [own]
        return f"{name} #{alike.index(own) + 1}" if own != alike[0] else name


def _classifier(classifier: Any, tuned: Mapping[str, Mapping[str, Any]], names: _Names) -> tuple[str, Any]:
    """Return a classifier's name, and what that stands for on one dataset."""
    if classifier is None:
        return "", None
    name = names.of(classifier)
    return name, make_estimator(classifier, **tuned.get(name, {}))
