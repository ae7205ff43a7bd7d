"""What a report knows about a run besides its figures. It is stored, so rendering needs no data and no plugin."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from pydantic import BaseModel

from evenhand.metrics import Counts
from evenhand.reports.formats.files import file_stem
from evenhand.reports.tables.spec import PlotSpec, TableSpec


def gap_rule(groups: Iterable[str], privileged: str | None) -> str:
    """Return the sentence that says which way differences run."""
    if privileged is None:
        return "Gaps are the highest rate of any group minus the lowest."
    (other,) = (group for group in groups if group != privileged)
    return f"Signed gaps are “{privileged}” minus “{other}”."


class DatasetInfo(BaseModel):
    """A dataset with one protected attribute. ``groups`` gives each group's unfavorable and favorable rows."""

    name: str
    protected: str
    title: str
    groups: dict[str, tuple[int, int]]
    privileged: str | None
    card: dict[str, str]
    notes: list[str]
    sha256: str

    @property
    def label(self) -> str:
        return f"{self.title} by {self.protected}"

    @property
    def counts(self) -> Counts:
        """The whole table by group and label. It has no decisions, so all count as unfavorable."""
        names, sizes = tuple(self.groups), np.array(list(self.groups.values()))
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
    """A run. ``test_share`` is None where seeds do not draw new splits."""

    title: str
    description: str = ""
    protocol: str
    in_sample: bool = False
    test_share: float | None = None
    validation_share: float = 0
    metrics: list[str] = []
    tables: list[TableSpec] = []
    plots: list[PlotSpec] = []
    criteria: list[str] = []
    budgets: list[float] = []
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
