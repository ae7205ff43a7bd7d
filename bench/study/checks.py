"""Checks on a study's names, titles and metrics. A mistake there would leave cells empty, or make two rows one."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from difflib import get_close_matches
from typing import get_args

from evenhand.bench.study.definition import Study
from evenhand.datasets import InputError, dataset_ids
from evenhand.datasets.errors import listed, unknown
from evenhand.methods import Generator, Method, Preprocessor, get_method, method_ids
from evenhand.methods.classifiers import CLASSIFIERS, REGRESSORS
from evenhand.methods.plugins import Plugins
from evenhand.methods.registry import plain_method
from evenhand.metrics.declaration import Metric, MetricError
from evenhand.metrics.registry import Registry
from evenhand.reports.context import Context
from evenhand.reports.formats.escape import one_line
from evenhand.reports.formats.markup import as_typed
from evenhand.reports.formats.plain import plain
from evenhand.reports.tables.spec import DIMENSIONS, Scenario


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
    _check_titles(running, methods)
    _check_metrics(running, list(methods.values()), plugins.metrics)


def check_published(context: Context, classifiers: Collection[str]) -> None:
    """Refuse a published value with a misspelled name, or one that would fit two protected attributes.

    A name that is like no known one is fine: a paper's table may hold more than a study runs.
    """
    known = {
        "dataset": [*(data.name for data in context.datasets), *dataset_ids()],
        "method": [*context.methods, *method_ids()],
        "classifier": [*classifiers, *CLASSIFIERS, *REGRESSORS],
        "setting": ["data", *get_args(Scenario)],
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


def _check_titles(study: Study, methods: Mapping[str, type[Method]]) -> None:
    """Refuse a title under which two rows of a table would become one."""
    untitled = {methods[entry.id].title for entry in study.methods if not entry.title and entry.id in methods}
    check_distinct([*untitled, *(entry.title for entry in study.methods if entry.title)], "methods")
    titles: dict[str, str] = {}
    for entry in study.classifiers:
        if titles.setdefault(str(entry.id), entry.title) != entry.title:
            raise InputError(f"The classifier {entry.id} is one classifier with two titles. Keep one.")
    check_distinct([title or name for name, title in titles.items()], "classifiers")


def check_distinct(titles: Iterable[str], kind: str) -> None:
    """Refuse titles that read alike."""
    for title, count in Counter(one_line(plain(title)) for title in titles).items():
        if count > 1:
            raise InputError(f"Two {kind} have the title {title!r}. Give each its own.")


def _check_metrics(study: Study, methods: Sequence[type[Method]], registry: Registry) -> None:
    """Refuse a metric or criterion that does not exist, or that nothing in the study measures."""
    try:
        named = [registry[name] for name in study.named_metrics]
        named += [registry.criterion(name).metric for name in study.criteria]
    except MetricError as error:
        raise InputError(f"In the study: {error}") from None
    for metric in named:
        if need := _unmet_need(metric, study, methods):
            raise InputError(f"The study names the metric {metric.id!r}, which needs {need}. Remove it, or add that.")
    can_choose = _has_validation_rows(study)
    if study.own_method is not None and not (study.budgets and any(can_choose)):
        raise InputError("The study's own_method is compared on leaderboards, which need budgets and validation rows.")
    if study.watch and not (study.budgets and any(can_choose)):
        raise InputError("Watched attributes are measured on leaderboards, which need budgets and validation rows.")
    if any(table.chosen for table in study.tables) and not (study.budgets and all(can_choose)):
        raise InputError("A table with chosen = true needs budgets, and validation rows in every dataset.")


def _unmet_need(metric: Metric, study: Study, methods: Sequence[type[Method]]) -> str:
    holds_out = [(entry.split or study.split).holds_out for entry in study.datasets]
    deciding = [method for method in methods if not hasattr(method, "recorder")]
    has_generator = any(issubclass(method, Generator) for method in deciding)
    has_table = any(issubclass(method, Generator | Preprocessor) for method in deciding)
    has_plain = any(method.is_plain() for method in deciding)
    can_choose = any(_has_validation_rows(study))
    has_rules = len(deciding) < len(methods)
    needs = {
        "synthetic table": (has_generator, "a generator among the methods"),
        "frontier": (study.frontiers and any(holds_out), "frontiers = true and a split that holds out test rows"),
        "neighbors": (all(holds_out), "a split that holds out test rows"),
        "sweep": (has_plain and can_choose, f"validation rows, and {plain_method().id} among the methods"),
        "baseline": (has_plain, f"{plain_method().id} among the methods"),
        "rules": (has_rules, "threshold rules on published scores, which only a bundled study has"),
    }
    usual = (has_table, "a generator or a pre-processor among the methods") if metric.of_table else (True, "")
    is_met, need = needs.get(metric.reads, usual)
    return "" if is_met else need


def _has_validation_rows(study: Study) -> list[bool]:
    """Return for each dataset whether its split keeps rows for choosing settings."""
    return [bool(getattr(entry.split or study.split, "validation", 0)) for entry in study.datasets]
