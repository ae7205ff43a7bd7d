"""Everything that a study can name."""

import inspect
import re
from typing import Any

from evenhand.bench.running.describe import method_info
from evenhand.bench.study.definition import Study, study_names
from evenhand.datasets import BUNDLED, InputError, dataset_ids
from evenhand.datasets.catalog.numeric import NUMERIC
from evenhand.datasets.catalog.registry import get_recipe
from evenhand.methods import get_method, method_ids
from evenhand.methods.classifiers import CLASSIFIERS, REGRESSORS
from evenhand.metrics.declaration import MetricError
from evenhand.metrics.registry import METRICS, Registry


def inventory() -> dict[str, list[dict[str, Any]]]:
    """Return the methods, classifiers, datasets, metrics and studies. One that fails to import has ``error``."""
    return {
        "methods": [describe_method(method_id) for method_id in method_ids()],
        "classifiers": [{"id": name, "title": repr(make())} for name, make in CLASSIFIERS.items()],
        "regressors": [{"id": name, "title": repr(make())} for name, make in REGRESSORS.items()],
        "datasets": [describe_dataset(name) for name in dataset_ids()],
        "metrics": describe_metrics(),
        "studies": [describe_study(name) for name in study_names()],
    }


def describe_study(name: str) -> dict[str, Any]:
    """Return a study's title."""
    try:
        return {"id": name, "title": Study.read(name).title}
    except InputError as error:
        return {"id": name, "error": str(error)}


def describe_metrics() -> list[dict[str, Any]]:
    """Return what each metric declares. If an installed one is faulty, the built-in ones follow its ``error``."""
    try:
        metrics, faults = list(METRICS.values()), []
    except MetricError as error:
        metrics, faults = list(Registry([]).values()), [{"id": "(installed)", "error": str(error)}]
    declared = ("id", "title", "better", "meaning", "reads", "gap")
    return [*faults, *({name: getattr(metric, name) for name in declared} for metric in metrics)]


def describe_dataset(name: str) -> dict[str, Any]:
    """Return a dataset's card and size, and whether it is on disk. Nothing is loaded or downloaded."""
    try:
        recipe = get_recipe(name)
    except InputError as error:
        return {"id": name, "error": str(error)}
    return {
        "id": name,
        **vars(recipe.card),
        "rows": recipe.rows,
        "download_bytes": sum(file.size for file in recipe.files),
        # Another package's table may get its data in a way that Evenhand cannot see.
        "on_disk": all(file.is_on_disk() for file in recipe.files)
        if recipe.files or name in BUNDLED | NUMERIC
        else None,
    }


def describe_method(method_id: str) -> dict[str, Any]:
    """Return what a method declares, with the first paragraph and the notes of its docstring."""
    try:
        method = get_method(method_id)
    except InputError as error:
        return {"id": method_id, "error": str(error)}
    doc = inspect.cleandoc(method.__doc__ or "")  # Its own: a base class's would describe another method.
    notes = re.search(r"^Notes\n-+\n(.*?)(?=^[^\n]+\n-{3,}$|\Z)", doc, re.DOTALL | re.MULTILINE)
    return {
        "id": method_id,
        **method_info(method).model_dump(),
        "notes": notes[1].strip() if notes else "",
        "grid": list(method.strength.grid) if method.strength else [],
        "outcomes": list(method.outcomes),
        "max_groups": method.max_groups,
    }
