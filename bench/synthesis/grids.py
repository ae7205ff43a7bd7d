"""The values that a numeric column can have: multiples of a step, or certain days of the calendar."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from evenhand.datasets.dataset import as_days
from evenhand.datasets.forms import DAY, from_days
from evenhand.datasets.layout import Layout
from evenhand.datasets.number_curve import SHARED_BY, Step

DATES_TO_TELL_A_WEEK = 60  # Among so many different dates, a weekday is absent by chance once in 1,500 times.


@dataclass(frozen=True, eq=False)
class Calendar:
    """Some days at one time of day, counted from 1970 and in order: the working days, say, or months' last days."""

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
        calendar = _calendar(column, layout.dtypes[name], step) if name in layout.times else None
        grids[name] = calendar or (Step.of(column, people) if step == DAY else Step(step / DAY))
    return grids


def _calendar(days: pd.Series, dtype: Any, step: int) -> Calendar | None:
    """Return the days of a column's range that are like its dates, if all of those have one time of day."""
    zone = getattr(dtype, "tz", None)
    seen = pd.DatetimeIndex(from_days(days.dropna().drop_duplicates(), dtype, step))
    seen = seen.tz_convert(zone).tz_localize(None) if zone else seen
    if len(seen) < SHARED_BY or (seen - seen.normalize()).nunique() > 1:
        return None
    dates = pd.date_range(seen.min(), seen.max(), freq="D", unit="us")
    is_alike, is_seen = np.ones(len(dates), dtype=bool), dates.isin(seen)
    for trait in (dates.day, dates.days_in_month - dates.day, dates.month, dates.day_of_week):
        if trait[is_seen].nunique() == 1:
            is_alike &= trait == trait[0]
    if len(seen) >= DATES_TO_TELL_A_WEEK:
        is_alike &= dates.day_of_week.isin(dates.day_of_week[is_seen])
    alike = dates[is_alike].tz_localize(zone, ambiguous="NaT", nonexistent="NaT").dropna()
    return Calendar(as_days(alike.to_series()).to_numpy())
