"""A task is a dataset with one protected attribute. Each is analyzed by itself."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress
from typing import NamedTuple

import numpy as np
import pandas as pd

from evenhand.bench.analysis.values.tidy import TidyRows
from evenhand.bench.store.manifest import CellInfo
from evenhand.bench.store.record import Place, Record
from evenhand.metrics.groups import FEWEST_PEOPLE
from evenhand.metrics.predictions import Predictions
from evenhand.metrics.watching import Watched
from evenhand.reports.context import Context
from evenhand.reports.run_info import DatasetInfo, MethodInfo, SettingId, parameters


class Point(NamedTuple):
    """Where some predictions lie in the trade-off: their objective, and their gap for each criterion by its id.

    ``levels`` has, for each criterion, each group's value of what people want to be high, such as a selection rate.
    """

    objective: float
    gaps: dict[str, float]
    near_constant: bool
    levels: Mapping[str, np.ndarray] = {}


@dataclass(frozen=True, eq=False)
class SettingResult:
    """One setting's decisions about one seed's real rows. ``is_useless`` is the method's own verdict on its rule."""

    cell: CellInfo
    validation: Point
    test: Point
    regrets: dict[str, float]
    is_useless: bool
    fit_seconds: float = np.nan

    @property
    def collapsed(self) -> bool:
        """Whether it is known to be near-constant before any test row is seen."""
        return self.is_useless or self.validation.near_constant


@dataclass(frozen=True, eq=False)
class Task:
    """A task's records, and what ``measure_task`` found in them.

    Attributes
    ----------
    results : list of SettingResult
        The settings that can be chosen among.
    constants : dict
        For each seed, the objective of the best constant rule on validation rows, and that rule's on test rows.
    methods_without_results : list of str
        The titles of those that failed or were skipped.
    why_not_counted : dict or None
        Shipped results come with this, for each criterion that has a reason.
    withheld : dict
        For each split, the groups that are in none of its values, with the most people that they have in a seed.
    with_paths : set of str
        The keys of the records that have the path of a search among features.
    rows : TidyRows
        Every value.
    """

    context: Context
    dataset: DatasetInfo
    cells: list[CellInfo]
    records: Mapping[str, Record]
    results: list[SettingResult] = field(default_factory=list)
    constants: dict[int, tuple[float, float]] = field(default_factory=dict)
    methods_without_results: list[str] = field(default_factory=list)
    why_not_counted: dict[str, str] | None = None
    withheld: dict[str, dict[str, int]] = field(default_factory=dict)
    with_paths: set[str] = field(default_factory=set)
    rows: TidyRows = field(default_factory=TidyRows)

    @cached_property
    def seeds(self) -> list[int]:
        return sorted({cell.seed for cell in self.cells})

    @cached_property
    def small_groups(self) -> list[str]:
        """The groups that have too few people to show in the whole dataset."""
        return [name for name, group in self.dataset.groups.items() if group.people < FEWEST_PEOPLE]

    @cached_property
    def watched(self) -> list[Watched]:
        """The attributes that the study watches. Folders that were merged may each know some of the rows."""
        found: dict[str, Watched] = {}
        for cell in (cell for cell in self.cells if cell.contents == "watched"):
            attribute, record = parameters(cell.params)["attribute"], self.records[cell.key]
            if record.skipped:
                found.setdefault(attribute, Watched(attribute, why_not=record.skipped))
                continue
            names = record.arrays["names"].tolist()
            groups = pd.Series(pd.Categorical.from_codes(record.arrays["groups"], names), record.arrays["positions"])
            if attribute in found and not found[attribute].why_not:
                groups = groups.astype("str").combine_first(found[attribute].groups.astype("str"))
            privileged = next(compress(names, record.arrays["privileged"]), None)
            found[attribute] = Watched(attribute, groups, privileged, bool(record.arrays["is_feature"]))
        return list(found.values())

    def chosen(self, settings: Sequence[SettingId]) -> tuple[SettingResult, ...]:
        """Return the results of a setting for each seed."""
        return tuple(self._by_setting[key] for key in zip(settings, self.seeds, strict=True))

    @cached_property
    def _by_setting(self) -> dict[tuple[SettingId, int], SettingResult]:
        return {(result.cell.setting_id, result.cell.seed): result for result in self.results}

    def method(self, result: SettingResult) -> MethodInfo:
        return self.context.methods[result.cell.method]

    def read(self, results: Sequence[SettingResult], split: str) -> list[Predictions]:
        """Return the predictions behind one method's results, one for each seed."""
        place = Place(self.method(results[0]).real_scenario, split)
        return self.predictions({one.cell.seed: self.records[one.cell.key] for one in results}, place)

    def predictions(self, by_seed: Mapping[int, Record], place: Place) -> list[Predictions]:
        """Return each seed's predictions as they may be measured. No value of a study comes by another way.

        A group that is too small in one seed is taken out of all, so that their mean is about the same groups.
        """
        stored = [self._with_neighbors(record.predictions[place], place, seed) for seed, record in by_seed.items()]
        small = {name for one in stored for name in one.small_groups}.union(self.small_groups)
        return [one.without_small_groups(also=small) for one in stored]

    def _with_neighbors(self, predictions: Predictions, place: Place, seed: int) -> Predictions:
        key = self._neighbor_keys.get(seed) if place.scenario.endswith("-to-real") else None
        if key is None:
            return predictions
        return replace(predictions, neighbors=self.records[key].arrays.get(f"neighbors/{place.split}"))

    @cached_property
    def _neighbor_keys(self) -> dict[int, str]:
        return {cell.seed: cell.key for cell in self.cells if cell.contents == "neighbors"}
