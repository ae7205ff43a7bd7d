"""Checks that a study can have each metric that it names. Otherwise a table would be left out without a word."""

from collections.abc import Sequence

from evenhand.bench.study.definition import Study
from evenhand.datasets import InputError
from evenhand.methods import Generator, Method, Preprocessor
from evenhand.metrics.declaration import Metric, MetricError
from evenhand.metrics.registry import Registry


def check_metrics(study: Study, methods: Sequence[type[Method]], registry: Registry) -> None:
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
    if any(table.chosen for table in study.tables) and not (study.budgets and all(can_choose)):
        raise InputError("A table with chosen = true needs budgets, and validation rows in every dataset.")


def _unmet_need(metric: Metric, study: Study, methods: Sequence[type[Method]]) -> str:
    holds_out = [(entry.split or study.split).holds_out for entry in study.datasets]
    deciding = [method for method in methods if not hasattr(method, "recorder")]
    has_generator = any(issubclass(method, Generator) for method in deciding)
    has_table = any(issubclass(method, Generator | Preprocessor) for method in deciding)
    has_plain = any(
        issubclass(method, Preprocessor) and method.control and not method.needs_group for method in deciding
    )
    can_choose = any(_has_validation_rows(study))
    has_rules = len(deciding) < len(methods)
    needs = {
        "synthetic table": (has_generator, "a generator among the methods"),
        "frontier": (study.frontiers and any(holds_out), "frontiers = true and a split that holds out test rows"),
        "neighbors": (all(holds_out), "a split that holds out test rows"),
        "sweep": (has_plain and can_choose, "validation rows, and baseline among the methods"),
        "rules": (has_rules, "threshold rules on published scores, which only a bundled study has"),
    }
    usual = (has_table, "a generator or a pre-processor among the methods") if metric.of_table else (True, "")
    is_met, need = needs.get(metric.reads, usual)
    return "" if is_met else need


def _has_validation_rows(study: Study) -> list[bool]:
    """Return for each dataset whether its split keeps rows for choosing settings."""
    return [bool(getattr(entry.split or study.split, "validation", 0)) for entry in study.datasets]
