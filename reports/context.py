"""What a report knows about a run besides its values. It is stored, so rendering needs no data and no method."""

from collections.abc import Container, Iterable
from typing import Any, Self

import numpy as np
from pydantic import BaseModel, Field, PrivateAttr

from evenhand.metrics.catalog import objective_metric
from evenhand.metrics.counts import Counts
from evenhand.metrics.criteria import WITH_FRONTIERS, Criterion
from evenhand.metrics.declaration import Metric
from evenhand.metrics.groups import FEWEST_PEOPLE
from evenhand.metrics.objective import Objective
from evenhand.metrics.registry import METRICS, Registry, noise_floor_id
from evenhand.reports.formats.files import file_stem
from evenhand.reports.formats.markup import Wording
from evenhand.reports.tables.spec import PlotSpec, TableSpec

USUAL_CEILING, USUAL_FLOOR = 0.05, 0.8
MANY_TASKS = 8


def describe_seeds(seeds: int) -> str:
    """Return the sentence that says what a table's values are."""
    return f"Mean ± standard deviation over {seeds} seeds." if seeds > 1 else "One seed."


def gap_rule(groups: Iterable[str], privileged: str | None) -> str:
    """Return the sentence that says which way differences run."""
    if privileged is None:
        return "Gaps are the highest rate of any group minus the lowest."
    (other,) = (group for group in groups if group != privileged)
    return f"Signed gaps are “{privileged}” minus “{other}”."


class GroupInfo(BaseModel):
    """A group's size, and its share of favorable labels unless it has under ``FEWEST_PEOPLE``."""

    rows: int
    people: int
    base_rate: float | None

    @classmethod
    def of(cls, *, rows: int, people: int, base_rate: float) -> Self:
        """Return what may be sent to others about a group."""
        is_shown = people >= FEWEST_PEOPLE and not np.isnan(base_rate)
        return cls(rows=rows, people=people, base_rate=base_rate if is_shown else None)


class DatasetInfo(BaseModel):
    """A dataset with one protected attribute, as results name it.

    Attributes
    ----------
    id : str
        The id in the study. Where a split has several test sets, or a bias several rates, each is a dataset with a
        ``name`` of its own, and ``tested_on`` and ``bias_rate`` say which.
    sha256, splits_hash : str
        Hashes of the data, and of which rows train, choose and test in every seed.
    split : str
        How its rows were divided and spoiled, in sentences.
    holds_out : bool
        Whether each seed has one set of training rows, and test rows apart from it.
    in_sample : bool
        Whether generators are scored on the rows that they trained on.
    warnings : list of str
        What may make every result wrong.
    """

    name: str
    id: str
    protected: str
    title: str
    groups: dict[str, GroupInfo]
    privileged: str | None
    card: dict[str, str]
    notes: list[str]
    sha256: str
    splits_hash: str = ""
    warnings: list[str] = []
    split: str = ""
    holds_out: bool = True
    in_sample: bool = False
    tested_on: str = ""
    bias: str = ""
    bias_rate: float | None = None

    @property
    def label(self) -> str:
        return self.label_without(())

    def label_without(self, placed: Container[str]) -> str:
        """Return the label without those of ``bias_rate`` and ``tested_on`` that a table or a plot shows by itself."""
        rate = "" if self.bias_rate is None or "bias_rate" in placed else f" {self.bias_rate:g}"
        bias = f", {self.bias} bias{rate}" if self.bias else ""
        tested_on = f", tested on {self.tested_on}" if self.tested_on and "tested_on" not in placed else ""
        return f"{self.title} by {self.protected}{bias}{tested_on}"

    def name_without(self, placed: Container[str]) -> str:
        """Return the name, likewise."""
        name = self.name.removesuffix(f"@{self.tested_on}")
        if self.bias and "bias_rate" in placed:
            name = name.rpartition("=")[0]
        return f"{name}@{self.tested_on}" if self.tested_on and "tested_on" not in placed else name

    def counts(self, table: np.ndarray) -> Counts:
        """Return a table of its groups as ``Counts``."""
        names = tuple(self.groups)
        return Counts(table, names, None if self.privileged is None else names.index(self.privileged))

    @property
    def gap_rule(self) -> str:
        return gap_rule(self.groups, self.privileged)


class MethodInfo(BaseModel):
    """A method's declarations, and the defaults of its parameters. Its title stands for those that are ``fixed``.

    ``summary`` is the first paragraph of its docstring.
    """

    title: str
    kind: str
    summary: str = ""
    citation: str = ""
    control: bool = False
    needs_group: bool = False
    follows_objective: bool = True
    strength: str | None = None
    own_model: str = ""
    defaults: dict[str, Any] = {}
    fixed: list[str] = Field(default=[], exclude=True)

    @property
    def is_plain(self) -> bool:
        """Whether this is the classifier with no fairness method, against which costs are counted."""
        return self.control and self.kind == "preprocessor" and not self.needs_group

    @property
    def real_setting(self) -> str:
        """The setting of its decisions about real rows."""
        return "syn-to-real" if self.kind == "generator" else "real-to-real"


class EntryInfo(BaseModel):
    """A method entry with a title, and the names of the parameters that it sets."""

    title: Wording
    fixed: list[str] = []


class ClassifierInfo(BaseModel):
    """A classifier's name without its tuned settings, its title, and whether it is a method that uses the group."""

    untuned: str
    is_frozen: bool = False
    title: Wording = ""
    needs_group: bool = False


class PublishedValue(BaseModel):
    """A value from a paper. It stands beside the result whose names are these and whose parameters include these."""

    dataset: str
    protected: str = ""
    method: str
    params: dict[str, Any] = {}
    classifier: str = ""
    setting: str
    metric: str
    feature: str = ""
    value: float


class Shipment(BaseModel):
    """What made the shipped results that stand beside a run's, and the ids of the methods that ``ran_here``."""

    commit: str
    environment: dict[str, str]
    ran_here: list[str]


class Context(BaseModel):
    """A run. ``protocol`` is the sentence on seeds that captions carry.

    ``added_metrics`` has the ids of the third-party metrics in its results, whose code is needed to render it again.
    ``incumbent`` is the classifier that is in use today, if there is one.
    ``own_title`` is the title of the first entry of ``own_method``.
    """

    title: Wording
    description: str = ""
    protocol: str
    metrics: list[str] = []
    tables: list[TableSpec] = []
    plots: list[PlotSpec] = []
    criteria: list[str] = []
    budgets: list[float] = []
    objective: Objective = Objective()
    incumbent: str = ""
    added_metrics: list[str] = []
    own_method: str | None = None
    own_title: Wording = ""
    published: list[PublishedValue] = []
    published_in: str = ""
    datasets: list[DatasetInfo]
    methods: dict[str, MethodInfo]
    entries: list[EntryInfo] = []
    classifiers: dict[str, ClassifierInfo] = {}
    command: str = ""
    environment: dict[str, str] = {}
    shipment: Shipment | None = Field(default=None, exclude=True)
    _registry: Registry = PrivateAttr(default_factory=lambda: METRICS)

    def dataset(self, name: str, protected: str) -> DatasetInfo:
        return next(data for data in self.datasets if (data.name, data.protected) == (name, protected))

    def method(self, method_id: str, title: str = "") -> MethodInfo:
        """Return a method, as the entry with a title shows it."""
        method = self.methods[method_id]
        entry = next((entry for entry in self.entries if entry.title == title), None)
        return method if entry is None else method.model_copy(update={"title": title, "fixed": entry.fixed})

    def ran_beside_shipped(self, method_id: str) -> bool:
        """Return whether a method was run, in a report whose other results are shipped."""
        return self.shipment is not None and method_id in self.shipment.ran_here

    def uses_group(self, method_id: str, classifier: str) -> bool:
        """Return whether a result's decisions use the group, through its method or through its classifier."""
        stacked = self.classifiers.get(classifier)
        return self.methods[method_id].needs_group or (stacked is not None and stacked.needs_group)

    def is_in_focus(self, method_id: str) -> bool:
        """Return whether a reader looks for this method, so that short tables and crowded figures must have it."""
        return method_id == self.own_method or self.ran_beside_shipped(method_id)

    @property
    def is_large(self) -> bool:
        """Whether there are so many tasks that the report leaves each one's finer tables and figures out."""
        return len(self.datasets) > MANY_TASKS

    def stem(self, dataset: DatasetInfo, placed: Container[str] = ()) -> str:
        """Return the part of a file's name that says which dataset it is about. No two have the same."""
        tasks = list(dict.fromkeys((data.name_without(placed), data.protected) for data in self.datasets))
        names = [name for name, _ in tasks]
        stems = [file_stem(f"{name}-{protected}" if names.count(name) > 1 else name)[:40] for name, protected in tasks]
        position = tasks.index((dataset.name_without(placed), dataset.protected))
        return stems[position] if len(set(stems)) == len(stems) else f"{position + 1}-{stems[position]}"

    def use_metrics(self, registry: Registry) -> None:
        """Measure and report with a registry from now on, and note its third-party metrics."""
        self.added_metrics = [metric.id for metric in registry.added]
        objective = objective_metric(self.objective)
        self._registry = registry if objective.id in registry else Registry(registry.added, objective)

    @property
    def registry(self) -> Registry:
        return self._registry

    @property
    def objective_metric(self) -> Metric:
        return self.registry[self.objective.id]

    @property
    def named_metrics(self) -> set[str]:
        """The metrics that the study asks for, as values or as criteria."""
        declared: list[TableSpec | PlotSpec] = [*self.tables, *self.plots]
        named = {*self.metrics, *(name for spec in declared for name in spec.metrics)}
        floors = {metric.id for metric in self.registry.declared if noise_floor_id(metric) in named}
        scored = {one.metric.id for one in self.registry.criteria.values() if one.tradeoff_score in named}
        return named | floors | scored | {criterion.metric.id for criterion in self.ranked_criteria}

    @property
    def ranked_criteria(self) -> list[Criterion]:
        """The criteria of the leaderboards and rankings."""
        return list(dict.fromkeys(map(self.registry.criterion, self.criteria)))

    @property
    def measured_criteria(self) -> list[Criterion]:
        """The criteria of the trade-off scores and charts: those with frontiers, and any that the study names."""
        named = self.named_metrics
        scored = [criterion for criterion in self.registry.criteria.values() if criterion.tradeoff_score in named]
        return list(dict.fromkeys([*WITH_FRONTIERS.values(), *self.ranked_criteria, *scored]))

    def budgets_for(self, criterion: Criterion) -> list[float]:
        """Return a criterion's budgets. In a study with a ratio, those above 0.5 are its floors and no ceilings."""
        if not self.budgets or not any(one.is_ratio for one in self.ranked_criteria):
            return self.budgets
        own = [budget for budget in self.budgets if (budget > 0.5) == criterion.is_ratio]
        return own or [USUAL_FLOOR if criterion.is_ratio else USUAL_CEILING]

    @property
    def main_budget(self) -> float | None:
        """The widest budget of the first criterion, at which the main table shows a sweep."""
        criterion = self.ranked_criteria[0]
        return max(self.budgets_for(criterion), key=lambda budget: float(criterion.unfairness(budget)), default=None)
