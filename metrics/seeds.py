"""Uncertainty of a mean over seeds."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri, stdtr, stdtrit

from evenhand.metrics.intervals import LEVEL


def margin(sd: np.ndarray, seeds: np.ndarray, test_to_train: float, unseen: ArrayLike = 0) -> np.ndarray:
    """Return half the width of the 95% interval of a mean over random splits of one table. One seed gives NaN.

    ``test_to_train`` is the ratio of test to training rows. ``unseen`` is the variance, taken as known, of an error
    that all seeds share.
    """
    upper = (1 + LEVEL) / 2
    estimated = stdtrit(seeds - 1, upper) * _standard_error(sd, seeds, test_to_train, 0)
    return np.asarray(np.hypot(estimated, ndtri(upper) * np.sqrt(unseen)))


def paired_p_values(differences: np.ndarray, test_to_train: float, unseen: ArrayLike = 0) -> np.ndarray:
    """Return the corrected resampled t-test's two-sided p-value for each row of differences, one column per seed."""
    sd, seeds = differences.std(axis=-1, ddof=1), differences.shape[-1]
    error = _standard_error(sd, seeds, test_to_train, unseen)
    # Equal differences on a few small test sets are chance, not infinite evidence.
    return np.asarray(2 * stdtr(seeds - 1, -np.abs(differences.mean(axis=-1)) / np.where(sd > 1e-12, error, np.inf)))


def holm(p_values: np.ndarray) -> np.ndarray:
    """Return p-values adjusted by Holm's method, so that the chance of any false finding stays at the level."""
    order = np.argsort(p_values)
    adjusted = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return np.asarray(adjusted[np.argsort(order)])


def detectable(sd: np.ndarray, seeds: int, test_to_train: float, comparisons: int, unseen: ArrayLike = 0) -> np.ndarray:
    """Return the smallest true difference that so many comparisons would find four times in five."""
    multiple = stdtrit(seeds - 1, 1 - (1 - LEVEL) / (2 * comparisons)) + stdtrit(seeds - 1, 0.8)
    return np.asarray(multiple * _standard_error(sd, seeds, test_to_train, unseen))


def _standard_error(sd: np.ndarray, seeds: np.ndarray | int, test_to_train: float, unseen: ArrayLike) -> np.ndarray:
    """The splits overlap, so sd/√n would be too small (Nadeau and Bengio 2003)."""
    return np.asarray(np.sqrt(sd**2 * (1 / seeds + test_to_train) + unseen))
