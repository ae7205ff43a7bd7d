"""Giving an incumbent its rows, and checking that it can be judged on them."""

from dataclasses import replace
from typing import Any

import numpy as np
from pandas.api.types import is_any_real_numeric_dtype
from sklearn.metrics import r2_score, roc_auc_score

from evenhand.bench.study.incumbent_entry import IncumbentEntry
from evenhand.datasets import Dataset, InputError
from evenhand.datasets.reading.spelling import find
from evenhand.datasets.splits import Split, sample_rows
from evenhand.methods import Unsupported
from evenhand.methods.classifiers import WRAPPERS
from evenhand.methods.estimators.parts import is_frozen, unfrozen
from evenhand.methods.estimators.score_column import GivenColumn, PredictionColumn, ScoreColumn

MOST_ROWS = 50_000
"""The most rows on which a fitted model is trained again, to see whether it remembers the test rows."""
LEAST_LEAD = 0.02
CHANCE_LEAD = 0.6
"""Over the root of the rows with the rarer label, this is about two standard errors of an AUC."""


def as_read_by(data: Dataset, estimator: Any) -> Dataset:
    """Return the data as a classifier gets it. One that was made elsewhere needs its scores, or rare categories."""
    if not isinstance(estimator, GivenColumn):
        if data.unpooled is None or not is_frozen(estimator):
            return data
        return replace(data, X=data.X.assign(**data.unpooled))
    assert data.extras is not None
    name = find("column", estimator.column, data.extras)
    features = data.X.drop(columns=name, errors="ignore").assign(**{estimator.column: data.extras[name]})
    if not is_any_real_numeric_dtype(features[estimator.column]) or features[estimator.column].hasnans:
        raise InputError(f"The incumbent needs a number in every row of column {name!r}. Fill it in, or remove rows.")
    dtype = features[estimator.column].dtype  # Its precision stays, so that a score at the cut-off counts as equal.
    return replace(data, X=features.astype({estimator.column: getattr(dtype, "numpy_dtype", dtype)}))


def check_incumbent(estimator: Any, entry: IncumbentEntry | None, data: Dataset, split: Split) -> list[str]:
    """Refuse an incumbent whose results would mislead. A frozen classifier, which has no entry, gets a warning."""
    data = as_read_by(data, estimator)
    if isinstance(estimator, ScoreColumn):
        _check_scores(estimator, data, split)
        return []
    if isinstance(estimator, PredictionColumn):
        _check_predictions(estimator, data, split)
        return []
    signs = "" if entry and entry.unseen else _why_seen_before(estimator, data, split)
    if signs and entry:
        raise InputError(
            f"{signs} Pass it unfitted, so that each split trains it, or study only rows that are new to it. If they "
            'all are, say so: incumbent={"model": model, "unseen": True}.'
        )
    return [signs] if signs else []


def _check_scores(estimator: ScoreColumn, data: Dataset, split: Split) -> None:
    """Refuse a rule that accepts the wrong end of the scores, or all rows alike."""
    train = data.take(split.train)
    scores, written = train.X[estimator.column], f"{estimator.column}{estimator.sign}{estimator.cutoff:g}"
    if len(np.unique(estimator.predict(train.X))) == 1:
        raise InputError(
            f"The incumbent {written!r} gives every row the same decision: the scores run from {scores.min():g} to "
            f"{scores.max():g}. Correct its cut-off."
        )
    if roc_auc_score(train.y, scores if ">" in estimator.sign else -scores) < 0.5 - _chance_lead(train):
        raise InputError(
            f"The incumbent {written!r} accepts the rows that are less often favorable. Turn its sign around, or "
            "correct --favorable."
        )


def _check_predictions(estimator: PredictionColumn, data: Dataset, split: Split) -> None:
    """Refuse predictions with twice the squared error of the label's mean. They are of something else."""
    train = data.take(split.train)
    predicted = estimator.predict(train.X)
    if not np.isfinite(predicted).all() or r2_score(train.y, predicted) < -1:
        raise InputError(
            f"The incumbent does not seem to predict {data.outcome.name!r}: it runs from {predicted.min():g} to "
            f"{predicted.max():g}, and the label from {train.y.min():g} to {train.y.max():g}. Give it the label's "
            f"unit. For its log, say --incumbent 'log({estimator.column})'."
        )


def _why_seen_before(estimator: Any, data: Dataset, split: Split) -> str:
    """Return the signs that a frozen model was fitted on the test rows, or nothing if there are none.

    The same model is trained on the training rows alone. One that has seen the test rows ranks them about as well
    as that copy ranks its own rows, and clearly better than the copy ranks the test rows.
    """
    train, test = data.take(split.train), data.take(split.test)
    if test.sides.nunique() < 2:
        return ""
    if len(train) > MOST_ROWS:
        train = train.take(sample_rows(train, MOST_ROWS, seed=0))
    train, wrap = replace(train, weights=None), WRAPPERS[data.outcome.kind]
    try:
        frozen = wrap(estimator, 0, may_be_frozen=True).fit(train)
        copy = wrap(unfrozen(estimator), 0, may_be_frozen=True).fit(train)
    except (InputError, Unsupported):  # If it is the frozen model that cannot work, its own results say why.
        return ""
    claimed, honest, remembered = (
        roc_auc_score(rows.sides, model.chances(rows.X))
        for model, rows in [(frozen, test), (copy, test), (copy, train)]
    )
    if claimed - honest <= max(LEAST_LEAD, _chance_lead(test), (remembered - honest) / 2):
        return ""
    return (
        f"The fitted model seems to have been trained on test rows of {data.name}, which would flatter it: its AUC "
        f"there is {claimed:.3f}, and that of the same model trained on the training rows is {honest:.3f}."
    )


def _chance_lead(rows: Dataset) -> float:
    return float(CHANCE_LEAD / np.sqrt(rows.cell_sizes.sum(axis=0).min()))
