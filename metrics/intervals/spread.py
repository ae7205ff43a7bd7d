"""The uncertainty of several means over seeds, and of the differences between them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri, stdtr, stdtrit

from evenhand.metrics.counts import ratio
from evenhand.metrics.intervals.estimate import LEVEL, Estimate

_DRAWS = 4000
_POWER = 0.8
_TO_SPARE = {2: 1.5, 3: 0.4}
"""So few seeds may agree by chance, so their tests must be passed with so many of the rows' standard errors to spare.

With less, intervals hold the truth under 93 times in 100 where training is noisy.
"""


class Errors(NamedTuple):
    """One value in each seed, and where the error of its mean comes from.

    The squares of ``parts`` sum to the variance from rows, and their products with another method's parts to the
    covariance. ``parts_by_seed`` do the same for each seed by itself. ``unseen`` is a little more variance, for kinds
    of people that the rows happen to lack.
    """

    by_seed: np.ndarray
    parts: np.ndarray
    parts_by_seed: list[np.ndarray]
    unseen: float = 0.0

    def distance_from(self, origin: float) -> "Errors":
        """Return the errors of how far the value is from an origin, on the side where its mean lies."""
        sign = 1.0 if self.by_seed.mean() >= origin else -1.0
        parts_by_seed = [sign * parts for parts in self.parts_by_seed]
        return Errors(sign * (self.by_seed - origin), sign * self.parts, parts_by_seed, self.unseen)


class Means(NamedTuple):
    """Means over seeds, with two ways to tell each from 0.

    Student's t takes the mean's standard ``error`` and Satterthwaite's degrees of ``freedom``. With few seeds it can
    need a huge value, so it is also enough that every seed shows the value clearly by itself.

    Attributes
    ----------
    weakest, weakest_error : array
        The size of the value in the seed that shows it least clearly, and its error. It is 0 if seeds differ in sign.
    to_spare, weakest_to_spare : array
        By how much each of the two tests must be passed.
    """

    mean: np.ndarray
    error: np.ndarray
    freedom: np.ndarray
    to_spare: np.ndarray
    weakest: np.ndarray
    weakest_error: np.ndarray
    weakest_to_spare: np.ndarray

    @classmethod
    def of(cls, by_seed: np.ndarray, from_rows: np.ndarray, in_each_seed: np.ndarray) -> Self:
        """Add the variance between seeds, which is a rough estimate, to that ``from_rows``."""
        seeds, size = by_seed.shape
        mean, from_rows, to_spare = by_seed.mean(axis=0), from_rows.clip(min=0), _TO_SPARE.get(seeds, 0)
        from_seeds = by_seed.var(axis=0, ddof=1) / seeds if seeds > 1 else np.zeros(size)
        variance = from_rows + from_seeds
        freedom = np.nan_to_num((seeds - 1) * ratio(variance, from_seeds).clip(max=1e3) ** 2, nan=1e6)
        sizes, errors = (by_seed * np.sign(mean)).clip(min=0), np.sqrt(in_each_seed.clip(min=0))
        weakest = ratio(sizes, errors).argmin(axis=0), np.arange(size)
        return cls(
            mean=mean,
            error=np.sqrt(variance),
            freedom=freedom,
            to_spare=to_spare * np.sqrt(from_rows),
            weakest=sizes[weakest],
            weakest_error=errors[weakest],
            weakest_to_spare=to_spare * errors[weakest],
        )

    def margins(self, level: float = LEVEL) -> np.ndarray:
        """Return half the width of each of Student's intervals."""
        return np.asarray(stdtrit(self.freedom, (1 + level) / 2) * self.error + self.to_spare)

    def ends(self, level: float = LEVEL) -> tuple[np.ndarray, np.ndarray]:
        """Return the ends of each interval. Where every seed rules out 0, it ends where the weakest seed's does."""
        size, margins = np.abs(self.mean), self.margins(level)
        at_least = self.weakest - self._weakest_margins(level)
        is_cut = (size <= margins) & (at_least > 0) & (self.weakest_error > 0)
        near, far = np.where(is_cut, np.minimum(at_least, size), size - margins), size + margins
        return np.where(self.mean < 0, -far, near), np.where(self.mean < 0, -near, far)

    def estimates(self) -> list[Estimate]:
        return list(map(Estimate, *(part.tolist() for part in (self.mean, *self.ends()))))

    def p_values(self) -> np.ndarray:
        """Return the two-sided p-value of each mean against 0."""
        of_mean = stdtr(self.freedom, -np.nan_to_num(ratio(np.abs(self.mean) - self.to_spare, self.error)))
        of_weakest = ndtr(-np.nan_to_num(ratio(self.weakest - self.weakest_to_spare, self.weakest_error)))
        return np.where(np.isnan(self.mean), np.nan, 2 * np.minimum(of_mean, of_weakest).clip(max=0.5))

    def detectable(self, tests: int) -> np.ndarray:
        """Return the smallest true value that one of so many tests would find about four times in five."""
        level = 1 - (1 - LEVEL) / max(tests, 1)
        by_mean = self.margins(level) + stdtrit(self.freedom, _POWER) * self.error
        # The weakest of a few seeds lies about one standard error of the mean below it.
        by_weakest = self._weakest_margins(level) + (1 + ndtri(_POWER)) * self.error
        return np.asarray(np.minimum(by_mean, by_weakest))

    def _weakest_margins(self, level: float) -> np.ndarray:
        return np.asarray(ndtri((1 + level) / 2) * self.weakest_error + self.weakest_to_spare)


@dataclass(frozen=True)
class Spread:
    """Several values in each seed, of shape (seeds, values), and the covariance that is from rows.

    ``from_rows`` is that of their means, and ``in_each_seed`` has that of each seed's values.
    """

    by_seed: np.ndarray
    from_rows: np.ndarray
    in_each_seed: np.ndarray

    @classmethod
    def of(cls, errors: Sequence[Errors]) -> Self:
        """Return the spread of values that were measured on the same rows."""
        by_seed = np.column_stack([one.by_seed for one in errors])
        of_mean = np.stack([one.parts for one in errors])
        of_seeds = map(np.stack, zip(*(one.parts_by_seed for one in errors), strict=True))
        in_each_seed = np.stack([parts @ parts.T for parts in of_seeds])
        return cls(by_seed, of_mean @ of_mean.T, in_each_seed).with_unseen(np.diag([one.unseen for one in errors]))

    def with_unseen(self, covariance: np.ndarray) -> Self:
        """Add the covariance from unseen people. One who is in a single seed moves it that much more than the mean."""
        in_each_seed = self.in_each_seed + len(self.by_seed) ** 2 * covariance
        return replace(self, from_rows=self.from_rows + covariance, in_each_seed=in_each_seed)

    def part(self, start: int, size: int) -> "Spread":
        """Return the spread of some neighboring values."""
        own = slice(start, start + size)
        return Spread(self.by_seed[:, own], self.from_rows[own, own], self.in_each_seed[:, own, own])

    def means(self) -> Means:
        return Means.of(self.by_seed, np.diag(self.from_rows), np.diagonal(self.in_each_seed, axis1=1, axis2=2))

    def differences(self, first: ArrayLike, second: ArrayLike, times: ArrayLike = 1.0) -> Means:
        """Return the values at the positions ``first``, minus so many ``times`` those at ``second``."""
        a, b, r = np.asarray(first, dtype=np.intp), np.asarray(second, dtype=np.intp), np.asarray(times)

        def variance(covariance: np.ndarray) -> np.ndarray:
            return np.asarray(covariance[..., a, a] - 2 * r * covariance[..., a, b] + r**2 * covariance[..., b, b])

        by_seed = self.by_seed[:, a] - r * self.by_seed[:, b]
        return Means.of(by_seed, variance(self.from_rows), variance(self.in_each_seed))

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
