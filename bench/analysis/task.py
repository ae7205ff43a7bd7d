"""A task is a dataset with one protected attribute. Each is analyzed by itself."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from evenhand.bench.store.manifest import CellInfo
from evenhand.bench.store.record import Place, Record
from evenhand.metrics.counts import Counts
from evenhand.metrics.predictions import Predictions
from evenhand.reports.context import Context, DatasetInfo, MethodInfo


class Point(NamedTuple):
    """Where some decisions lie in the trade-off: their objective, and their gap for each criterion by its id."""

    counts: Counts
    objective: float
    gaps: dict[str, float]
    near_constant: bool


@dataclass(frozen=True, eq=False)
class SettingResult:
    """One setting's decisions about one seed's real rows. ``is_useless`` is the method's own verdict on its rule."""

    cell: CellInfo
    validation: Point
    test: Point
    regrets: dict[str, float]
    is_useless: bool

    @property
    def collapsed(self) -> bool:
        """Whether it is known to be near-constant before any test row is seen."""
        return self.is_useless or self.validation.near_constant


@dataclass
class Task:
    """``results`` has the settings that can be chosen among, once they are measured. It holds no rows.

    Shipped results come with ``why_not_counted`` for each criterion that has a reason.
    """

    context: Context
    dataset: DatasetInfo
    cells: list[CellInfo]
    records: Mapping[str, Record]
    results: list[SettingResult] = field(default_factory=list)
    methods_without_results: dict[str, None] = field(default_factory=dict)
    why_not_counted: dict[str, str] | None = None

    @cached_property
    def seeds(self) -> list[int]:
        return sorted({cell.seed for cell in self.cells})

    def method(self, result: SettingResult) -> MethodInfo:
        return self.context.methods[result.cell.method]

    def read(self, results: Sequence[SettingResult], split: str) -> list[Predictions]:
        """Return the predictions behind some results, from the store."""
        found = []
        for result in results:
            place = Place(self.method(result).real_setting, split)
            predictions = self.records[result.cell.key].predictions[place]
            found.append(self.with_neighbors(predictions, place, result.cell.seed))
        return found

    def with_neighbors(self, predictions: Predictions, place: Place, seed: int) -> Predictions:
        """Return predictions about real rows with their neighbors, if the study found those."""
        key = self._neighbor_keys.get(seed) if place.setting.endswith("-to-real") else None
        if key is None:
            return predictions
        return replace(predictions, neighbors=self.records[key].arrays.get(f"neighbors/{place.split}"))

    @cached_property
    def _neighbor_keys(self) -> dict[int, str]:
        return {cell.seed: cell.key for cell in self.cells if cell.contents == "neighbors"}
