"""Checks on the names in a study's tables, plots and published values. A typo would leave cells empty."""

from collections.abc import Collection
from contextlib import suppress
from difflib import get_close_matches
from typing import get_args

from evenhand.bench.study.definition import Study
from evenhand.bench.study.metric_checks import check_metrics
from evenhand.bench.study.title_checks import check_titles
from evenhand.datasets import InputError, dataset_ids
from evenhand.datasets.errors import listed, unknown
from evenhand.methods import Method, get_method, method_ids
from evenhand.methods.classifiers import CLASSIFIERS
from evenhand.methods.plugins import Plugins
from evenhand.reports.context import Context
from evenhand.reports.formats.markup import as_typed
from evenhand.reports.tables.spec import DIMENSIONS, Setting


def check_declarations(written: Study, running: Study, plugins: Plugins) -> None:
    """Refuse a name that neither the study's file nor the options that replace parts of it have."""
    entries = [*written.methods, *running.methods]
    ids = dict.fromkeys(entry.id for entry in entries)
    if running.own_method is not None and running.own_method not in ids:
        raise InputError(f"In the study's own_method: {unknown('method', running.own_method, ids)}")
    methods: dict[str, type[Method]] = {}
    for entry in entries:
        with suppress(InputError):  # A method that an option replaced need not be installed.
            methods[entry.id] = entry.given or get_method(entry.id, plugins)
    parameters = {name: methods[name].parameter_names() if name in methods else [] for name in ids}
    own_classifiers = [entry.params["classifier"] for entry in entries if "classifier" in entry.params]
    classifier_entries = [*written.classifiers, *running.classifiers]
    classifiers = [name for entry in classifier_entries for name in (entry.id, as_typed(entry.title)) if name != ""]
    known = {
        "method": list(parameters),
        "method or title": [*parameters, *(as_typed(entry.title) for entry in entries if entry.title)],
        "dataset": [entry.id for entry in [*written.datasets, *running.datasets]],
        "classifier": [str(name) for name in [*classifiers, *own_classifiers]],
        "dimension": [*DIMENSIONS, *(name for names in parameters.values() for name in names)],
    }
    named = [("method", plot.method) for plot in running.plots if plot.method is not None]
    named += [("dimension", plot.parameter) for plot in running.plots]
    of_method = "method or title" if any(entry.title for entry in entries) else "method"
    for table in running.tables:
        if twice := set(table.rows) & set(table.columns):
            raise InputError(f"A table has {twice.pop()!r} in both rows and columns. Set both; rows default to method.")
        kinds = {of_method: table.methods, "dataset": table.datasets, "classifier": table.classifiers}
        kinds["dimension"] = [*table.rows, *table.columns, *table.each]
        named += [(kind, as_typed(name)) for kind, names in kinds.items() for name in names or ()]
    for kind, name in named:
        if name not in known[kind]:
            raise InputError(f"In the study's tables or plots: {unknown(kind, name, dict.fromkeys(known[kind]))}")
    check_titles(running, methods)
    check_metrics(running, list(methods.values()), plugins.metrics)


def check_published(context: Context, classifiers: Collection[str]) -> None:
    """Refuse a published value with a misspelled name, or one that would fit two protected attributes.

    A name that is like no known one is fine: a paper's table may hold more than a study runs.
    """
    known = {
        "dataset": [*(data.name for data in context.datasets), *dataset_ids()],
        "method": [*context.methods, *method_ids()],
        "classifier": [*classifiers, *CLASSIFIERS],
        "setting": ["data", *get_args(Setting)],
        "metric": list(context.registry),
    }
    for kind, names in known.items():
        for name in {getattr(value, kind) for value in context.published} - set(names):
            if ":" not in name and get_close_matches(name, names, cutoff=0.85):
                raise InputError(f"In the published values: {unknown(kind, name, dict.fromkeys(names))}")
    for value in context.published:
        attributes = [data.protected for data in context.datasets if data.name == value.dataset]
        if len(attributes) > 1 and not value.protected:
            raise InputError(
                f"The study has {value.dataset!r} by {listed(attributes)}. Say which one each published value is "
                "about, in a column 'protected'."
            )
