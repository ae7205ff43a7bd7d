"""Training a study's winner again, from the run that is still in memory or from its manifest."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from evenhand.bench.analysis.analysis import Analysis
from evenhand.bench.deciding.card import measure_model
from evenhand.bench.deciding.choice import Wish, choose
from evenhand.bench.deciding.decider import Decider
from evenhand.bench.deciding.new_rows import RowReader
from evenhand.bench.running.incumbent import as_read_by
from evenhand.bench.running.jobs import Setting, SplitData
from evenhand.bench.running.rows import study_rows
from evenhand.bench.running.settings import Pairing
from evenhand.bench.store.manifest import CellInfo, Manifest
from evenhand.bench.store.record import Place
from evenhand.bench.study.dataset_entry import DatasetEntry, whole_path
from evenhand.bench.study.definition import Study
from evenhand.bench.study.incumbent_entry import INCUMBENT
from evenhand.bench.study.parsing import parse_entry
from evenhand.datasets import Dataset, InputError, dataset_ids
from evenhand.datasets.reading.options import as_list
from evenhand.methods import Method, get_method
from evenhand.methods.estimators.parts import is_frozen
from evenhand.methods.estimators.score_column import GivenColumn
from evenhand.methods.parameters import check_parameters
from evenhand.methods.plugins import load_plugins
from evenhand.methods.rows.forgetting import what_remains
from evenhand.reports.pages.card.findings import CardFindings, RowCounts
from evenhand.reports.pages.card.page import compose_card
from evenhand.reports.run_info import DatasetInfo, parameters, without_naming

_NEEDED = ("name", "datasets", "split", "objective", "incumbent")
_IN_PYTHON = "Call refit() on what evenhand.bench.run() returns. Running the study again trains nothing."


def refit(
    analysis: Analysis,
    wish: Wish,
    *,
    ran: tuple[Any, Any] | None,
    data: Any,
    all_rows: bool,
    plugins: Sequence[str | Path],
) -> Decider:
    """Return the chosen method, fitted. ``Results.refit`` explains the arguments."""
    manifest = analysis.manifest
    choice = choose(analysis, wish)
    cell = choice.cell
    origin = _Origin.in_memory(*ran, cell) if ran else _Origin.from_manifest(manifest, cell, plugins)
    dataset = manifest.context.dataset(cell.dataset, cell.protected)
    entry, rows = origin.load(dataset, data)
    estimator = origin.pairing.estimator(entry.classifier_params)
    table, split = rows.divide(cell.seed, dataset.tested_on)[0]
    table = as_read_by(table, estimator)
    takes_all = all_rows or not dataset.holds_out
    train = table if takes_all else table.take(split.train)

    method = origin.pairing.setting.paired_model(cell.seed, cell.classifier, estimator)
    needed = [estimator.column] if isinstance(estimator, GivenColumn) else []
    decider = Decider(method, replace(RowReader.of(table), needed=needed)).fit_dataset(train)
    warnings = [] if takes_all else _changes_since(analysis, cell, decider, table.take(split.validation))
    task = analysis.tasks[cell.dataset, cell.protected]
    tested = None if takes_all else measure_model(task, choice, decider, table.take(split.test))
    unshown = {*dataset.groups, *(part.group for part in table.left_out)} - set(tested.groups if tested else ())
    findings = CardFindings(
        context=analysis.context,
        dataset=dataset,
        setting=cell.setting_id,
        seed=cell.seed,
        tried=list(dict.fromkeys(one.setting_id for one in task.cells if one.contents == "predictions")),
        leaderboard=choice.leaderboard,
        row=choice.row,
        report_recommends=choice.report_recommends,
        is_asked=wish.method is not None,
        label=table.outcome.name or str(entry.label or table.y.name or ""),
        favorable=list(map(str, as_list(entry.favorable))),
        features=_features(decider.method_, estimator, table),
        incumbent_rule=origin.study.incumbent.rule if origin.study.incumbent else None,
        has_weights=table.weights is not None,
        rows=RowCounts(
            used=len(rows.data),
            left_out=sum(part.rows for part in table.left_out),
            training=len(train),
            for_cutoff=len(train) - len(decider.method_.rows_to_learn_from(train)),
            validation=len(split.validation),
            test=0 if takes_all else len(split.test),
        ),
        tested=tested,
        warnings=[*warnings, *without_naming(dataset.warnings, unshown)],
    )
    decider.card_ = compose_card(findings)
    decider.notes_ = [*choice.notes, *decider.card_.summary, *_what_to_guard(decider, estimator, table)]
    return decider


def _features(method: Method, estimator: Any, table: Dataset) -> dict[str, bool]:
    """Return whether the model gets each feature that it could."""
    if isinstance(estimator, GivenColumn) and method.is_plain():
        return {estimator.column: True}
    return {str(name): name not in getattr(method, "dropped_", ()) for name in table.X}


def _what_to_guard(decider: Decider, estimator: Any, table: Dataset) -> Iterator[str]:
    if remains := what_remains(decider.method_):
        yield f"A saved copy holds {remains}. Guard it as you do the data."
    if is_frozen(estimator) and table.unpooled is not None:
        yield "A saved copy names rare categories, which your fitted model may need. Guard it like the data."


def _changes_since(analysis: Analysis, cell: CellInfo, decider: Decider, validation: Dataset) -> list[str]:
    """Say so if the model is not the one that the study measured."""
    place = Place(analysis.context.methods[cell.method].real_scenario, "validation")
    stored = analysis.records[cell.key].predictions.get(place)
    if stored is None or len(stored) != len(validation):
        return []
    decisions = decider.method_.predict(validation.X, sensitive_features=validation.groups)
    if not (changed := np.count_nonzero(~np.isclose(decisions, stored.decisions, rtol=1e-9, atol=0))):
        return []
    return [
        f"It decides {changed:,} of {len(validation):,} validation rows otherwise than in the study: the code, a "
        "library or the hardware has changed. Run the study again."
    ]


@dataclass(frozen=True)
class _Origin:
    """A study with the pairing of one of its results."""

    study: Study
    pairing: Pairing

    @classmethod
    def in_memory(cls, study: Study, pairings: Sequence[Pairing], cell: CellInfo) -> "_Origin":
        """Return it from a run's own objects."""
        by_name = {(one.setting.method.id, one.setting.params, one.classifier): one for one in pairings}
        return cls(study, by_name[cell.method, cell.params, cell.classifier])

    @classmethod
    def from_manifest(cls, manifest: Manifest, cell: CellInfo, plugins: Sequence[str | Path]) -> "_Origin":
        """Return it from names. A manifest holds no objects, and nothing in it is run but classifiers' import paths."""
        if "merged" in manifest.study:
            raise InputError("This folder was merged from others. Use the one that ran the method.")
        keys = {key: value for key, value in manifest.study.items() if key in _NEEDED}
        try:
            study = parse_entry(Study, keys | {"methods": [cell.method]}, "In the manifest")
        except InputError as error:
            raise InputError(f"{error} If release 0.1 wrote this folder, run its study again first.") from error
        try:
            method = get_method(cell.method, load_plugins(plugins))
        except InputError as error:
            raise InputError(f"{error} If it is from a file, name that with --plugin.") from error
        known = manifest.context.classifiers.get(cell.classifier)
        try:
            incumbent = study.incumbent if cell.classifier == INCUMBENT else None
            given = incumbent.estimator(study.aim.outcome) if incumbent else cell.classifier
            arguments = parameters(cell.params)
            resolved = check_parameters(method(**arguments))
            arguments = {name: resolved[name] for name in arguments}
            setting = Setting(method=method, arguments=arguments, params=cell.params, device="cpu", objective=study.aim)
            untuned = known.untuned if known else cell.classifier
            pairing = Pairing(
                setting=setting,
                classifier=cell.classifier,
                given=given if cell.classifier else None,
                given_name=untuned,
            )
            pairing.estimator({})
        except (InputError, TypeError) as error:
            raise InputError(
                f"{cell.method} was given an object in Python, and a result folder holds none. {_IN_PYTHON}"
            ) from error
        return cls(study, pairing)

    def load(self, dataset: DatasetInfo, data: Any) -> tuple[DatasetEntry, SplitData]:
        """Return the entry and the rows whose hash the study recorded. ``data`` is a file, a Dataset or None."""
        errors = []
        for entry in (entry for entry in self.study.datasets if entry.id == dataset.id):
            try:
                entry = _with_data(entry, data)
                for rows in study_rows(self.study, entry):
                    named = replace(rows, data=replace(rows.data, name=dataset.id))
                    # Entries of one table may differ in their bias or their split, which only the name tells.
                    names = map(named.name, rows.splitter.test_sets(rows.data))
                    if rows.data.digest() == dataset.sha256 and dataset.name in names:
                        return entry, named
            except InputError as error:
                errors.append(error)
        raise InputError(
            f"The data is not what the study ran on as {dataset.id!r}. {errors[0] if errors else 'Its hash differs.'} "
            "Name the very same table with --data FILE, or run the study on this one."
        )


def _with_data(entry: DatasetEntry, data: Any) -> DatasetEntry:
    if isinstance(data, Dataset):
        return entry.model_copy(update={"given": data})
    if entry.file is None and entry.given is None and entry.id not in dataset_ids():
        raise InputError(f"It was a Dataset in Python, whose columns' roles the folder lacks. {_IN_PYTHON}")
    if data is None:
        return entry
    if entry.file is None or not isinstance(data, str | Path):
        raise InputError("Give a file if the study read one, a Dataset if it took one, and nothing for a bundled one.")
    return entry.model_copy(update={"file": whole_path(data)})
