"""Timing fits without their imports. Otherwise the first method to need torch would look ten times as slow."""

import builtins
import gc
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from evenhand.datasets.sharing import saved_seconds


class _Imports(threading.local):
    seconds = 0.0
    is_under_way = False


_imports = _Imports()


def working_time() -> float:
    """Return the seconds on a clock that stands still while this thread imports, within ``timing_imports``."""
    return time.perf_counter() - _imports.seconds


def charged_time() -> float:
    """Return the seconds on a clock that also runs for shared work, as if each method had done that by itself."""
    return working_time() + saved_seconds()


@contextmanager
def timing_imports() -> Iterator[None]:
    """Add up the time that import statements take, and spare them the third of it that collecting garbage would."""
    usual_import = builtins.__import__

    def timed_import(*arguments: Any, **keywords: Any) -> Any:
        if _imports.is_under_way:
            return usual_import(*arguments, **keywords)
        _imports.is_under_way = True
        started, was_collecting = time.perf_counter(), gc.isenabled()
        gc.disable()
        try:
            return usual_import(*arguments, **keywords)
        finally:
            if was_collecting:
                gc.enable()
            _imports.seconds += time.perf_counter() - started
            _imports.is_under_way = False

    builtins.__import__ = timed_import
    try:
        yield
    finally:
        builtins.__import__ = usual_import
