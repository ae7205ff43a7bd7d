"""The pieces of a verdict's sentences."""

from collections.abc import Sequence

import numpy as np

from evenhand.metrics.intervals.spread import Estimate
from evenhand.reports.context import Context
from evenhand.reports.labels import joined, row_name
from evenhand.reports.leaderboard import LeaderboardRow
from evenhand.reports.tables.table import number

NAMED_AT_MOST = 4


def some_names(rows: Sequence[LeaderboardRow], conjunction: str, context: Context) -> str:
    """Return the names of the first few rows."""
    names = [row_name(row, context) for row in rows[:NAMED_AT_MOST]]
    return joined([*names, f"{len(rows) - len(names)} more"] if len(rows) > len(names) else names, conjunction)


def stated(estimate: Estimate, digits: int = 3) -> str:
    """Return a value with its interval."""
    mean, low, high = (number(value, digits) for value in estimate)
    return mean if np.isnan(estimate.low) else f"{mean} (95% interval {low} to {high})"
