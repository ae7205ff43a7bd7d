"""Moved to ``people``."""

from evenhand.datasets.reading.people import find_people

__all__ = ["find_people"]
