"""What reports will need to know about a run. It goes into the manifest, which users send to others."""

import inspect
import json
import os
import platform
import shlex
import sys
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from importlib import metadata
from pathlib import Path

import numpy as np

from evenhand.bench.running.jobs import SplitData
from evenhand.bench.study.definition import Study
from evenhand.bench.study.incumbent_entry import INCUMBENT
from evenhand.datasets import Dataset
from evenhand.methods import Method
from evenhand.methods.classifiers import model_for
from evenhand.methods.rows.weights import row_weights
from evenhand.metrics.counts import ratio
from evenhand.metrics.objective import ACCURACY, Objective
from evenhand.metrics.registry import Registry
from evenhand.reports.formats.files import without_folders
from evenhand.reports.run_info import (
    ClassifierInfo,
    DatasetInfo,
    EntryInfo,
    GroupInfo,
    MethodInfo,
    RunInfo,
    describe_seeds,
)


def run_info(
    study: Study,
    datasets: list[DatasetInfo],
    methods: Iterable[type[Method]],
    classifiers: dict[str, ClassifierInfo],
    registry: Registry,
    versions: Mapping[str, str],
) -> RunInfo:
    """Return what is known about a run that is about to start."""
    frozen = [name for name, classifier in classifiers.items() if classifier.is_frozen]
    return RunInfo(
        title=study.title,
        description=study.description,
        protocol=describe_seeds(len(study.seed_list)),
        metrics=study.metrics,
        tables=study.tables,
        plots=study.plots,
        criteria=list(study.criteria),
        budgets=sorted(set(study.budgets)),
        objective=study.aim,
        incumbent=INCUMBENT if study.incumbent else next(iter(frozen), ""),
        added_metrics=[metric.id for metric in registry.added],
        own_method=study.own_method,
        own_title=next((entry.title for entry in study.methods if entry.id == study.own_method), ""),
        published=study.published.read(study.folder) if study.published else [],
        published_in=study.published.citation if study.published else "",
        command=_command(),
        datasets=datasets,
        methods={method.id: method_info(method, study.aim) for method in methods},
        classifiers=classifiers,
        entries=[EntryInfo(title=entry.title, fixed=list(entry.params)) for entry in study.methods if entry.title],
        environment={
            "hardware": f"{platform.system()} on {platform.machine()} with {os.cpu_count()} cores",
            "python": platform.python_version(),
            "evenhand": metadata.version("evenhand"),
            **dict(sorted(versions.items())),
        },
    )


def method_info(method: type[Method], objective: Objective = ACCURACY) -> MethodInfo:
    """Return what reports say about a method."""
    parameters = method().get_params(deep=False)
    docstring = inspect.cleandoc(method.__doc__ or "")  # Its own: a base class's would describe another method.
    return MethodInfo(
        title=method.title,
        kind=method.kind,
        summary=" ".join(docstring.partition("\n\n")[0].split()),
        citation=method.citation,
        control=method.control,
        needs_group=method.needs_group,
        follows_objective=method.follows_objective or bool(objective.share),  # It fills the places, or is skipped.
        strength=method.strength.parameter if method.strength else None,
        own_model=model_for(method.own_model, objective.outcome),
        defaults=json.loads(json.dumps(parameters, default=repr)),
    )


def dataset_info(rows: SplitData, test_set: str, data_hash: str) -> DatasetInfo:
    """Return what reports say about a dataset with one set of test rows."""
    data, bias = rows.data, rows.bias
    sentences = [rows.splitter.describe(data, test_set)]
    if bias:
        sentences.append(bias.describe())
    if data.weights is not None:
        sentences.append("Rows count by their weights.")
    return DatasetInfo(
        name=rows.name(test_set),
        id=data.name,
        protected=data.protected,
        title=data.card.title if data.card else data.name,
        groups=_group_infos(data),
        privileged=data.privileged if len(data.group_names) == 2 else None,
        card=asdict(data.card) if data.card else {},
        notes=list(data.notes),
        warnings=list(data.warnings),
        gives_group_away=list(data.gives_group_away),
        sha256=data_hash,
        split=" ".join(sentences),
        holds_out=rows.splitter.holds_out,
        in_sample=rows.splitter.in_sample,
        tested_on=test_set,
        bias=bias.kind if bias else "",
        bias_rate=bias.rate[0] if bias else None,
        outcome=data.outcome,
    )


def _group_infos(data: Dataset) -> dict[str, GroupInfo]:
    codes, people = data.group_codes, data.person_codes
    weights, size = row_weights(data), len(data.group_names)
    base_rates = ratio(np.bincount(codes, weights * data.y, size), np.bincount(codes, weights, size))
    infos = {}
    for code, name in enumerate(data.group_names):
        members = people[codes == code]
        infos[name] = GroupInfo.of(rows=len(members), people=len(np.unique(members)), base_rate=base_rates[code])
    return infos


def _command() -> str:
    """Return the command line, without the folders of its absolute paths."""
    program, *arguments = map(_without_folders, sys.argv)
    if Path(program).stem != "evenhand":
        return "evenhand.bench.run() in Python, with the study that manifest.json holds"
    return shlex.join(["evenhand", *arguments])


def _without_folders(word: str) -> str:
    option, equals, value = word.partition("=") if word.startswith("--") else ("", "", word)
    return option + equals + without_folders(value)
