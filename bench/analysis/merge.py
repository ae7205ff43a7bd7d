"""MOVED."""

from evenhand.bench.results.merge import merge  # noqa: F401
