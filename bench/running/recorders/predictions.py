"""A prepared method's predictions with one classifier."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from evenhand.bench.running.stopwatch import charged_time
from evenhand.bench.store.record import Measurement, Place, Record
from evenhand.datasets import Dataset
from evenhand.datasets.splits import Split, hold_out
from evenhand.methods import Classifier, Generator, Method
from evenhand.methods.places import SET_ASIDE, Cut
from evenhand.methods.rows.draws import drawing_lots
from evenhand.metrics.predictions import BY_ROW, Predictions


def finish_model(prepared: Method, estimator: Any, train: Dataset) -> Method:
    """Return a copy of a prepared method that is fitted with one classifier, or with its own model."""
    model = copy(prepared)
    if estimator is not None:
        model.set_params(classifier=estimator)
    return model.complete(train)


def predictions_record(models: Sequence[Method], splits: Sequence[tuple[Dataset, Split]]) -> Record:
    """Return the predictions of each split's fitted model, pooled.

    If lots decide about some test rows, the array ``redrawn`` has the decisions after a second draw.
    """
    parts: dict[Place, list[Predictions]] = {}
    predict_seconds, redrawn, any_differs = 0.0, [], False
    for model, (data, split) in zip(models, splits, strict=True):
        scenario = "syn-to-real" if isinstance(model, Generator) else "real-to-real"
        started = charged_time()
        with drawing_lots() as were_drawn:
            first = second = _predict(model, data.take(split.test))
        predict_seconds += charged_time() - started
        if were_drawn() and not data.outcome.is_number:
            with drawing_lots(again=1):
                second = _predict(model, data.take(split.test))
            any_differs |= bool((first.decisions != second.decisions).any())
        redrawn.append(second.decisions)
        found = {Place(scenario, "test"): first}
        if len(split.validation):
            found[Place(scenario, "validation")] = _predict(model, data.take(split.validation))
        if isinstance(model, Generator):
            found[Place("syn-to-syn", "test")] = _predict_synthetic(model, data, len(split.train))
        for place, predictions in found.items():
            parts.setdefault(place, []).append(predictions)
    return Record(
        arrays={"redrawn": np.concatenate(redrawn).astype(np.int8)} if any_differs else {},
        measurements=_own_verdict(models),
        predictions={place: _pool(predictions) for place, predictions in parts.items()},
        predict_seconds=predict_seconds,
    )


def _predict(model: Method, rows: Dataset) -> Predictions:
    decisions, scores = model.predict_with_scores(rows.X, sensitive_features=rows.groups)
    return _predictions(rows, decisions, scores)


def _predict_synthetic(model: Generator, data: Dataset, rows: int) -> Predictions:
    """Train the classifier on half of a synthetic table, and decide on the other half."""
    synthetic = model.sample(rows)
    known, new = (synthetic.take(half) for half in hold_out(synthetic, 0.5, model.seed_))
    if share := model._study_objective.share:
        known, held = map(known.take, hold_out(known, SET_ASIDE, model.seed_))
    classifier = Classifier.of(model).fit(known)
    scores = classifier.scores(new.X, new.groups)
    if share:
        cut = Cut.of(classifier.scores(held.X, held.groups), share)
        decisions = cut.decide(scores, model.row_draws(new.X, None, "decide"))
    else:
        decisions = classifier.decide(scores)
    named_as_real = replace(new, groups=new.groups.cat.set_categories(data.group_names), positions=None, people=None)
    return _predictions(named_as_real, decisions, scores)


def _predictions(rows: Dataset, decisions: np.ndarray, scores: np.ndarray) -> Predictions:
    return rows.outcome.predictions(
        labels=rows.y.to_numpy(),
        decisions=decisions,
        groups=rows.groups.cat.codes.to_numpy(),
        group_names=rows.group_names,
        scores=scores,
        weights=_array(rows.weights),
        positions=_array(rows.positions),
        people=_array(rows.people),
    )


def _array(column: pd.Series | None) -> np.ndarray | None:
    return None if column is None else np.asarray(column)


def _pool(parts: Sequence[Predictions]) -> Predictions:
    present = [name for name in BY_ROW if getattr(parts[0], name) is not None]
    pooled: dict[str, Any] = {name: np.concatenate([getattr(part, name) for part in parts]) for name in present}
    return replace(parts[0], **pooled)


def _own_verdict(models: Sequence[Method]) -> list[Measurement]:
    """Return whether the rule is useless, if it can tell. A generator's verdict is in the record of its table."""
    verdicts = [model.is_useless for model in models if not isinstance(model, Generator)]
    known = [verdict for verdict in verdicts if verdict is not None]
    return [Measurement("near_constant", float(any(known)))] if known else []
