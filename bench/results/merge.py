"""Joining result folders that were made apart, such as on several machines. It needs no data."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from evenhand.bench.analysis.analysis import Analysis
from evenhand.bench.results.results import Results
from evenhand.bench.store.archives import Store
from evenhand.bench.store.folder import claim_folder, replace_files
from evenhand.bench.store.manifest import CellInfo, Manifest
from evenhand.bench.store.record import Record
from evenhand.bench.study.checks import check_distinct
from evenhand.datasets import InputError
from evenhand.metrics.declaration import Metric
from evenhand.reports.run_info import (
    ClassifierInfo,
    DatasetInfo,
    EntryInfo,
    MethodInfo,
    RunInfo,
    describe_seeds,
    parameters,
)

_Entry = tuple[str, str]
"""A method's id, and its entry's title or nothing."""


@dataclass(frozen=True)
class _Found:
    """A cell, and the folder that has its record."""

    cell: CellInfo
    part: Analysis

    @property
    def record(self) -> Record:
        return self.part.records[self.cell.key]


def merge(folders: Sequence[str | Path], *, out: str | Path, plugins: Sequence[str | Path | Metric] = ()) -> Results:
    """Write one result folder with the results of several, and return them. The others stay as they are.

    Methods and classifiers keep their titles. The report's title, tables and criteria are the first folder's.
    ``plugins`` are as for ``report``.
    """
    if not folders:
        raise InputError("Name the result folders to join.")
    parts = [Results.read(folder, plugins=plugins).analysis for folder in dict.fromkeys(map(Path, folders))]
    for part in parts:
        if part.manifest.context.objective != parts[0].manifest.context.objective:
            raise InputError(f"{parts[0].folder} and {part.folder} have different objectives, so they do not compare.")
        if part.manifest.against != parts[0].manifest.against:
            raise InputError(f"{parts[0].folder} and {part.folder} did not run against the same shipped results.")
    datasets, methods = _join_datasets(parts), _join_methods(parts)
    _check_classifier_params(parts)
    found = _join_cells(parts)
    contexts, cells = [part.manifest.context for part in parts], [each.cell for each in found]
    seeds = _common_seeds(cells)
    first = parts[0].manifest
    joined = {
        "datasets": datasets,
        "methods": methods,
        "entries": _join_entries(contexts, cells, methods),
        "classifiers": _join_classifiers(contexts),
        "incumbent": next((context.incumbent for context in contexts if context.incumbent), ""),
        "protocol": describe_seeds(seeds),
        "command": "; ".join(dict.fromkeys(part.manifest.context.command for part in parts)),
        "environment": _join_environments(contexts),
    }
    seconds = sum((Counter(part.manifest.seconds) for part in parts), Counter[str]())
    manifest = Manifest(
        study={"merged": [part.manifest.study for part in parts]},
        against=first.against,
        context=first.context.model_copy(update=joined),
        cells=cells,
        seconds=dict(seconds),
    )

    out = Path(out)
    with claim_folder(out) as earlier:
        if earlier is not None and "merged" not in earlier.study:
            raise InputError(f"{out} holds a run's results, which would be replaced. Give --out a new or empty folder.")
        if earlier is None:
            replace_files(out, {}, manifest, None)
        for each in found:
            Store(out).put(each.cell.key, each.record)
        results = Results(Analysis(out, manifest, parts[0].context.registry, parts[0].shipped))
        results.write(earlier)
    return results


def _join_datasets(parts: Sequence[Analysis]) -> list[DatasetInfo]:
    known: dict[tuple[str, str], tuple[DatasetInfo, Path]] = {}
    for part in parts:
        for dataset in part.manifest.context.datasets:
            other, folder = known.setdefault((dataset.name, dataset.protected), (dataset, part.folder))
            both = f"{folder} and {part.folder}"
            if dataset.sha256 != other.sha256:
                raise InputError(f"{both} have different data under the name {dataset.name!r}.")
            if dataset.split != other.split:
                raise InputError(f"{both} split {dataset.name!r} in different ways.")
    return [dataset for dataset, _ in known.values()]


def _join_methods(parts: Sequence[Analysis]) -> dict[str, MethodInfo]:
    methods: dict[str, MethodInfo] = {}
    for part in parts:
        for method_id, method in part.manifest.context.methods.items():
            known = methods.setdefault(method_id, method)
            if known.model_dump(exclude={"summary"}) != method.model_dump(exclude={"summary"}):
                raise InputError(f"The method {method_id!r} in {part.folder} is not the one of that id in the others.")
    return methods


def _check_classifier_params(parts: Sequence[Analysis]) -> None:
    """Refuse a classifier that has other settings on a dataset in another folder. Its name does not show them."""
    known: dict[tuple[str, str], tuple[list[Any], Path]] = {}
    for part in parts:
        entries = list(_dataset_entries(part.manifest.study))
        ids = {data.name: data.id for data in part.manifest.context.datasets}
        used = {(ids[cell.dataset], own.classifier) for cell in part.manifest.cells for own in cell.contenders}
        for dataset, classifier in sorted(used):
            own = [entry["classifier_params"].get(classifier, {}) for entry in entries if entry["id"] == dataset]
            others, folder = known.setdefault((dataset, classifier), (own, part.folder))
            if own and not any(params in others for params in own):
                raise InputError(
                    f"{folder} and {part.folder} give {classifier} other classifier_params on {dataset!r}."
                )


def _dataset_entries(study: dict[str, Any]) -> Iterator[dict[str, Any]]:
    yield from study.get("datasets", [])
    for merged in study.get("merged", []):
        yield from _dataset_entries(merged)


def _join_cells(parts: Sequence[Analysis]) -> list[_Found]:
    """Return each result once. Where several folders have it, the first that did not fail counts."""
    kept: dict[tuple[object, ...], _Found] = {}
    held_out: dict[tuple[object, ...], tuple[dict[str, bytes], Path]] = {}
    for part in parts:
        for cell in part.manifest.cells:
            new = _Found(cell, part)
            _check_held_out_rows(new, held_out)
            name = (cell.dataset, cell.protected, cell.method, cell.params, cell.classifier, cell.seed, cell.contents)
            old = kept.setdefault(name, new)
            if old.cell.failed:
                kept[name] = new
            elif old.cell.key != cell.key and not cell.failed and _decisions(old.record) != _decisions(new.record):
                raise InputError(
                    f"{old.part.folder} and {part.folder} disagree about {cell.method} on {cell.dataset}: they ran "
                    "other code or library versions. Run it in only one of them."
                )
            contenders = list(dict.fromkeys([*old.cell.contenders, *cell.contenders]))
            kept[name].cell.contenders = contenders
    return list(kept.values())


def _check_held_out_rows(found: _Found, known: dict[tuple[object, ...], tuple[dict[str, bytes], Path]]) -> None:
    """Refuse test or validation rows other than those that were seen for the same dataset, seed and scenario."""
    cell = found.cell
    by_scenario: dict[str, dict[str, bytes]] = {}
    for place, predictions in found.record.predictions.items():
        if predictions.positions is not None:
            by_scenario.setdefault(place.scenario, {})[place.split] = np.sort(predictions.positions).tobytes()
    for scenario, rows in by_scenario.items():
        other, folder = known.setdefault((cell.dataset, cell.protected, cell.seed, scenario), (rows, found.part.folder))
        if rows != other:
            raise InputError(f"{folder} and {found.part.folder} split {cell.dataset!r} in different ways.")


def _decisions(record: Record) -> list[bytes]:
    return [predictions.decisions.tobytes() for predictions in record.predictions.values()]


def _common_seeds(cells: Sequence[CellInfo]) -> int:
    """Return the number of seeds. Means over different seeds could not be compared, so every result needs all."""
    seeds: dict[tuple[str, ...], set[int]] = {}
    for cell in cells:
        if cell.contents == "predictions":
            seeds.setdefault((cell.method, cell.dataset, cell.protected, cell.params, cell.classifier), set()).add(
                cell.seed
            )
    every = {cell.seed for cell in cells}
    for (method, dataset, *_), own in seeds.items():
        if own != every:
            raise InputError(
                f"{method} on {dataset} lacks the seeds {sorted(every - own)}, which others have. Run those too."
            )
    return len(every)


def _join_environments(contexts: Iterable[RunInfo]) -> dict[str, str]:
    values: dict[str, dict[str, None]] = {}
    for context in contexts:
        for name, value in context.environment.items():
            values.setdefault(name, {})[value] = None
    return {name: " and ".join(found) for name, found in values.items()}


def _join_entries(
    contexts: Iterable[RunInfo], cells: Sequence[CellInfo], methods: Mapping[str, MethodInfo]
) -> list[EntryInfo]:
    """Return the titled entries. Where folders name the same results differently, cells keep only the first title."""
    entries: dict[str, EntryInfo] = {}
    for entry in (entry for context in contexts for entry in context.entries):
        entries.setdefault(entry.title, entry)
    if not entries:
        return []
    kept = _distinct_entries(cells)
    for cell in cells:
        cell.contenders = [own for own in cell.contenders if (cell.method, own.title) in kept]

    titles, every_seed = [], {cell.seed for cell in cells}
    for (method, title), own_cells in kept.items():
        if {cell.seed for cell in own_cells} != every_seed:
            raise InputError(f"The folders have different titles for {method}. Run them again with the same ones.")
        fixed = entries[title].fixed if title else []
        meanings = {json.dumps([parameters(cell.params).get(name) for name in fixed]) for cell in own_cells}
        titles += [title or methods[method].title] * len(meanings)
    check_distinct(titles, "methods")
    return list(entries.values())


def _join_classifiers(contexts: Iterable[RunInfo]) -> dict[str, ClassifierInfo]:
    """Return the classifiers, each with the first title that a folder gives it."""
    classifiers: dict[str, ClassifierInfo] = {}
    for context in contexts:
        for name, classifier in context.classifiers.items():
            known = classifiers.setdefault(name, classifier)
            if known.printed and classifier.printed and known.printed != classifier.printed:
                raise InputError(f"The folders have different models under the name {name!r}. Run both in one study.")
            known.title = known.title or classifier.title
            known.needs_group |= classifier.needs_group
    check_distinct([known.title or name for name, known in classifiers.items() if name == known.untuned], "classifiers")
    return classifiers


def _distinct_entries(cells: Sequence[CellInfo]) -> dict[_Entry, list[CellInfo]]:
    """Return each entry's cells. Of entries with the same cells, the first with a title stays."""
    by_entry: dict[_Entry, list[CellInfo]] = {}
    for cell in cells:
        for title in dict.fromkeys(own.title for own in cell.contenders):
            by_entry.setdefault((cell.method, title), []).append(cell)
    first: dict[tuple[str, ...], _Entry] = {}
    for entry in sorted(by_entry, key=lambda entry: not entry[1]):
        first.setdefault(tuple(cell.key for cell in by_entry[entry]), entry)
    return {entry: by_entry[entry] for entry in first.values()}
