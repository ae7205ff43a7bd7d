"""Running methods against the arena's shipped results: on its rows and splits, and with its number of trials."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from evenhand.bench.store.count_tables import ARENAS, CountTables
from evenhand.bench.study.dataset_entry import DatasetEntry
from evenhand.bench.study.definition import Study
from evenhand.bench.study.method_entry import MethodEntry
from evenhand.datasets import InputError
from evenhand.datasets.errors import unknown
from evenhand.reports.run_info import RunInfo

_SET_BY_THE_ARENA = ("seeds", "objective", "incumbent", "criteria", "trials", "split", "frontiers")


def study_against(against: str, study: str | Path | Study, options: Mapping[str, Any]) -> Study:
    """Return the arena with only the methods that the ``options`` name, or else those of a study of the user's own.

    Such a study also gives its title, plugins and classifiers. The option ``datasets`` keeps only some tasks.
    """
    if against not in ARENAS:
        raise unknown("set of shipped results", against, ARENAS)
    if fixed := [name for name in _SET_BY_THE_ARENA if options.get(name) is not None]:
        raise InputError(f"Results compare with the arena's only under its own {fixed[0]}. Leave that option out.")
    if options.get("watch"):
        raise InputError("The arena ships no rows, so no other attribute can be watched beside its results.")
    arena = Study.read(against)
    parts: dict[str, Any] = {"name": f"against-{against}", "title": "Against the arena", "description": ""}
    if study not in ("default", against):
        own = study if isinstance(study, Study) else Study.read(study)
        taken = {"name", "title", "description", "folder", "plugins", "methods", "classifiers"} & own.model_fields_set
        parts |= {name: getattr(own, name) for name in taken}
    elif options["methods"] is None:
        raise InputError(
            f"Name the method to run against the arena with --method. `evenhand report {against}` shows it."
        )
    wanted = arena.replace(**parts).replace(**options)
    tasks = arena.datasets if options["datasets"] is None else _tasks_named(wanted.datasets, arena.datasets)
    methods = [_as_in_the_arena(entry, arena) for entry in wanted.methods]
    return wanted.replace(datasets=tasks, methods=methods, frontiers=False)


def check_against(context: RunInfo, shipped: CountTables) -> None:
    """Refuse a run whose results could not stand beside the shipped ones."""
    for name, method in context.methods.items():
        if method.control and method.kind != "reference":
            raise InputError(f"{name} is a control, and every score is measured from the arena's own. Leave it out.")
    known = {(data.name, data.protected): data for data in shipped.about.context.datasets}
    for data in context.datasets:
        theirs = known.get((data.name, data.protected))
        if theirs is None or theirs.sha256 != data.sha256:
            raise InputError(
                f"The data of {data.label} is not the arena's: its hash differs, so results would not compare. "
                f"Nothing was run. The arena was made with {_versions(shipped)}."
            )
        if theirs.splits_hash != data.splits_hash:
            raise InputError(
                f"The splits of {data.label} are not the arena's, so results would not compare. Nothing was run. "
                f"The arena was made with {_versions(shipped)}."
            )


def _as_in_the_arena(entry: MethodEntry, arena: Study) -> MethodEntry:
    """Return an entry that is swept, and tuned if the arena's methods are, unless it says otherwise."""
    usual = {"sweep": True, "tune": any(one.tune for one in arena.methods)}
    return entry.model_copy(update={name: usual[name] for name in usual.keys() - entry.model_fields_set})


def _tasks_named(wanted: Sequence[DatasetEntry], tasks: Sequence[DatasetEntry]) -> list[DatasetEntry]:
    ids = list(dict.fromkeys(task.id for task in tasks))
    for entry in wanted:
        if entry.model_dump(exclude_defaults=True, exclude_none=True) != {"id": entry.id} or entry.given is not None:
            raise InputError(
                f"The arena has results only for its own tasks, so {entry.id} cannot be another table or have "
                f"settings. Name datasets by their id alone: {', '.join(ids)}."
            )
        if entry.id not in ids:
            raise unknown("dataset in the arena", entry.id, ids)
    return [task for task in tasks if task.id in {entry.id for entry in wanted}]


def _versions(shipped: CountTables) -> str:
    environment = shipped.about.context.environment
    return ", ".join(f"{name} {environment[name]}" for name in ("evenhand", "numpy", "pandas") if name in environment)
