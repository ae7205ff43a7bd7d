"""Which charts a report gets."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from evenhand.metrics.criteria import Criterion
from evenhand.reports.charts.chart import Chart, apology
from evenhand.reports.charts.distributions import distributions_chart
from evenhand.reports.charts.generators import Generated, carryover_chart, curves_chart, marginals_chart
from evenhand.reports.charts.marks import MethodMarks
from evenhand.reports.charts.path import path_chart
from evenhand.reports.charts.ranking import ranking_chart, time_chart
from evenhand.reports.charts.rates import rates_chart
from evenhand.reports.charts.scores import score_charts
from evenhand.reports.charts.sweep import bias_charts, sweep_chart
from evenhand.reports.charts.tradeoff import shared_tradeoff_charts, tradeoff_chart
from evenhand.reports.charts.tradeoff_points import TaskPoints, task_points
from evenhand.reports.findings import Findings, Ranking
from evenhand.reports.labels import method_label, task_stem
from evenhand.reports.run_info import DatasetInfo, SettingId

Maker = Callable[[], Chart | list[Chart] | None]
Arrays = Mapping[SettingId, Mapping[str, np.ndarray]]


class Gallery:
    """A run's charts. ``arrays`` are those stored with the first seed's tables.

    A report shows the ones that a reader is likely to look at. A program can draw the further ones too.
    """

    def __init__(self, findings: Findings, arrays: Arrays) -> None:
        self._findings, self._context, self._arrays = findings, findings.context, arrays
        self.marks = MethodMarks(findings.contenders, findings.context)

    def across_tasks(self) -> list[Chart]:
        """Return the overall ranking, the plots against a bias's rate, and each ranking's own diagrams."""
        findings, context = self._findings, self._context
        makers: list[Maker] = [partial(ranking_chart, findings.rankings, context)]
        plots = [spec for spec in context.plots if spec.parameter == "bias_rate"]
        makers += [partial(bias_charts, spec, findings, self.marks) for spec in plots]
        for ranking in findings.rankings:
            makers += [partial(self._side_by_side, ranking), partial(time_chart, ranking, self.marks, context)]
        return _make("all-datasets", makers)

    def of_task(self, dataset: DatasetInfo) -> list[Chart]:
        """Return the declared plots, or else the usual ones. A large study has no files of its tasks' trade-offs."""
        context, stem = self._context, task_stem(dataset, self._context)
        for stored in self._stored(dataset).values():
            if "scores/levels" in stored:
                return _make(stem, [partial(score_charts, stored, self._findings.of(dataset).tidy, dataset, context)])
        if self._has_declared_plots(dataset):
            plots = [spec for spec in context.plots if spec.parameter != "bias_rate"]
            return _make(stem, [partial(sweep_chart, spec, dataset, self._findings, self.marks) for spec in plots])
        tradeoffs = self._tradeoffs(dataset, context.ranked_criteria)
        if context.is_large:
            return [replace(chart, formats=()) if chart.tradeoff else chart for chart in _make(stem, tradeoffs)]
        is_alone = len(context.datasets) == 1
        return _make(stem, [*tradeoffs, *self._of_decisions(dataset), *self._of_generators(dataset) * is_alone])

    def further(self) -> list[Chart]:
        """Return the usual charts that a report may leave out."""
        context = self._context
        charts = []
        for dataset in context.datasets:
            if not self._has_declared_plots(dataset):
                tradeoffs = self._tradeoffs(dataset, context.measured_criteria)
                makers = [*tradeoffs, *self._of_decisions(dataset), *self._of_generators(dataset)]
                charts += _make(task_stem(dataset, context), makers)
        return charts

    def _has_declared_plots(self, dataset: DatasetInfo) -> bool:
        return bool(self._context.plots or (self._context.tables and not dataset.holds_out))

    def _stored(self, dataset: DatasetInfo) -> Arrays:
        task = dataset.name, dataset.protected
        return {setting: stored for setting, stored in self._arrays.items() if setting[:2] == task}

    def _points(self, dataset: DatasetInfo, criterion: Criterion) -> TaskPoints:
        return task_points(self._findings.of(dataset), criterion, self.marks, self._context)

    def _tradeoffs(self, dataset: DatasetInfo, criteria: Iterable[Criterion]) -> list[Maker]:
        points = [self._points(dataset, criterion) for criterion in criteria if dataset.holds_out]
        return [partial(tradeoff_chart, one, dataset, self._findings) for one in points]

    def _side_by_side(self, ranking: Ranking) -> list[Chart]:
        tasks = [(data, self._points(data, ranking.criterion)) for data in self._context.datasets if data.holds_out]
        return shared_tradeoff_charts(tasks, ranking, self._findings)

    def _of_decisions(self, dataset: DatasetInfo) -> list[Maker]:
        return [
            partial(distributions_chart, self._findings.of(dataset), self._context),
            partial(rates_chart, dataset, self._findings),
            *(partial(path_chart, path, dataset, self._context) for path in self._findings.of(dataset).paths),
            partial(carryover_chart, dataset, self._findings, self.marks),
        ]

    def _of_generators(self, dataset: DatasetInfo) -> list[Maker]:
        contenders = list(self._findings.contenders)
        titles = {setting._replace(classifier=""): title for setting, title in reversed(contenders)}
        generators = []
        for setting, stored in self._stored(dataset).items():
            entry = setting.method, titles.get(setting, "")
            method = self._context.method(*entry)
            if method.kind == "generator" and not method.control:
                generators.append(Generated(method_label(method, setting.params), self.marks.of(*entry), stored))
        generators.sort(key=lambda one: "(" in one.label)  # Default settings first.
        return [partial(make, generators, dataset, self._context) for make in (marginals_chart, curves_chart)]


def _make(stem: str, makers: Iterable[Maker]) -> list[Chart]:
    charts: list[Chart] = []
    for position, maker in enumerate(makers, start=1):
        try:
            made = maker()
        except Exception as error:  # noqa: BLE001  A chart must never cost the results.
            made = apology(f"not-drawn-{stem}-{position}", error)
        charts += [made] if isinstance(made, Chart) else made or []
    return charts
