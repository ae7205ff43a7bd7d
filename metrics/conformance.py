"""Trying a third party's metric on made-up rows, so that a fault shows before any training."""

import re
from dataclasses import replace
from typing import get_args

import numpy as np

from evenhand.metrics.declaration import Direction, FromPredictions, Interval, Metric, MetricError
from evenhand.metrics.numeric_predictions import NumericPredictions
from evenhand.metrics.predictions import Predictions

_ROWS = 240


def check_metric(metric: Metric) -> Metric:
    """Return a metric that keeps the contract, or raise MetricError."""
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
    labels, decisions, groups = rng.integers(2, size=(3, _ROWS))
    rows = Predictions(
        labels=labels,
        decisions=decisions,
        groups=groups,
        group_names=("a", "b"),
        scores=rng.random(_ROWS),
        neighbors=rng.integers(_ROWS, size=(_ROWS, 5)),
    )
    if metric.reads == "numbers":
        truth, predicted = labels + rng.normal(size=(2, _ROWS))
        rows = NumericPredictions(**vars(rows) | {"labels": truth, "decisions": predicted, "scores": predicted})
    # A row of weight 2 must count as two rows.
    twice = np.flatnonzero(rng.random(_ROWS) < 0.2 + 0.6 * labels * decisions * groups)
    repeated = np.concatenate([np.arange(_ROWS), twice])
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
