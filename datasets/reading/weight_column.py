"""Moved to ``rows``."""

from evenhand.datasets.reading.rows import read_weights

__all__ = ["read_weights"]
