"""Importing aif360 without its noise."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def quiet_aif360() -> Iterator[None]:
    """Hide the warnings that aif360 logs on import about extras we never use, and undo its logging setup."""
    root = logging.getLogger()
    sink = logging.NullHandler()  # With a handler in place, logging.warning() does not install one of its own.
    level = root.level
    root.addHandler(sink)
    root.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        root.setLevel(level)
        root.removeHandler(sink)
