"""Which features give the label or the group away."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np
import pandas as pd

from evenhand.datasets.dataset import Dataset, as_days
from evenhand.datasets.reading.groups import SMALL_GROUP
from evenhand.datasets.reading.questions import Question, ask

LEAK = 0.9
"""A feature nearly is the label when it alone predicts it with this balanced accuracy."""

GIVEAWAY = 0.99
"""From this balanced accuracy on, a feature is refused unless the user keeps it."""

_BINS = 32


def check_leaks(data: Dataset, attributes: Sequence[pd.Series], kept: Collection[str]) -> tuple[list[str], list[str]]:
    """Ask about each feature that gives away the label or a group of one of the ``attributes``, unless it is ``kept``.

    Return the warnings, and the kept features that give a group away.
    """
    questions, warnings, revealing = [], [], []
    for name, score in _leaks(data, data.sides.to_numpy()):
        if score >= GIVEAWAY and name not in kept:
            text = (
                f"The label is given away by {name!r}, which alone predicts it with a balanced accuracy of "
                f"{score:.1%}. If that is not known when the decision is made, say --drop {name!r}. "
                f"If it is, say --keep {name!r}."
            )
            questions.append(Question(text, drop=name))
        else:
            warnings.append(
                f"Possible label leak: {name!r} alone predicts the label with a balanced accuracy of {score:.0%}. "
                "If it is not known when the decision is made, leave it out with --drop."
            )
    for groups in attributes:
        for name, score in _leaks(data, np.asarray(groups.cat.codes, dtype=np.intp)):
            found = (
                f"The group is given away by {name!r}, which alone tells a group of {groups.name} with a balanced "
                f"accuracy of {score:.1%}. No method that has it is group-blind."
            )
            if score >= GIVEAWAY and name in kept:
                warnings.append(found)
                revealing.append(name)
            elif score >= GIVEAWAY:
                questions.append(Question(f"{found} Say --drop {name!r}, or --keep {name!r}.", drop=name))
    ask(questions)
    return warnings, list(dict.fromkeys(revealing))


def find_proxies(data: Dataset, codes: np.ndarray) -> pd.Series:
    """Return the balanced accuracy with which each feature alone predicts the class ``codes``, the best first."""
    scores = {column.name: _balanced_accuracy(counts) for column, _, counts in _tallies(data, codes)}
    return pd.Series(scores, dtype=float).sort_values(ascending=False, kind="stable")


def levels(column: pd.Series, bins: int) -> np.ndarray:
    """Return each row's category or quantile bin. Missing values have a level, and so has each common number."""
    if column.dtype.kind not in "iufMm" or column.isna().all():
        return np.asarray(pd.factorize(column)[0] + 1)
    numbers = (as_days(column) if column.dtype.kind in "Mm" else column).to_numpy(dtype=float, na_value=np.nan)
    edges = np.unique(np.quantile(np.sort(numbers[~np.isnan(numbers)]), np.linspace(0, 1, bins + 1)[1:-1]))
    below = edges.searchsorted(numbers)
    return np.where(np.isnan(numbers), 0, 1 + 2 * below + (np.append(edges, np.inf)[below] == numbers))


def _tallies(data: Dataset, target: np.ndarray) -> Iterator[tuple[pd.Series, np.ndarray, np.ndarray]]:
    """Yield each feature, the classes of its rows, and a table of counts by level and class.

    A person has one row in each class. Their other rows would make any trait of theirs look telling.
    """
    X, classes = data.X, target.max() + 1
    if data.people is not None:
        is_first = ~pd.Series(data.person_codes * classes + target).duplicated().to_numpy()
        X, target = X[is_first], target[is_first]
    for _, column in X.items():
        codes = levels(column, min(_BINS, int(np.sqrt(len(column)))))
        counts = np.bincount(codes * classes + target, minlength=(codes.max() + 1) * classes)
        yield column, target, counts.reshape(-1, classes)


def _leaks(data: Dataset, target: np.ndarray) -> Iterator[tuple[str, float]]:
    """Yield the features that tell one class from the rest, with their balanced accuracy. Small ones do not count."""
    for column, classes, counts in _tallies(data, target):
        sizes, scores = counts.sum(axis=0), [0.0]
        for one in [1] if len(sizes) == 2 else np.flatnonzero(sizes >= SMALL_GROUP):
            if sizes[one] < sizes.sum():
                scores.append(_balanced_accuracy(np.c_[counts.sum(axis=1) - counts[:, one], counts[:, one]]))
            if scores[-1] > 0.75 and column.dtype != "category":  # Bins blur sharp ends.
                scores.append(_best_range(column.to_numpy(dtype=float), classes == one))
        if max(scores) >= LEAK:
            yield str(column.name), round(max(scores), 9)


def _balanced_accuracy(counts: np.ndarray) -> float:
    """Return how well a level predicts the class, or 0 if chance could explain that.

    A row is predicted from the other rows of its level, so a feature with many values gains nothing by that.
    """
    sizes, classes = counts.sum(axis=0), counts.shape[1]
    runner_up = np.sort(counts / sizes, axis=1)[:, [-2]]
    is_guessed = (counts - 1) / np.maximum(sizes - 1, 1) > runner_up
    score = ((counts * is_guessed).sum(axis=0) / sizes).mean()
    noise = np.sqrt(((classes - 1) / classes**2 / sizes).sum()) / classes
    return float(score) if score > 1 / classes + 3 * noise else 0.0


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
