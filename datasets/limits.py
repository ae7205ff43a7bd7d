"""Moved to ``errors``."""

from evenhand.datasets.errors import LIMITS

__all__ = ["LIMITS"]
