"""Which columns of a user's table cannot be features, and which give the label or the group away."""

import re

import numpy as np
import pandas as pd
from pandas.api.types import is_any_real_numeric_dtype

_ROWS_TO_TELL = 10
_MOSTLY_DISTINCT = 0.9
_IDENTIFIER_NAME = re.compile(r"(^|[\W_])(?i:id|number|no|nr|ssn|phone)\.?$|[a-z](Id|ID|Number)$")
_BINS = 32


def why_no_feature(column: pd.Series) -> str:
    """Return why a column is left out, or nothing if it can be a feature."""
    known = column.dropna()
    if known.empty:
        return "it is empty"
    if re.fullmatch(r"Unnamed: \d+", str(column.name)):
        return "it has no name"
    if len(known) < _ROWS_TO_TELL:
        return ""
    distinct = known.nunique()
    if not is_any_real_numeric_dtype(column):
        return "it is an identifier: its values hardly ever repeat" if distinct > _MOSTLY_DISTINCT * len(known) else ""
    if distinct > _MOSTLY_DISTINCT * len(known) and (known == known.round()).all():
        if int(known.max()) - int(known.min()) + 1 == distinct == len(known):
            return "it is an identifier: it numbers the rows"
        if _IDENTIFIER_NAME.search(str(column.name)):
            return "it is an identifier, by its name and because its numbers hardly ever repeat"
    return ""


def telling_features(X: pd.DataFrame, targets: list[np.ndarray]) -> list[pd.Series]:
    """Return, for each array of class codes, the balanced accuracy with which each feature alone predicts it.

    The best come first, and those that chance could explain are left out. A row is predicted from the other rows
    with its value, so a feature with many values gains nothing by that.
    """
    scores: list[dict[str, float]] = [{} for _ in targets]
    for name, column in X.items():
        levels = _levels(column)
        for found, target in zip(scores, targets, strict=True):
            classes = target.max() + 1
            counts = np.bincount(levels * classes + target, minlength=(levels.max() + 1) * classes).reshape(-1, classes)
            sizes = counts.sum(axis=0)
            runner_up = np.sort(counts / sizes, axis=1)[:, [-2]]
            is_guessed = (counts - 1) / np.maximum(sizes - 1, 1) > runner_up
            score = ((counts * is_guessed).sum(axis=0) / sizes).mean()
            noise = np.sqrt(((classes - 1) / classes**2 / sizes).sum()) / classes
            if score > 1 / classes + 3 * noise:
                found[name] = score
    return [pd.Series(found, dtype=float).sort_values(ascending=False, kind="stable") for found in scores]


def _levels(column: pd.Series) -> np.ndarray:
    """Return each row's category or quantile bin. Missing values have a level, and so has each common number."""
    if column.dtype == "category":
        return np.asarray(column.cat.codes, dtype=np.intp) + 1
    numbers = column.to_numpy(dtype=float)
    if np.isnan(numbers).all():
        return np.zeros(len(numbers), dtype=np.intp)
    bins = min(_BINS, int(np.sqrt(len(numbers))))
    edges = np.unique(np.nanquantile(numbers, np.linspace(0, 1, bins + 1)))
    return np.asarray(edges.searchsorted(numbers, "left") + edges.searchsorted(numbers, "right"))
