"""Tidy results in; LaTeX, Markdown and terminal tables out. Nothing here trains."""

from evenhand.reports.tables.table import Table

__all__ = ["Table"]
