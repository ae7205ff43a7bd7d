"""Which features give the label or the group away."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from evenhand.datasets.dataset import Dataset
from evenhand.datasets.errors import InputError, listed

LEAK = 0.9
"""A feature nearly is the label when it alone predicts it with this balanced accuracy."""

GIVEAWAY = 0.99
"""From this balanced accuracy on, a feature is refused unless the user keeps it."""

_BINS = 32


def check_leaks(data: Dataset, kept: Collection[str]) -> list[str]:
    """Refuse a feature that gives the label away, unless it is ``kept``. Return a warning for each other leak."""
    rows = distinct_people(data, data.y.to_numpy())
    X, y = data.X.iloc[rows], data.y.to_numpy()[rows]
    (scores,) = telling_features(X, [y])
    for name in scores.index:
        if scores[name] > 0.75 and X[name].dtype != "category":  # Bins blur sharp ends.
            scores[name] = max(scores[name], _best_range(X[name].to_numpy(dtype=float), y))
    if refused := [name for name, score in scores.items() if round(score, 9) >= GIVEAWAY and name not in kept]:
        drop, keep = (" ".join(f"{option} {name!r}" for name in refused) for option in ("--drop", "--keep"))
        raise InputError(
            f"The label is given away by {listed(refused)}, which alone predicts it with a balanced accuracy of "
            f"{scores[refused].min():.1%}. If that is not known when the decision is made, say {drop}. "
            f"If it is, say {keep}."
        )
    return [
        f"Possible label leak: {name!r} alone predicts the label with a balanced accuracy of {score:.0%}. "
        "If it is not known when the decision is made, leave it out with --drop."
        for name, score in scores[scores >= LEAK].items()
    ]


def distinct_people(data: Dataset, target: np.ndarray) -> np.ndarray:
    """Return one row for each person and class. A person's other rows would make any trait of theirs look telling."""
    if data.people is None:
        return np.arange(len(data))
    return np.flatnonzero(~pd.Series(data.person_codes * (target.max() + 1) + target).duplicated())


def _best_range(numbers: np.ndarray, y: np.ndarray) -> float:
    """Return the best balanced accuracy of giving one label to a range of numbers and the other to the rest.

    A cut is such a range too. Missing values go to the class that has more of them.
    """
    cuts = np.append(-np.inf, np.unique(numbers[~np.isnan(numbers)]))
    good, bad = (np.sort(numbers[y == label]) for label in (1, 0))
    good_below, bad_below = (known.searchsorted(cuts, "right") / len(known) for known in (good, bad))
    lead = good_below - bad_below
    inside_is_good = bad_below[-1] + (lead - np.minimum.accumulate(lead)).max()
    inside_is_bad = good_below[-1] + (np.maximum.accumulate(lead) - lead).max()
    among_missing = 1 - min(good_below[-1], bad_below[-1])
    return float(max(inside_is_good, inside_is_bad) + among_missing) / 2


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
