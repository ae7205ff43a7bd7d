"""The rows of ``results.csv``, one for each value and seed, as they are gathered."""

from collections.abc import Iterable
from typing import Self

import pandas as pd

from evenhand.bench.analysis.summary import COLUMNS, INTERVAL_COLUMNS
from evenhand.bench.store.record import Measurement, Place
from evenhand.metrics.intervals import Estimate
from evenhand.reports.run_info import SettingId


class TidyRows:
    """Values, and the intervals of those means over seeds whose rows are known. Times are kept apart."""

    def __init__(self) -> None:
        self._values: list[tuple[object, ...]] = []
        self._times: list[tuple[object, ...]] = []
        self._intervals: list[tuple[object, ...]] = []

    @classmethod
    def joined(cls, parts: Iterable[Self]) -> Self:
        """Return the rows of several, one after the other."""
        whole = cls()
        for part in parts:
            whole._values += part._values
            whole._times += part._times
            whole._intervals += part._intervals
        return whole

    def add(self, setting: SettingId, place: Place, seed: int, measurements: Iterable[Measurement]) -> None:
        whose = (*setting, place.scenario, seed, place.split)
        self._values += [(*whose, one.metric, one.group, one.feature, one.value, one.note) for one in measurements]

    def add_time(self, setting: SettingId, place: Place, seed: int, time: Measurement) -> None:
        self._times.append((*setting, place.scenario, seed, place.split, time.metric, "", "", time.value, time.note))

    def add_interval(self, setting: SettingId, place: Place, metric: str, group: str, estimate: Estimate) -> None:
        self._intervals.append((*setting, *place, metric, group, estimate.low, estimate.high))

    def values(self) -> pd.DataFrame:
        return pd.DataFrame(self._values, columns=COLUMNS)

    def times(self) -> pd.DataFrame:
        return pd.DataFrame(self._times, columns=COLUMNS)

    def intervals(self) -> pd.DataFrame:
        return pd.DataFrame(self._intervals, columns=INTERVAL_COLUMNS)
