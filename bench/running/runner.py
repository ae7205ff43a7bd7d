"""MOVED."""

from evenhand.bench.results.runner import execute, run  # noqa: F401
