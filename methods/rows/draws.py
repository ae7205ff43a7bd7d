"""Random numbers that belong to a row, so that a person's decision does not depend on who else is in the batch."""

import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from pandas.util import hash_array
from scipy.special import ndtri

_IDENTITIES: ContextVar[Callable[[], np.ndarray] | None] = ContextVar("identities", default=None)
_LOTS: ContextVar[tuple[int, list["RowDraws"]] | None] = ContextVar("lots", default=None)


@contextmanager
def drawing_lots(again: int = 0) -> Iterator[Callable[[], bool]]:
    """Give a function that says whether anything was drawn. With ``again`` above 0, all draws come out otherwise."""
    made: list[RowDraws] = []
    token = _LOTS.set((again, made))
    try:
        yield lambda: any(generator.was_used for generator in made)
    finally:
        _LOTS.reset(token)


@contextmanager
def telling_rows_apart(identities: Callable[[], np.ndarray]) -> Iterator[None]:
    """Let a whole number for each row take the place of its rank among identical rows, which depends on the batch."""
    token = _IDENTITIES.set(identities)
    try:
        yield
    finally:
        _IDENTITIES.reset(token)


class RowDraws(np.random.Generator):
    """A generator whose draws for a row come from the seed, the row's values and its rank among identical rows.

    That holds for ``random``, ``uniform``, ``normal``, ``standard_normal``, ``integers``, ``binomial`` and ``choice``,
    when the result's first axis has an entry for each row, or when one number is drawn for each row in turn. Any other
    draw is an ordinary generator's.

    Examples
    --------
    >>> rows = pd.DataFrame({"age": [30, 40, 50]})
    >>> bool(RowDraws([7], rows).random(3)[2] == RowDraws([7], rows.tail(1)).random(1)[0])
    True
    """

    def __init__(self, seed: Sequence[int], X: pd.DataFrame, groups: pd.Series | None = None) -> None:
        again, made = _LOTS.get() or (0, [])
        made.append(self)
        seed = [*seed, again] if again else seed
        # With the seed alone, people passed one call at a time would all get the same ordinary draws.
        first_row = zlib.crc32(repr(X.iloc[0].tolist()).encode())
        super().__init__(np.random.PCG64([*seed, first_row]))
        self._streams = np.random.default_rng(seed)
        self._X, self._groups = X, groups
        self._waiting: list[float] = []
        self._at_first = self._states()

    @property
    def was_used(self) -> bool:
        """Whether it has drawn any number."""
        return self._states() != self._at_first

    def _states(self) -> list[Any]:
        return [self.bit_generator.state, self._streams.bit_generator.state]

    def random(self, size: Any = None, dtype: Any = np.float64, out: Any = None) -> Any:
        shape = _shape(size)
        if out is not None or shape[:1] not in ((), (len(self._X),)):
            return super().random(size, dtype, out)
        if shape:
            return self._for_each_row(int(np.prod(shape[1:]))).reshape(shape).astype(dtype)
        if not self._waiting:
            self._waiting = self._for_each_row(1)[::-1, 0].tolist()
        return self._waiting.pop()

    def uniform(self, low: Any = 0.0, high: Any = 1.0, size: Any = None) -> Any:
        return low + np.subtract(high, low) * self.random(_shape(size, low, high))

    def standard_normal(self, size: Any = None, dtype: Any = np.float64, out: Any = None) -> Any:
        return ndtri(self.random(size), out=out).astype(dtype)

    def normal(self, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
        return loc + scale * self.standard_normal(_shape(size, loc, scale))

    def integers(
        self, low: Any, high: Any = None, size: Any = None, dtype: Any = np.int64, endpoint: bool = False
    ) -> Any:
        low, high = (0, low) if high is None else (low, high)
        return np.floor(self.uniform(low, np.add(high, float(endpoint)), size)).astype(dtype)

    def binomial(self, n: Any, p: Any, size: Any = None) -> Any:
        from scipy.stats import binom

        return binom.isf(self.random(_shape(size, n, p)), n, p).astype(np.int64)

    def choice(self, a: Any, size: Any = None, replace: bool = True, p: Any = None, *args: Any, **kwargs: Any) -> Any:
        if not replace or args or kwargs:
            return super().choice(a, size, replace, p, *args, **kwargs)
        choices = np.arange(a) if np.ndim(a) == 0 else np.asarray(a)
        ends = np.cumsum(np.ones(len(choices)) if p is None else p)
        return choices[np.searchsorted(ends, self.random(size) * ends[-1])]

    def _for_each_row(self, count: int) -> np.ndarray:
        """Return so many new numbers between 0 and 1 for each row."""
        streams = self._streams.integers(2**64, size=count, dtype=np.uint64)
        bits = hash_array((self._keys[:, np.newaxis] ^ streams).ravel()) >> np.uint64(12)
        return np.asarray((bits.reshape(-1, count) + 0.5) / 2**52)

    @cached_property
    def _keys(self) -> np.ndarray:
        """A number for each row. The rank keeps identical rows from all drawing alike, which would spoil rates."""
        columns = [column for _, column in self._X.items()]
        if self._groups is not None:
            columns.append(self._groups)
        keys = np.zeros(len(self._X), dtype=np.uint64)
        for column in columns:
            keys = hash_array(keys ^ _hash_values(column))
        if identities := _IDENTITIES.get():
            return np.asarray(hash_array(keys ^ hash_array(identities())))
        ranks = pd.Series(keys).groupby(keys, sort=False).cumcount().to_numpy(dtype=np.uint64)
        return np.asarray(hash_array(keys ^ hash_array(ranks)))


def _shape(size: Any, *parameters: Any) -> tuple[int, ...]:
    """Return the shape of a draw, by NumPy's rule: ``size`` if it is given, and else that of the parameters."""
    return np.broadcast_shapes(*map(np.shape, parameters)) if size is None else np.broadcast_shapes(size)


def _hash_values(column: pd.Series) -> np.ndarray:
    """Hash values and not their types, which other rows decide: one missing value makes 5 into 5.0."""
    if column.dtype != "category":
        numbers = column.to_numpy(dtype=float) + 0.0  # The sum has no negative zero.
        return np.asarray(hash_array(np.where(np.isnan(numbers), np.inf, numbers)))
    names = [str(float(value) if isinstance(value, Real) else value) for value in column.cat.categories.tolist()]
    hashes = np.append(hash_array(np.array(names, dtype=object)), np.uint64(0))
    return np.asarray(hashes[column.cat.codes.to_numpy()])
