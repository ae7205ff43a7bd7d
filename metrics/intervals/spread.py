"""The uncertainty of several means over seeds, and of the differences between them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri, stdtr, stdtrit

from evenhand.metrics.counts import ratio
from evenhand.metrics.intervals.rates import LEVEL

_DRAWS = 4000
_POWER = 0.8


class Estimate(NamedTuple):
    """A mean over seeds with its 95% interval."""

    mean: float
    low: float
    high: float


class Errors(NamedTuple):
    """One value in each seed, and where the error of its mean comes from.

    The squares of ``parts`` sum to the variance from rows, and their products with another method's parts to the
    covariance. ``unseen`` is a little more variance, for kinds of people that the rows happen to lack.
    """

    by_seed: np.ndarray
    parts: np.ndarray
    unseen: float = 0.0


class Means(NamedTuple):
    """Means over seeds, with their standard errors and Satterthwaite's degrees of freedom."""

    mean: np.ndarray
    error: np.ndarray
    freedom: np.ndarray

    @classmethod
    def of(cls, by_seed: np.ndarray, from_rows: np.ndarray) -> Self:
        """Add the variance between seeds, which is a rough estimate, to that ``from_rows``."""
        seeds = len(by_seed)
        from_seeds = by_seed.var(axis=0, ddof=1) / seeds if seeds > 1 else np.zeros_like(from_rows)
        variance = from_rows.clip(min=0) + from_seeds
        freedom = np.nan_to_num((seeds - 1) * ratio(variance, from_seeds).clip(max=1e3) ** 2, nan=1e6)
        return cls(by_seed.mean(axis=0), np.sqrt(variance), freedom)

    def margins(self, level: float = LEVEL) -> np.ndarray:
        """Return half the width of each interval."""
        return np.asarray(stdtrit(self.freedom, (1 + level) / 2) * self.error)

    def estimates(self) -> list[Estimate]:
        margins = self.margins()
        return list(map(Estimate, *(part.tolist() for part in (self.mean, self.mean - margins, self.mean + margins))))

    def p_values(self) -> np.ndarray:
        """Return the two-sided p-value of each mean against 0."""
        statistic = np.nan_to_num(ratio(np.abs(self.mean), self.error))
        return np.where(np.isnan(self.mean), np.nan, 2 * stdtr(self.freedom, -statistic))

    def detectable(self, tests: int) -> np.ndarray:
        """Return the smallest true value that one of so many tests would find four times in five."""
        return np.asarray(self.margins(1 - (1 - LEVEL) / max(tests, 1)) + stdtrit(self.freedom, _POWER) * self.error)


@dataclass(frozen=True)
class Spread:
    """Several values in each seed, of shape (seeds, values), and the covariance of their means that is from rows."""

    by_seed: np.ndarray
    from_rows: np.ndarray

    @classmethod
    def of(cls, errors: Sequence[Errors]) -> Self:
        """Return the spread of values that were measured on the same rows."""
        parts = np.stack([one.parts for one in errors])
        unseen = np.diag([one.unseen for one in errors])
        return cls(np.column_stack([one.by_seed for one in errors]), parts @ parts.T + unseen)

    def means(self) -> Means:
        return Means.of(self.by_seed, np.diag(self.from_rows))

    def differences(self, first: ArrayLike, second: ArrayLike, times: ArrayLike = 1.0) -> Means:
        """Return the values at the positions ``first``, minus so many ``times`` those at ``second``."""
        a, b, r = np.asarray(first, dtype=np.intp), np.asarray(second, dtype=np.intp), np.asarray(times)
        from_rows = self.from_rows[a, a] - 2 * r * self.from_rows[a, b] + r**2 * self.from_rows[b, b]
        return Means.of(self.by_seed[:, a] - r * self.by_seed[:, b], from_rows)

    def could_be_highest(self, level: float = LEVEL) -> np.ndarray:
        """Return which values could be the highest. The chance of ruling out any that is, or ties, is 1 − level.

        This is the model confidence set of Hansen, Lunde and Nason (2011): the loser of the clearest pair leaves,
        for as long as that pair's difference is more than the largest that chance gives among those still in.
        """
        size = self.by_seed.shape[1]
        pairs = self.differences(*np.indices((size, size)).reshape(2, -1))
        # As normal scores, so that a pair whose variance rests on a few seeds must show more.
        leads = (-np.sign(pairs.mean) * ndtri(pairs.p_values().clip(min=1e-300) / 2)).reshape(size, size)
        losers, clearest = _order_of_leaving(leads)
        critical = self._critical_values(losers, pairs.error.reshape(size, size), level)
        leaving = np.logical_and.accumulate(clearest > critical)
        return ~np.isin(np.arange(size), losers[leaving])

    def _critical_values(self, losers: np.ndarray, errors: np.ndarray, level: float) -> np.ndarray:
        """Return how large chance makes the largest standardized difference, among those still in at each step."""
        seeds, size = self.by_seed.shape
        centered = self.by_seed - self.by_seed.mean(axis=0)
        covariance = self.from_rows + centered.T @ centered / (seeds * max(seeds - 1, 1))
        rng = np.random.default_rng(0)
        noise = rng.multivariate_normal(np.zeros(size), covariance, _DRAWS, check_valid="ignore", method="eigh")
        largest, critical = np.zeros(_DRAWS), np.zeros(size)
        for step in reversed(range(size - 1)):
            loser, others = losers[step], losers[step + 1 :]
            standardized = ratio(np.abs(noise[:, [loser]] - noise[:, others]), errors[loser, others])
            largest = np.maximum(largest, np.nan_to_num(standardized).max(axis=1))
            critical[step] = np.quantile(largest, level)
        return critical


def holm(p_values: ArrayLike, tests: int | None = None) -> np.ndarray:
    """Return p-values adjusted by Holm's method, so that the chance of any false finding stays at the level.

    Where these are only some of the tests that were made, ``tests`` is the number of all.

    Examples
    --------
    >>> holm([0.04, 0.01, 0.03]), holm([0.04, 0.01, 0.03], tests=4)
    (array([0.06, 0.03, 0.06]), array([0.09, 0.04, 0.09]))
    """
    order = np.argsort(p_values)
    still_open = (len(order) if tests is None else tests) - np.arange(len(order))
    adjusted = np.maximum.accumulate(np.asarray(p_values)[order] * still_open).clip(max=1)
    return np.asarray(adjusted[np.argsort(order)])


def _order_of_leaving(leads: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the loser of the clearest pair at each step, and that pair's score. The last one loses to nobody."""
    left, losers, clearest = list(range(len(leads))), [], []
    while left:
        deficits = leads[np.ix_(left, left)].max(axis=0)
        clearest.append(deficits.max())
        losers.append(left.pop(int(deficits.argmax())))
    return np.array(losers), np.array(clearest)
