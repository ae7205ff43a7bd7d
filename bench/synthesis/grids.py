"""The values that a numeric column can have: multiples of a step, or certain days of the calendar."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from evenhand.datasets.forms import DAY
from evenhand.datasets.layout import Layout
from evenhand.datasets.number_curve import SHARED_BY, Step

DATES_TO_TELL_A_WEEK = 60  # Among so many different dates, a weekday is absent by chance once in 1,500 times.


@dataclass(frozen=True, eq=False)
class Calendar:
    """Some days, counted from 1970 and in order: the working days, say, or the last day of each month."""

    days: np.ndarray
    size: float = 1

    def round(self, numbers: np.ndarray) -> np.ndarray:
        """Return the nearest of the days."""
        nearest = self.days[np.searchsorted((self.days[:-1] + self.days[1:]) / 2, numbers)]
        return np.where(np.isnan(numbers), np.nan, nearest)


Grid = Step | Calendar


def find_grids(table: pd.DataFrame, people: np.ndarray, layout: Layout) -> dict[str, Grid]:
    """Return the grid of each numeric column. Times are in days."""
    grids: dict[str, Grid] = {}
    for name, column in table.select_dtypes("number").items():
        step = layout.steps.get(name, DAY)
        calendar = _calendar(column) if name in layout.times and step == DAY else None
        grids[name] = calendar or (Step.of(column, people) if step == DAY else Step(step / DAY))
    return grids


def _calendar(column: pd.Series) -> Calendar | None:
    """Return the days of a column's range that are like its dates, if those have something in common."""
    seen = np.unique(column.dropna()).astype(np.int64)
    if len(seen) < SHARED_BY:
        return None
    days = np.arange(seen[0], seen[-1] + 1)
    dates, is_seen = pd.DatetimeIndex(days.astype("datetime64[D]")), np.isin(days, seen)
    is_alike = np.ones(len(days), dtype=bool)
    for trait in (dates.day, dates.days_in_month - dates.day, dates.month, dates.day_of_week):
        if trait[is_seen].nunique() == 1 and (len(seen) < len(days) / 3):
            is_alike &= trait == trait[0]
    if len(seen) >= DATES_TO_TELL_A_WEEK:
        is_alike &= dates.day_of_week.isin(dates.day_of_week[is_seen])
    return None if is_alike.all() else Calendar(days[is_alike].astype(float))
