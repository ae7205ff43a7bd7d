"""What a result folder stores about a run besides its values, so that rendering needs no data and no method.

Released folders hold these models. A new field needs a default, and any other change needs a migration.
"""

import json
from collections.abc import Collection, Container, Iterable, Mapping
from functools import lru_cache
from types import MappingProxyType
from typing import Any, NamedTuple, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from evenhand.metrics.counts import Counts
from evenhand.metrics.groups import FEWEST_PEOPLE
from evenhand.metrics.objective import Objective
from evenhand.metrics.outcome import YES_OR_NO, Outcome
from evenhand.reports.formats.markup import Wording
from evenhand.reports.tables.spec import PlotSpec, TableSpec


class SettingId(NamedTuple):
    """Whose value it is: a method with all of its parameters and one classifier, on one dataset.

    ``params`` is the JSON that names the parameters in every file. ``parameters`` gives their values.
    """

    dataset: str
    protected: str
    method: str
    params: str
    classifier: str


SETTING_ID = list(SettingId._fields)


@lru_cache(maxsize=4096)
def parameters(params: str) -> Mapping[str, Any]:
    """Return the values of a setting's parameters, by name."""
    return MappingProxyType(json.loads(params))


def describe_seeds(seeds: int) -> str:
    """Return the sentence that says what a table's values are."""
    return f"Mean ± standard deviation over {seeds} seeds." if seeds > 1 else "One seed."


def gap_rule(groups: Iterable[str], privileged: str | None, value: str = "rate") -> str:
    """Return the sentence that says which way differences run."""
    if privileged is None:
        return f"Gaps are the highest {value} of any group minus the lowest."
    (other,) = (group for group in groups if group != privileged)
    return f"Signed gaps are “{privileged}” minus “{other}”."


def without_naming(warnings: Iterable[str], groups: Collection[str | None]) -> list[str]:
    """Return a dataset's warnings for a page that must not name some groups. Only that on left-out rows names any."""
    unnamed = "Rows that are left out could change the findings. This page does not say whose they are."
    return [unnamed if any(repr(name) in warning for name in groups if name) else warning for warning in warnings]


class GroupInfo(BaseModel):
    """A group's size, and its share of favorable labels, or its mean label, unless it has under ``FEWEST_PEOPLE``."""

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
    gives_group_away : list of str
        The features that were kept, though each alone tells the group.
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
    gives_group_away: list[str] = []
    split: str = ""
    holds_out: bool = True
    in_sample: bool = False
    tested_on: str = ""
    bias: str = ""
    bias_rate: float | None = None
    outcome: Outcome = YES_OR_NO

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
        return gap_rule(self.groups, self.privileged, self.outcome.level)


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
    def real_scenario(self) -> str:
        """The scenario of its decisions about real rows."""
        return "syn-to-real" if self.kind == "generator" else "real-to-real"


class EntryInfo(BaseModel):
    """A method entry with a title, and the names of the parameters that it sets."""

    title: Wording
    fixed: list[str] = []


class ClassifierInfo(BaseModel):
    """A classifier's name without its tuned settings, its title, and whether it is a method that uses the group.

    ``printed`` is a hash of an object's whole ``repr``, which its name may cut short.
    """

    untuned: str
    is_frozen: bool = False
    title: Wording = ""
    needs_group: bool = False
    printed: str = ""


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


class RunInfo(BaseModel):
    """A run. ``protocol`` is the sentence on seeds that captions carry.

    ``added_metrics`` has the ids of the third-party metrics in its results, whose code is needed to render it again.
    ``incumbent`` is the classifier that is in use today, if there is one.
    ``own_title`` is the title of the first entry of ``own_method``.
    """

    model_config = ConfigDict(frozen=True)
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

    @property
    def outcome(self) -> Outcome:
        """The kind of label, which is the same in all datasets."""
        return Outcome(self.objective.outcome)

    def dataset(self, name: str, protected: str) -> DatasetInfo:
        return next(data for data in self.datasets if (data.name, data.protected) == (name, protected))

    def method(self, method_id: str, title: str = "") -> MethodInfo:
        """Return a method, as the entry with a title shows it."""
        method = self.methods[method_id]
        entry = next((entry for entry in self.entries if entry.title == title), None)
        return method if entry is None else method.model_copy(update={"title": title, "fixed": entry.fixed})
