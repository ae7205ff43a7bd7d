"""Finding metrics by id: the built-in ones, those of the entry-point group ``evenhand.metrics``, and a run's own."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from difflib import get_close_matches
from functools import cached_property
from importlib.metadata import entry_points
from typing import get_args

import numpy as np

from evenhand.metrics.catalog import BUILT_IN, objective_metrics
from evenhand.metrics.criteria import WITH_FRONTIERS, Criterion, criterion_of
from evenhand.metrics.declaration import Direction, FromPredictions, Interval, Metric, MetricError, Traits
from evenhand.metrics.numeric_predictions import NumericPredictions
from evenhand.metrics.objective import Objective
from evenhand.metrics.predictions import Predictions

_BUILT_IN = {metric.id: metric for metric in BUILT_IN}
_MADE_UP_ROWS = 240


class UnknownName(MetricError, KeyError):
    """No metric or criterion has this name. The message gives the choices."""

    def __init__(self, kind: str, name: str, choices: Iterable[str]) -> None:
        choices = list(choices)
        near = get_close_matches(name, choices, n=1)
        way_out = f"Try {near[0]!r}." if near else f"The choices are: {', '.join(choices)}."
        super().__init__(f"There is no {kind} {name!r}. {way_out} Name a file that defines one with --plugin.")

    def __str__(self) -> str:
        return str(self.args[0])


class Registry(Mapping[str, Metric]):
    """The metrics by id, with each gap's noise floor, regret and trade-off score. It never changes.

    A run that has metrics of its own makes its own registry, so nothing is left behind for the next.

    Examples
    --------
    >>> METRICS["fpr_gap"].meaning
    'The gap in false positive rates.'
    """

    def __init__(self, added: Iterable[Metric] | None = None, of_objective: Iterable[Metric] = ()) -> None:
        self._objective = list(of_objective)
        self._added = None if added is None else list(added)

    def including(self, metrics: Iterable[Metric]) -> "Registry":
        """Return a registry that has these too. One that is faulty, or whose id is taken, raises MetricError."""
        registry = Registry([*self.added, *map(check_metric, metrics)])
        len(registry)  # Duplicates are refused now, not at the first look-up.
        return registry

    def with_objective(self, objective: Objective) -> "Registry":
        """Return a registry that has the objective's own metrics too."""
        own = objective_metrics(objective)
        return self if all(metric.id in self for metric in own) else Registry(self.added, own)

    @cached_property
    def added(self) -> list[Metric]:
        """The metrics from installed packages and plugin files."""
        return list(_installed()) if self._added is None else self._added

    @cached_property
    def criteria(self) -> dict[str, Criterion]:
        """A criterion for each gap between decisions."""
        gaps = [metric for metric in self.declared if metric.gap and not metric.of_table]
        return {criterion.id: criterion for criterion in map(criterion_of, gaps)}

    def criterion(self, name: str) -> Criterion:
        """Return a criterion by its id or by its metric's."""
        for criterion in self.criteria.values():
            if name in (criterion.id, criterion.metric.id):
                return criterion
        if name in self:
            raise MetricError(f"The metric {name!r} is no gap between groups' decisions, so it cannot be a criterion.")
        raise UnknownName("criterion", name, self.criteria)

    @cached_property
    def declared(self) -> list[Metric]:
        """The metrics that are not derived from another."""
        return [*BUILT_IN, *self._objective, *self.added]

    @cached_property
    def _by_id(self) -> dict[str, Metric]:
        found: dict[str, Metric] = {}
        for metric in self.declared:
            for one in [metric, *_derived_from(metric)]:
                if found.setdefault(one.id, one) is not one:
                    raise MetricError(f"The metric id {one.id!r} is taken. Rename the function, or set its id.")
        return found

    def __getitem__(self, name: str) -> Metric:
        if name in _BUILT_IN:  # No package is imported for these, so a faulty one cannot get in their way.
            return _BUILT_IN[name]
        if name not in self._by_id:
            raise UnknownName("metric", name, self._by_id)
        return self._by_id[name]

    def __contains__(self, name: object) -> bool:
        return name in self._by_id

    def __iter__(self) -> Iterator[str]:
        return iter(self._by_id)

    def __len__(self) -> int:
        return len(self._by_id)


def noise_floor_id(metric: Metric) -> str:
    """Return the id under which results hold a gap's noise floor."""
    return f"{metric.id}_noise_floor"


def _derived_from(metric: Metric) -> Iterator[Metric]:
    if not metric.gap:
        return
    meaning = f"{metric.title}: its mean size when groups are assigned at random."
    title, traits = f"{metric.title}, noise floor", Traits(any_outcome=metric.traits.any_outcome)
    yield Metric(noise_floor_id(metric), title, None, meaning, metric.reads, digits=metric.digits, traits=traits)
    if metric.of_table:
        return
    criterion = criterion_of(metric)
    meaning = (
        f"How cheaply a method's settings close the {criterion.noun}. 1 closes it at no cost, and 0 is no better than "
        "mixing the plain classifier with one that treats everyone the same."
    )
    title, traits = f"Trade-off score, {criterion.title}", Traits(any_outcome=metric.suits("number"))
    yield Metric(criterion.tradeoff_score, title, "higher", meaning, "sweep", digits=2, traits=traits)
    if criterion.id in WITH_FRONTIERS:
        meaning = f"What a method gives up against the frontier, the best rule found with the same {criterion.noun}."
        yield Metric(criterion.regret, f"Regret, {criterion.title}", "lower", meaning, "frontier")


def _installed() -> Iterator[Metric]:
    for entry in sorted(set(entry_points(group="evenhand.metrics")), key=lambda entry: entry.name):
        try:
            metric = entry.load()
        except Exception as error:
            raise MetricError(f"The metric {entry.name!r} failed to import: {type(error).__name__}: {error}") from error
        if not isinstance(metric, Metric) or metric.id != entry.name:
            raise MetricError(f"{entry.value} must be made by evenhand.metrics.metric, with the id {entry.name!r}.")
        yield check_metric(metric)


def check_metric(metric: Metric) -> Metric:
    """Return a third party's metric if it keeps the contract on made-up rows, or raise MetricError."""
    if fault := _fault_in_declaration(metric) or _fault_in_function(metric):
        raise MetricError(f"The metric {metric.id!r} {fault}")
    return metric


def _fault_in_declaration(metric: Metric) -> str:
    choices = {
        "reads": (metric.reads, (*get_args(FromPredictions), "synthetic table")),
        "better": (metric.better, (*get_args(Direction), None)),
        "interval": (metric.traits.interval, get_args(Interval)),
        "shuffle_within": (metric.traits.shuffle_within, ("rows", "labels", "decisions")),
    }
    for keyword, (given, allowed) in choices.items():
        if given not in allowed:
            return f"has {keyword}={given!r}. The choices are: {', '.join(map(repr, allowed))}."
    if not re.fullmatch(r"[a-z][a-z0-9_]*", metric.id):
        return "needs an id of small letters, digits and underscores."
    if metric.function is None or not metric.meaning:
        return "needs a function, with a docstring that says in a sentence what it means."
    if metric.gap and (metric.by_group or metric.better not in ("zero", "one", "lower")):
        return "is a gap, so it is one value with better='zero' (signed), 'lower' (unsigned) or 'one' (a ratio)."
    if metric.reads == "synthetic table" and (metric.gap or metric.by_group):
        return "reads a synthetic table, so it is one value and no gap."
    if metric.traits.interval in ("share", "rates", "lowest rate") and not metric.rates:
        return f"has interval={metric.traits.interval!r}, which needs rates=."
    return ""


def _fault_in_function(metric: Metric) -> str:
    if metric.reads == "synthetic table":  # It may ask for the columns of its author's own table.
        return ""
    rng = np.random.default_rng(0)
    labels, decisions, groups = rng.integers(2, size=(3, _MADE_UP_ROWS))
    rows = Predictions(
        labels=labels,
        decisions=decisions,
        groups=groups,
        group_names=("a", "b"),
        scores=rng.random(_MADE_UP_ROWS),
        neighbors=rng.integers(_MADE_UP_ROWS, size=(_MADE_UP_ROWS, 5)),
    )
    if metric.reads == "numbers":
        truth, predicted = labels + rng.normal(size=(2, _MADE_UP_ROWS))
        rows = NumericPredictions(**vars(rows) | {"labels": truth, "decisions": predicted, "scores": predicted})
    # A row of weight 2 must count as two rows.
    twice = np.flatnonzero(rng.random(_MADE_UP_ROWS) < 0.2 + 0.6 * labels * decisions * groups)
    repeated = np.concatenate([np.arange(_MADE_UP_ROWS), twice])
    columns = ("labels", "decisions", "groups", "scores", "neighbors")
    longer = replace(rows, **{name: getattr(rows, name)[repeated] for name in columns})
    heavier = replace(rows, weights=np.bincount(repeated).astype(float))
    try:
        plain, weighted, expected = (_on_every_row(metric, data) for data in (rows, heavier, longer))
    except MetricError as error:
        return f"failed on made-up rows: {type(error.__cause__).__name__}: {error.__cause__}"
    if plain.shape != ((2,) if metric.by_group else ()):
        wanted = "one value for each group" if metric.by_group else "one value, unless it has by_group=True"
        return f"must return {wanted}. On two groups it returned an array of shape {plain.shape}."
    if np.array_equal(plain, weighted) and not np.allclose(plain, expected):
        return "must count each row by rows.weights, as np.average(..., weights=) and sample_weight= do."
    return ""


def _on_every_row(metric: Metric, predictions: Predictions) -> np.ndarray:
    return metric.call(predictions.counts if metric.reads == "counts" else predictions.rows(metric.reads))


METRICS = Registry()
"""The built-in metrics and those of installed packages."""
