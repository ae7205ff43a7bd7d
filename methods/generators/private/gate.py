"""The one way to the real rows. It answers only with noise, and stops when the budget is spent.

OpenDP draws the noise and says what each answer costs, in zero-concentrated differential privacy (ρ). Costs add up,
also where earlier answers decide what is asked next. Half of δ turns the total into ε, and the other half covers the
chance that a value of one person is taken for a common one.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, cached_property, partial
from importlib import import_module
from importlib.util import find_spec
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.stats import norm

from evenhand.datasets import Dataset, InputError
from evenhand.methods.inputs import Unsupported

DELTA = 1e-9
LEAST_EPSILON, MOST_EPSILON = 0.001, 10
LEAST_DELTA, MOST_DELTA = 1e-12, 1e-5
MOST_ROWS = 100
MARGIN = 1 + 1e-9  # On the noise, so that rounding never makes an answer cost more than its share.

Query = Callable[[Dataset], ArrayLike]
"""It gives each row one value, which must depend on no other row. The guarantee rests on that."""


@dataclass(frozen=True)
class Budget:
    """The guarantee, for a person who gives at most ``most_rows`` rows."""

    epsilon: float
    delta: float = DELTA
    most_rows: int = 1

    def __post_init__(self) -> None:
        if not isinstance(self.epsilon, Real) or not LEAST_EPSILON <= self.epsilon <= MOST_EPSILON:
            raise InputError(
                f"--epsilon takes a number from {LEAST_EPSILON} to {MOST_EPSILON}, not {self.epsilon!r}. A smaller one "
                "leaves only noise, and a larger one protects nobody. 1 is a usual choice."
            )
        if not isinstance(self.delta, Real) or not LEAST_DELTA <= self.delta <= MOST_DELTA:
            raise InputError(
                f"--delta takes a number from {LEAST_DELTA:g} to {MOST_DELTA:g}, not {self.delta!r}. It is the chance "
                f"that the guarantee fails for a person, and the default is {DELTA:g}."
            )
        if not isinstance(self.most_rows, Integral) or not 1 <= self.most_rows <= MOST_ROWS:
            raise InputError(f"--most-rows takes a whole number from 1 to {MOST_ROWS}, not {self.most_rows!r}.")

    @cached_property
    def rho(self) -> float:
        """The largest ρ that gives this ε."""
        return _largest_rho(float(self.epsilon), float(self.delta))


def epsilon_of(rho: float, delta: float) -> float:
    """Return the ε of answers that cost ρ in all."""
    dp = _opendp()
    curve = dp.c.make_zCDP_to_approxDP(_gaussian((2 * rho) ** -0.5)).map(1)
    return float(curve.epsilon(delta / 2))


def require_opendp() -> None:
    """Refuse to go on without the library."""
    if find_spec("opendp") is None:
        raise Unsupported("Differential privacy needs OpenDP. Install it with: pip install 'evenhand[private]'")


class Gate:
    """Holds real rows, and answers questions about them. Each costs a ``share`` of the whole budget.

    With ``seeded``, noise of the same size comes from that generator. Whoever knows its seed can take the noise off
    again, so this is for studies only.
    """

    def __init__(self, rows: Dataset, budget: Budget, *, seeded: np.random.Generator | None = None) -> None:
        self.budget, self._seeded, self._rho, self._delta = budget, seeded, Fraction(0), Fraction(0)
        people = pd.Series(rows.person_codes).iloc[np.random.default_rng(seeded).permutation(len(rows))]
        self._rows = rows.take(np.sort(people.groupby(people).head(budget.most_rows).index))

    @property
    def left(self) -> float:
        """The share of the budget that is not yet spent."""
        return 1 - float(self._rho) / self.budget.rho

    def noise(self, share: float) -> float:
        """Return the standard deviation of the noise on each count of an answer."""
        return MARGIN * self.budget.most_rows / math.sqrt(2 * share * self.budget.rho)

    def recode(self, change: Callable[[Dataset], Dataset]) -> None:
        """Change or leave out rows, each by itself. That tells nothing, and so is free."""
        self._rows = change(self._rows)

    def count(self, query: Query, size: int, share: float) -> np.ndarray:
        """Return about how many rows have each code from 0 to ``size`` − 1. A row with another code is in no count."""
        measurement = _gaussian(self.noise(share))
        self._pay(measurement.map(self.budget.most_rows))
        exact = self._count(query, size)
        if self._seeded:
            return np.asarray(self._seeded.normal(exact, self.noise(share)).round())
        return np.array(measurement(exact.tolist()), dtype=float)

    def common(self, query: Query, share: float) -> pd.Series:
        """Return the values that many rows have, in their own order, and about how many have each."""
        dp, most, scale = _opendp(), self.budget.most_rows, self.noise(share)
        threshold = most + math.ceil(scale * norm.isf(share * self.budget.delta / 2 / most))
        space = dp.map_domain(dp.atom_domain(T=str), dp.atom_domain(T="i64"))
        distance = dp.l02inf_distance(dp.absolute_distance(T="i64"))
        measurement = dp.m.make_gaussian_threshold(space, distance, scale, threshold)
        self._pay(*measurement.map((most, most, most)))
        exact = pd.Series(np.asarray(query(self._rows))).value_counts().sort_index()
        if self._seeded:
            noisy = self._seeded.normal(exact, scale).round()
        else:  # Places stand in for the values, since the library would cut a text at a null character.
            released = measurement({str(place): rows for place, rows in enumerate(exact.tolist())})
            noisy = np.array([released.get(str(place), 0) for place in range(len(exact))], dtype=float)
        return pd.Series(noisy, index=exact.index)[noisy > threshold]

    def worst(self, guesses: Sequence[tuple[Query, np.ndarray, float]], how_many: int, share: float) -> list[int]:
        """Return the places of guesses that are among the furthest off.

        A guess is a query, the counts that are expected of it, and how many rows it may be off by for free.
        """
        dp, most = _opendp(), self.budget.most_rows
        space = dp.vector_domain(dp.atom_domain(T="i64")), dp.linf_distance(T="i64")
        choose = partial(dp.m.make_noisy_top_k, *space, dp.zero_concentrated_divergence(), how_many)
        scale = MARGIN * math.sqrt(choose(1.0).map(most) / (share * self.budget.rho))
        measurement = choose(scale)
        self._pay(measurement.map(most))
        errors = [
            int(np.abs(self._count(query, expected.size) - expected.ravel().round()).sum()) - round(free)
            for query, expected, free in guesses
        ]
        if self._seeded:
            return list(np.argsort(-self._seeded.gumbel(errors, scale))[:how_many])
        return list(measurement(errors))

    def _count(self, query: Query, size: int) -> np.ndarray:
        codes = np.asarray(query(self._rows), dtype=np.int64).reshape(len(self._rows))
        return np.bincount(codes[(codes >= 0) & (codes < size)], minlength=size)

    def _pay(self, rho: float, delta: float = 0) -> None:
        spent = self._rho + Fraction(rho), self._delta + Fraction(delta)
        if spent[0] > self.budget.rho or spent[1] > self.budget.delta / 2:
            raise RuntimeError("The privacy budget is spent.")
        self._rho, self._delta = spent


def _opendp() -> Any:
    require_opendp()
    dp = import_module("opendp.prelude")
    dp.enable_features("contrib")  # The library keeps all its mechanisms behind this switch.
    return dp


def _gaussian(scale: float) -> Any:
    dp = _opendp()
    return dp.m.make_gaussian(dp.vector_domain(dp.atom_domain(T="i64")), dp.l2_distance(T="i64"), scale)


@cache
def _largest_rho(epsilon: float, delta: float) -> float:
    def is_enough(scale: float) -> bool:
        return epsilon_of(0.5 / scale**2, delta) <= epsilon

    return float(0.5 / (MARGIN * _opendp().binary_search(is_enough, bounds=(0.1, 1e5))) ** 2)
