"""MOVED."""

from evenhand.bench.results.results import Results, report  # noqa: F401
