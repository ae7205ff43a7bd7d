"""A prepared method's predictions with one classifier."""

from collections.abc import Iterator, Sequence
from copy import copy
from typing import Any

import numpy as np

from evenhand.bench.store.record import Measurement, Record
from evenhand.datasets import Dataset
from evenhand.datasets.splits import Split, hold_out
from evenhand.methods import Classifier, Generator, Method


def predictions_record(prepared: Sequence[Method], estimator: Any, data: Dataset, splits: Sequence[Split]) -> Record:
    """Finish fitting on each split, and return the pooled labels, groups, decisions and scores."""
    pooled: dict[str, list[np.ndarray]] = {}
    models = [copy(model) for model in prepared]
    for model, split in zip(models, splits, strict=True):
        for where, rows, decisions, scores in _predict(model, estimator, data, split):
            arrays = {
                "y": rows.y.to_numpy(np.int8),
                "groups": rows.groups.cat.set_categories(data.group_names).cat.codes.to_numpy(),
                "predictions": decisions.astype(np.int8),
                "scores": scores,
            }
            for name, array in arrays.items():
                pooled.setdefault(f"{where}/{name}", []).append(array)
    # With a classifier, this verdict is on the training table, and that table's record has it.
    useless = [model.is_useless for model in models if estimator is None and model.is_useless is not None]
    figures = [Measurement("near_constant", float(any(useless)))] if useless else []
    return Record({name: np.concatenate(parts) for name, parts in pooled.items()}, figures)


def _predict(
    model: Method, estimator: Any, data: Dataset, split: Split
) -> Iterator[tuple[str, Dataset, np.ndarray, np.ndarray]]:
    if estimator is not None:
        model.set_params(classifier=estimator)
    model.finish(data.take(split.train))
    setting = "syn-to-real" if isinstance(model, Generator) else "real-to-real"
    for name, positions in {"test": split.test, "validation": split.validation}.items():
        if len(positions):
            rows = data.take(positions)
            yield f"{setting}/{name}", rows, *model.predict_with_scores(rows.X, sensitive_features=rows.groups)
    if isinstance(model, Generator):
        synthetic = model.sample(len(split.train))
        known, new = (synthetic.take(half) for half in hold_out(synthetic, 0.5, model.seed_))
        scores = Classifier(model.classifier, model.seed_).fit(known).scores(new.X)
        yield "syn-to-syn/test", new, scores > 0.5, scores
