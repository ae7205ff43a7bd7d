"""How much synthetic rows look like real ones."""

from collections.abc import Callable, Sequence
from itertools import combinations
from typing import Protocol

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import roc_auc_score

from evenhand.metrics.predictions import Predictions

DETECTED_ROWS = 10_000
"""The most rows of each kind that the detector gets."""
COMMON = 0.01
"""A category with at least this share of the real rows should be kept."""
LOST_BELOW = 0.5
"""A common category is lost if it keeps less than this much of its share."""


class Encoding(Protocol):
    """Features as a matrix for boosting, with the columns that hold categories' codes."""

    is_category: np.ndarray

    def dense(self, X: pd.DataFrame) -> np.ndarray: ...


def marginal_distance(real: np.ndarray, synthetic: np.ndarray, sizes: Sequence[int], *, ways: int) -> float:
    """Return the mean total variation distance over all sets of ``ways`` columns of bin numbers, or NaN if none.

    Examples
    --------
    >>> marginal_distance(np.array([[0], [0], [0], [1]]), np.array([[0], [1]]), [2], ways=1)
    0.25
    """
    real, synthetic = np.asfortranarray(real), np.asfortranarray(synthetic)
    distances = [
        np.abs(shares(real, sizes, columns) - shares(synthetic, sizes, columns)).sum() / 2
        for columns in combinations(range(len(sizes)), ways)
    ]
    return float(np.mean(distances)) if distances else np.nan


def shares(codes: np.ndarray, sizes: Sequence[int], columns: Sequence[int]) -> np.ndarray:
    """Return the share of rows in each combination of these columns' bins."""
    first, *others = columns
    cells, possible = codes[:, first], sizes[first]
    for column in others:
        cells, possible = cells * sizes[column] + codes[:, column], possible * sizes[column]
    return np.bincount(cells, minlength=possible) / len(codes)


def least_kept_shares(real: pd.DataFrame, synthetic: pd.DataFrame, weights: np.ndarray) -> pd.Series:
    """Return, by column, the least that a common category keeps: its synthetic share over its real one.

    Missing values count as a category, and so does each value of a column of two numbers. ``weights`` are the real
    rows'. Other columns of numbers, and those with no common category, are left out.

    Examples
    --------
    >>> real = pd.DataFrame({"role": pd.Categorical(["wife", "wife", "single", "single"])})
    >>> least_kept_shares(real, real.iloc[[0, 2, 2, 2]], np.ones(4)).to_dict()
    {'role': 0.5}
    """
    least = {}
    for name, column in real.items():
        if column.dtype != "category" and column.nunique() != 2:
            continue
        codes, values = pd.concat([column, synthetic[name]]).factorize(use_na_sentinel=False)
        real_shares = np.bincount(codes[: len(real)], weights, len(values)) / weights.sum()
        synthetic_shares = np.bincount(codes[len(real) :], minlength=len(values)) / len(synthetic)
        is_common = real_shares >= COMMON
        if is_common.any():
            least[name] = (synthetic_shares[is_common] / real_shares[is_common]).min()
    return pd.Series(least, dtype=float)


def detection_auc(
    real: pd.DataFrame,
    synthetic: pd.DataFrame,
    fit_encoding: Callable[[pd.DataFrame], Encoding],
    seed: int,
    *,
    people: np.ndarray | None = None,
) -> float:
    """Return the AUC at which ``detect`` tells synthetic rows from real ones, or NaN. At 0.5 it cannot."""
    guesses = detect(real, synthetic, fit_encoding, seed, people=people)
    return np.nan if guesses is None else float(roc_auc_score(guesses.labels, guesses.scores))


def detect(
    real: pd.DataFrame,
    synthetic: pd.DataFrame,
    fit_encoding: Callable[[pd.DataFrame], Encoding],
    seed: int,
    *,
    people: np.ndarray | None = None,
) -> Predictions | None:
    """Return boosting's guesses at which rows are synthetic, among as many real ones.

    It learns from two thirds of them and guesses about the rest. ``people`` says who the real rows are about, so that
    it cannot know a person again. From under 60 of them it could learn nothing, which would read as a perfect score,
    so there are no guesses.
    """
    rng = np.random.default_rng(seed)
    rows = min(len(real), len(synthetic), DETECTED_ROWS)
    from_real, from_synthetic = (rng.choice(len(table), rows, replace=False) for table in (real, synthetic))
    owners = np.arange(rows) if people is None else pd.factorize(people[from_real])[0]
    if len(np.unique(owners)) < 60:
        return None
    table = pd.concat([real.iloc[from_real], synthetic.iloc[from_synthetic]])
    table = table.astype(dict.fromkeys(real.select_dtypes("category"), "category"))
    is_synthetic, scored = np.repeat([0, 1], rows), np.tile(owners % 3 == 0, 2)
    encoding = fit_encoding(table[~scored])
    detector = HistGradientBoostingClassifier(
        max_iter=60,
        min_samples_leaf=10,
        early_stopping=False,
        categorical_features=encoding.is_category,
        random_state=seed,
    ).fit(encoding.dense(table[~scored]), is_synthetic[~scored])
    scores = detector.decision_function(encoding.dense(table[scored]))
    return as_guesses(is_synthetic[scored], scores, people=np.r_[owners, rows + np.arange(rows)][scored])


def as_guesses(truth: np.ndarray, scores: np.ndarray, people: np.ndarray | None = None) -> Predictions:
    """Return an attacker's scores as predictions about one group, whose AUC and its interval can be measured."""
    zeros = np.zeros(len(truth), dtype=np.int64)
    return Predictions(truth, zeros, zeros, ("all",), scores=scores, people=people)
