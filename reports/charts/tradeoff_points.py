"""What a trade-off figure shows. Matplotlib draws it for papers, and a web page draws it so that points have names."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from evenhand.metrics.criteria import Criterion
from evenhand.metrics.intervals import Estimate
from evenhand.reports.charts.marks import Mark, MethodMarks
from evenhand.reports.context import Context
from evenhand.reports.findings import Findings
from evenhand.reports.labels import classifier_title, method_label
from evenhand.reports.run_info import DatasetInfo, SettingId, parameters

FRONTIERS = {True: "Frontier, with the group", False: "Frontier, group-blind"}
Entry = tuple[str, str]
"""A method's id, and the title of its entry."""
_SETTING = ["method", "title", "params", "classifier"]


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
    points: list[Dot] = field(default_factory=list)
    is_featured: bool = True


class Limits(NamedTuple):
    """The ends of both axes."""

    x: tuple[float, float]
    y: tuple[float, float]


class Panel(NamedTuple):
    """``frontiers`` has the (gap, objective) of each rule, by whether it uses the group."""

    title: str
    series: list[Series]
    frontiers: dict[bool, np.ndarray]
    limits: Limits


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


def task_points(findings: Findings, dataset: DatasetInfo, criterion: Criterion, marks: MethodMarks) -> TaskPoints:
    """Return the settings that are not near-constant. Of a method that aims at this criterion, those that do."""
    context, own = findings.context, findings.of(dataset).values
    objectives, gaps = _estimates(own, context.objective.id), _estimates(own, criterion.metric.id)
    flat = set(map(tuple, own.loc[own["near_constant"], _SETTING].to_numpy()))
    settings = [setting for setting in objectives if setting in gaps]
    aiming = {setting[:2] for setting in settings if _aim(setting[2]) == criterion.constraint}
    of_contender = cache(marks.of_contender)
    series: dict[tuple[object, ...], Series] = {}
    frontiers: dict[bool, list[tuple[float, float]]] = {}
    for setting in settings:
        method, title, params, classifier = setting
        x, y = _fold(gaps[setting], criterion), objectives[setting]
        if context.methods[method].kind == "reference":
            if _aim(params) == criterion.id:
                frontiers.setdefault(parameters(params)["uses_group"], []).append((x.value, y.value))
            continue
        if setting in flat or ((method, title) in aiming and _aim(params) != criterion.constraint):
            continue
        shared, untuned = findings.contenders[SettingId(dataset.name, dataset.protected, method, *setting[2:]), title]
        label, mark = of_contender(method, title, shared, untuned)
        new = Series(label, (method, title), untuned, mark, context.uses_group(method, classifier, [dataset]))
        name = method_label(context.method(method, title), params, without=["constraint"] * (setting[:2] in aiming))
        name += "" if classifier == untuned else f" with {classifier_title(classifier, context)}"
        series.setdefault((method, title, shared, untuned), new).points.append(Dot(name, x, y))
    for one in series.values():
        one.points.sort(key=lambda point: point.x.value)
    return TaskPoints(criterion, list(series.values()), {key: np.array(rules) for key, rules in frontiers.items()})


def _estimates(values: pd.DataFrame, metric: str) -> dict[tuple[str, str, str, str], Estimate]:
    rows = values.loc[(values["metric"] == metric) & values["mean"].notna(), [*_SETTING, "mean", "low", "high"]]
    return {tuple(row[:4]): Estimate(*row[4:]) for row in rows.to_numpy().tolist()}


def _aim(params: str) -> object:
    return parameters(params).get("constraint")


def _fold(gap: Estimate, criterion: Criterion) -> Estimate:
    """Return a gap without its sign, or a ratio that is at most 1."""
    ends = gap.value, gap.low, gap.high
    folded = [max(min(end, 1 / max(end, 1e-9)), 0) if criterion.is_ratio else abs(end) for end in ends]
    if np.isnan(gap.low) or np.isnan(gap.high):
        return Estimate(folded[0], np.nan, np.nan)
    reached = [*folded, *[criterion.fair] * (gap.low <= criterion.fair <= gap.high)]
    return Estimate(folded[0], min(reached), max(reached))


def _padded(values: list[float], share: float) -> tuple[float, float]:
    low, high = min(values), max(values)
    margin = share * max(high - low, 0.02)
    return low - margin, high + margin
