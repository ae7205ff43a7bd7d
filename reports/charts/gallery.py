"""Which charts a report gets."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial

import numpy as np

from evenhand.reports.charts.chart import Chart, apology
from evenhand.reports.charts.generators import carryover_chart, curves_chart, marginals_chart
from evenhand.reports.charts.ranks import rank_chart
from evenhand.reports.charts.rates import rates_chart
from evenhand.reports.charts.scores import score_charts
from evenhand.reports.charts.sweep import bias_charts, sweep_chart
from evenhand.reports.charts.tradeoff import shared_tradeoff_charts, tradeoff_chart
from evenhand.reports.context import Context, DatasetInfo
from evenhand.reports.findings import Findings
from evenhand.reports.labels import method_label
from evenhand.reports.summary import SettingId

Maker = Callable[[], Chart | list[Chart] | None]


def dataset_charts(
    dataset: DatasetInfo, findings: Findings, arrays: Mapping[SettingId, Mapping[str, np.ndarray]], context: Context
) -> list[Chart]:
    """Return the declared plots, or else the usual ones. ``arrays`` are those stored with the first seed's tables."""
    tidy, summary = (
        rows[(rows["dataset"] == dataset.name) & (rows["protected"] == dataset.protected)]
        for rows in (findings.tidy, findings.titled_summary)
    )
    own = {setting: stored for setting, stored in arrays.items() if setting[:2] == (dataset.name, dataset.protected)}
    stem = context.stem(dataset)
    for stored in own.values():
        if "scores/levels" in stored:
            return _make(stem, [partial(score_charts, stored, tidy, dataset, context)])
    if context.plots or (context.tables and not dataset.holds_out):
        plots = [spec for spec in context.plots if spec.parameter != "bias_rate"]
        return _make(stem, [partial(sweep_chart, spec, summary, dataset, context) for spec in plots])

    on_test = summary[(summary["split"] == "test") & (summary["setting"] != "syn-to-syn")]
    titles = {setting._replace(classifier=""): title for setting, title in reversed(findings.contenders)}
    generators = {
        method_label(method, setting.params): stored
        for setting, stored in own.items()
        if (method := context.method(setting.method, titles.get(setting, ""))).kind == "generator"
        and not method.control
    }
    generators = dict(sorted(generators.items(), key=lambda item: "(" in item[0]))  # Default settings first.
    criteria = context.measured_criteria if dataset.holds_out else []
    makers: list[Maker] = [
        *(partial(tradeoff_chart, findings, dataset, criterion, context) for criterion in criteria),
        partial(rates_chart, on_test, dataset, context),
        partial(carryover_chart, tidy, summary, dataset, context),
        partial(marginals_chart, generators, dataset, context),
        partial(curves_chart, generators, dataset, context),
    ]
    return _make(stem, makers)


def charts_across_datasets(findings: Findings, context: Context) -> list[Chart]:
    """Return the plots against a bias's rate, each ranking's diagrams, and all datasets' trade-offs side by side."""
    makers: list[Maker] = [
        partial(bias_charts, spec, findings, context) for spec in context.plots if spec.parameter == "bias_rate"
    ]
    for ranking in findings.rankings:
        makers += [partial(rank_chart, ranking, subset, context) for subset in ranking.subsets]
        makers.append(partial(shared_tradeoff_charts, findings, ranking.criterion, context))
    return _make("all-datasets", makers)


def _make(stem: str, makers: Iterable[Maker]) -> list[Chart]:
    charts: list[Chart] = []
    for position, maker in enumerate(makers, start=1):
        try:
            made = maker()
        except Exception as error:  # noqa: BLE001  A chart must never cost the results.
            made = apology(f"not-drawn-{stem}-{position}", error)
        charts += [made] if isinstance(made, Chart) else made or []
    return charts
