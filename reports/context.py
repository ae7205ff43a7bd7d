"""What a report knows about a run besides its figures. It is stored, so rendering needs no data and no plugin."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from pydantic import BaseModel

from evenhand.metrics import Counts
from evenhand.metrics.groups import FEWEST_PEOPLE
from evenhand.reports.formats.files import file_stem
from evenhand.reports.tables.spec import PlotSpec, TableSpec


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
    warnings: list[str] = []
    split: str = ""
    holds_out: bool = True
    in_sample: bool = False
    tested_on: str = ""
    bias: str = ""
    bias_rate: float | None = None

    @property
    def label(self) -> str:
        bias = f", {self.bias} bias {self.bias_rate:g}" if self.bias else ""
        tested_on = f", tested on {self.tested_on}" if self.tested_on else ""
        return f"{self.title} by {self.protected}{bias}{tested_on}"

    @property
    def counts(self) -> Counts:
        """The whole table by group and label. It has no decisions, so all count as unfavorable."""
        names = tuple(self.groups)
        rates = np.array([0.5 if group.base_rate is None else group.base_rate for group in self.groups.values()])
        sizes = np.column_stack([1 - rates, rates]) * [[group.rows] for group in self.groups.values()]
        privileged = None if self.privileged is None else names.index(self.privileged)
        return Counts(np.stack([sizes, np.zeros_like(sizes)], axis=-1), names, privileged)

    @property
    def gap_rule(self) -> str:
        return gap_rule(self.groups, self.privileged)


class MethodInfo(BaseModel):
    """A method's declarations, and the defaults of its parameters."""

    title: str
    kind: str
    citation: str = ""
    control: bool = False
    needs_group: bool = False
    strength: str | None = None
    own_model: str = ""
    defaults: dict[str, Any] = {}

    @property
    def is_plain(self) -> bool:
        """Whether this is the classifier with no fairness method, against which costs are counted."""
        return self.control and self.kind == "preprocessor" and not self.needs_group


class PublishedValue(BaseModel):
    """A figure from a paper. It stands beside the result whose names are these and whose parameters include these."""

    dataset: str
    protected: str = ""
    method: str
    params: dict[str, Any] = {}
    classifier: str = ""
    setting: str
    metric: str
    feature: str = ""
    value: float


class Context(BaseModel):
    """A run. ``protocol`` is the sentence on seeds that captions carry."""

    title: str
    description: str = ""
    protocol: str
    test_share: float | None = None
    validation_share: float = 0
    metrics: list[str] = []
    tables: list[TableSpec] = []
    plots: list[PlotSpec] = []
    criteria: list[str] = []
    budgets: list[float] = []
    own_method: str | None = None
    published: list[PublishedValue] = []
    published_in: str = ""
    datasets: list[DatasetInfo]
    methods: dict[str, MethodInfo]
    command: str = ""
    environment: dict[str, str] = {}

    def dataset(self, name: str, protected: str) -> DatasetInfo:
        return next(data for data in self.datasets if (data.name, data.protected) == (name, protected))

    def stem(self, dataset: DatasetInfo) -> str:
        """Return the part of a file's name that says which dataset it is about. No two have the same."""
        names = [data.name for data in self.datasets]
        stems = [
            file_stem(f"{data.name}-{data.protected}" if names.count(data.name) > 1 else data.name)[:40]
            for data in self.datasets
        ]
        position = self.datasets.index(dataset)
        return stems[position] if len(set(stems)) == len(stems) else f"{position + 1}-{stems[position]}"

    @property
    def test_to_train(self) -> float:
        """Test rows per training row, which says how much the seeds' splits overlap. It is 0 for a fixed split."""
        if self.test_share is None:
            return 0.0
        return self.test_share / ((1 - self.test_share) * (1 - self.validation_share))
