"""Doing a piece of work once for all the methods of a study that ask for it.

A function marked ``@shared`` is an ordinary function, except while a ``Memo`` is in use, as it is in a study's jobs.
"""

import hashlib
import pickle
import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from types import SimpleNamespace
from typing import Any, NamedTuple, ParamSpec, TypeVar

import numpy as np
import pandas as pd

from evenhand.datasets.dataset import Dataset

MOST_BYTES = 200 * 2**20
"""How much a memo holds. What has gone unused for longest makes room."""

_LIBRARIES = {"builtins", "collections", "copyreg", "functools", "lightgbm", "numpy", "pandas", "scipy", "sklearn"}
_KNOWN_CODE = {"evenhand", "_loss", *_LIBRARIES}  # scikit-learn's compiled losses go by the name _loss.
_CANNOT_PICKLE = (pickle.PicklingError, AttributeError, RecursionError, TypeError, ValueError)

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


class _Entry(NamedTuple):
    pickled: bytes
    seconds: float


class _Saved(threading.local):
    seconds = 0.0


_saved = _Saved()
_in_use: ContextVar["Memo | None"] = ContextVar("memo", default=None)


def shared(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """Let calls whose arguments have the same content share one result, of which each caller gets its own copy.

    The function must depend on its arguments alone, and change none of them. A call is not shared if an argument is a
    random generator, or holds code of a user or a plugin, which may do anything.

    Examples
    --------
    >>> @shared
    ... def total(numbers):
    ...     print("adding")
    ...     return int(numbers.sum())
    >>> with Memo().in_use():
    ...     total(np.arange(4)), total(np.arange(4))
    adding
    (6, 6)
    """

    @wraps(function)
    def call(*arguments: _Arguments.args, **keywords: _Arguments.kwargs) -> _Result:
        memo = _in_use.get()
        if memo is None or (content := _content_hash(arguments, keywords)) is None:
            return function(*arguments, **keywords)
        return memo.answer((function, content), lambda: function(*arguments, **keywords))

    return call


def saved_seconds() -> float:
    """Return how long the work took that this thread has been spared so far, so that a method can be charged for it."""
    return _saved.seconds


@contextmanager
def done_for(settings: int) -> Iterator[None]:
    """Charge the work inside once for each of the settings that it serves, as a shared function's work is."""
    started = time.perf_counter()
    yield
    _saved.seconds += (settings - 1) * (time.perf_counter() - started)


class Memo:
    """The results of shared functions. They are held pickled, so that no caller can change them."""

    def __init__(self, most_bytes: int = MOST_BYTES, clock: Callable[[], float] = time.perf_counter) -> None:
        self.most_bytes, self.clock = most_bytes, clock
        self.held_bytes = 0
        self._entries: OrderedDict[object, _Entry] = OrderedDict()
        self._lock = threading.Lock()

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Let the shared functions that this thread calls go through this memo."""
        token = _in_use.set(self)
        try:
            yield
        finally:
            _in_use.reset(token)

    def clear(self) -> None:
        """Forget every result."""
        with self._lock:
            self._entries.clear()
            self.held_bytes = 0

    def answer(self, key: object, work: Callable[[], _Result]) -> _Result:
        """Return the result that is held under a key, or else do the work and hold its result."""
        with self._lock:
            if entry := self._entries.get(key):
                self._entries.move_to_end(key)
        if entry:
            _saved.seconds += entry.seconds
            known: _Result = pickle.loads(entry.pickled)
            return known
        started = self.clock() + _saved.seconds
        result = work()
        self._hold(key, result, seconds=self.clock() + _saved.seconds - started)
        return result

    def _hold(self, key: object, result: object, seconds: float) -> None:
        try:
            pickled = pickle.dumps(result, pickle.HIGHEST_PROTOCOL)
        except _CANNOT_PICKLE:
            return
        with self._lock:
            if key in self._entries or len(pickled) > self.most_bytes / 4:  # It would push out too much else.
                return
            self._entries[key] = _Entry(pickled, seconds)
            self.held_bytes += len(pickled)
            while self.held_bytes > self.most_bytes:
                self.held_bytes -= len(self._entries.popitem(last=False)[1].pickled)


def _content_hash(arguments: tuple[Any, ...], keywords: dict[str, Any]) -> bytes | None:
    """Return a hash of all that the arguments hold, or None if that does not settle the result."""
    if any(
        isinstance(given, np.random.Generator | np.random.RandomState) for given in (*arguments, *keywords.values())
    ):
        return None
    digest = hashlib.sha256()
    pickler = _ContentPickler(SimpleNamespace(write=digest.update), pickle.HIGHEST_PROTOCOL)
    pickler.fast = True  # Otherwise the bytes would tell one object used twice from two equal ones.
    try:
        pickler.dump((arguments, sorted(keywords.items())))
    except _CANNOT_PICKLE:
        return None
    return digest.digest()


class _ContentPickler(pickle.Pickler):
    """Writes tables column by column, however pandas has laid them out, and refuses unknown code."""

    def reducer_override(self, value: Any) -> Any:
        if callable(value) and str(getattr(value, "__module__", "")).partition(".")[0] not in _KNOWN_CODE:
            raise pickle.PicklingError("Unknown code may depend on more than its arguments.")
        if type(value) is Dataset:  # Its layout and its card are for people, and no fit reads them.
            return Dataset, tuple(part for name, part in vars(value).items() if name not in ("layout", "card"))
        if type(value) is pd.DataFrame:
            return pd.DataFrame, (value.index, [(name, _values(column)) for name, column in value.items()])
        if type(value) is pd.Series:
            return pd.Series, (value.index, value.name, _values(value))
        if type(value) is pd.Index:
            return pd.Index, (value.name, str(value.dtype), value.tolist())
        return NotImplemented


def _values(column: pd.Series) -> tuple[object, ...]:
    values = column.array
    if isinstance(values, pd.Categorical):
        return values.categories, values.ordered, values.codes.dtype.str, values.codes.tobytes()
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf":
        return column.dtype.str, np.asarray(values).tobytes()
    return str(column.dtype), values.tolist()
