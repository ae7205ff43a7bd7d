"""Timing fits so that no method's time depends on which others ran before it."""

import inspect
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib import import_module
from types import FunctionType

from evenhand.bench.store.pickling import imports_in
from evenhand.datasets.sharing import saved_seconds
from evenhand.methods import Method
from evenhand.methods.solvers.quiet_aif360 import quiet_aif360


def charged_time() -> float:
    """Return the seconds on a clock that also runs for shared work, as if each method had done that by itself."""
    return time.perf_counter() + saved_seconds()


@cache
def import_ahead(model: type) -> None:
    """Import what a method or classifier would import while it fits, so that the first to need torch is not slow."""
    names = [name for function in _functions(model) for name in imports_in(function.__code__)]
    with quiet_aif360():
        for name in names:
            with suppress(ImportError):  # It is no module, or the fit will say that it is missing.
                import_module(name)


def _functions(model: type) -> Iterator[FunctionType]:
    """Yield a class's functions, and those of the same files that they call. Other libraries' are left out."""
    own = [base for base in model.__mro__ if issubclass(base, Method) or base.__module__.startswith("evenhand.")]
    members = (getattr(member, "__func__", member) for base in own for member in vars(base).values())
    for function in map(inspect.unwrap, filter(inspect.isfunction, members)):
        yield function
        called = filter(inspect.isfunction, map(function.__globals__.get, function.__code__.co_names))
        yield from (inspect.unwrap(other) for other in called if other.__module__ == function.__module__)
