"""What a trade-off figure shows. Matplotlib draws it for papers, and a web page draws it so that points have names."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from evenhand.metrics.criteria import Criterion
from evenhand.metrics.intervals import Estimate
from evenhand.reports.charts.marks import Mark, MethodMarks
from evenhand.reports.context import Context
from evenhand.reports.findings import TaskFindings
from evenhand.reports.labels import classifier_title, method_label
from evenhand.reports.run_info import parameters

FRONTIERS = {True: "Frontier, with the group", False: "Frontier, group-blind"}
Entry = tuple[str, str]
"""A method's id, and the title of its entry."""


class Dot(NamedTuple):
    """One setting, with its gap across and its objective up."""

    name: str
    x: Estimate
    y: Estimate


@dataclass(frozen=True)
class Series:
    """A contender's settings, by rising gap. In a crowded figure, those that are not featured are pale."""

    label: str
    entry: Entry
    classifier: str
    mark: Mark
    uses_group: bool
    points: list[Dot]
    is_featured: bool = True


class Limits(NamedTuple):
    """The ends of both axes."""

    x: tuple[float, float]
    y: tuple[float, float]


class Panel(NamedTuple):
    """``frontiers`` has the (gap, objective) of each rule, by whether it uses the group.

    A page's filter hides a panel that names the id of a ``dataset`` which is not picked.
    """

    title: str
    series: list[Series]
    frontiers: dict[bool, np.ndarray]
    limits: Limits
    dataset: str = ""


class Tradeoff(NamedTuple):
    """The panels of one figure."""

    panels: list[Panel]
    x_label: str
    y_label: str
    budgets: list[float]

    @property
    def legend(self) -> list[Series]:
        """One series for each label, the featured ones first."""
        by_label = {one.label: one for panel in self.panels for one in panel.series}
        return sorted(by_label.values(), key=lambda one: not one.is_featured)

    @property
    def frontiers(self) -> dict[bool, str]:
        """The names of the frontiers that any panel has."""
        return {key: name for key, name in FRONTIERS.items() if any(key in panel.frontiers for panel in self.panels)}


@dataclass(frozen=True)
class TaskPoints:
    """A task's series and frontiers for one criterion."""

    criterion: Criterion
    series: list[Series]
    frontiers: dict[bool, np.ndarray]

    @property
    def classifiers(self) -> list[str]:
        return list(dict.fromkeys(one.classifier for one in self.series if one.classifier)) or [""]

    def featuring(self, entries: Collection[Entry]) -> "TaskPoints":
        return replace(self, series=[replace(one, is_featured=one.entry in entries) for one in self.series])

    def with_classifier(self, classifier: str, context: Context) -> list[Series]:
        """Return a panel's series. A method with its own model goes with the classifier of that sort, or with each."""
        classifiers = self.classifiers
        models = [one.classifier or context.methods[one.entry[0]].own_model for one in self.series]
        pairs = zip(self.series, models, strict=True)
        return [one for one, model in pairs if model == classifier or model not in classifiers]

    def limits(self, series: Sequence[Series], budgets: Iterable[float]) -> Limits:
        """Return axes that hold every mean. Wide intervals run off them, or they would squeeze the marks together.

        So would the worst settings of a crowd: where some series are not featured, the lowest quarter may be cut off.
        """
        points = [point for one in series for point in one.points]
        across = [self.criterion.fair, *budgets, *(point.x.value for point in points)]
        up = [point.y.value for point in points]
        if not all(one.is_featured for one in series):
            peaks = [max(point.y.value for point in one.points) for one in series if one.is_featured]
            up = [min([float(np.quantile(up, 0.25)), *peaks]), max(up)]
        up += [rules[:, 1].max() for rules in self.frontiers.values()]
        return Limits(_padded(across, 0.03), _padded(up, 0.07))


def task_points(task: TaskFindings, criterion: Criterion, marks: MethodMarks, context: Context) -> TaskPoints:
    """Return a task's curves with their marks, and a name for each point."""
    curves, series = task.curves[criterion], []
    for curve in curves.contenders:
        method, dots = context.method(curve.method, curve.title), []
        for point in curve.points:
            aims_at_it = parameters(point.params).get("constraint") == criterion.constraint
            name = method_label(method, point.params, without=["constraint"] if aims_at_it else [])
            if point.classifier != curve.classifier:
                name += f" with {classifier_title(point.classifier, context)}"
            dots.append(Dot(name, point.gap, point.objective))
        label, mark = marks.of_contender(curve.method, curve.title, curve.params, curve.classifier)
        series.append(Series(label, (curve.method, curve.title), curve.classifier, mark, curve.uses_group, dots))
    return TaskPoints(criterion, series, curves.frontiers)


def _padded(values: list[float], share: float) -> tuple[float, float]:
    low, high = min(values), max(values)
    margin = share * max(high - low, 0.02)
    return low - margin, high + margin
