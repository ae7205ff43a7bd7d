"""What tables and sentences call methods, parameters, metrics and values."""

import json
from collections.abc import Collection, Container, Iterable, Sequence
from math import inf, isnan
from typing import Any

from evenhand.metrics.declaration import Metric
from evenhand.metrics.intervals import Estimate
from evenhand.metrics.registry import METRICS
from evenhand.reports.context import Context
from evenhand.reports.findings import LeaderboardRow, RankingRow
from evenhand.reports.formats.files import file_stem
from evenhand.reports.formats.plain import plain
from evenhand.reports.run_info import DatasetInfo, MethodInfo, SettingId, parameters
from evenhand.reports.tables.table import ARROWS, TableCell, number

ACCESS = {False: "Group-blind", True: "Uses the group"}
"""The two kinds of method, by whether their decisions need each person's group."""
NAMED_AT_MOST = 4
_OR = " or "
_SYMBOLS = {"lambda1": "λ₁", "lambda2": "λ₂", "eta": "η", "bias_rate": "bias rate"}


def metric_label(metric: Metric | str) -> str:
    """Return a metric's title, with an arrow toward its best value. An id must not be a plugin file's."""
    metric = METRICS[metric] if isinstance(metric, str) else metric
    return metric.title + ARROWS.get(metric.better or "", "")


def metric_cell(metric: Metric) -> TableCell:
    """Return the cell that names a metric."""
    return TableCell(metric_label(metric), meaning=metric.meaning)


def score_scale(context: Context) -> str:
    """Return a sentence on what the ends of the trade-off score mean."""
    mix = f"mixing plain and constant {context.outcome.answer}s"
    return f"A trade-off score of 0 is no better than {mix}; 1 closes the gap at no cost."


def near_constant(context: Context) -> str:
    """Return what is wrong with a near-constant row, as a sentence without its full stop."""
    same = f"gives nearly everyone the same {context.outcome.answer}"
    return f"In at least one seed, it {same} or hardly does better than that"


def symbol(parameter: str) -> str:
    """Return the usual symbol for a parameter, or else its name."""
    return _SYMBOLS.get(parameter, parameter)


def parameter_value(value: Any) -> str:
    return f"{value:.10g}" if isinstance(value, float) else str(value)


def parameter_label(name: str, value: Any) -> str:
    """Return ``name=value``, with the usual symbols."""
    return f"{symbol(name)}={parameter_value(value)}"


def method_label(method: MethodInfo, params: str, *, without: Collection[str] = (), among: Iterable[str] = ()) -> str:
    """Return a method's title and the parameters that differ from their defaults, or ``among`` its other settings."""
    without = {*without, *method.fixed}
    others = [method.defaults, *map(parameters, among)]
    changed = [
        parameter_label(name, value)
        for name, value in parameters(params).items()
        if name not in without and any(value != other.get(name) for other in others)
    ]
    return f"{method.title} ({', '.join(changed)})" if changed else method.title


def merged_params(chosen: Sequence[SettingId]) -> str:
    """Return the parameters of some settings as JSON, with a range or a list where they differ.

    Examples
    --------
    >>> merged_params([SettingId("", "", "", f'{{"eta": {eta}, "l2": 1}}', "") for eta in (30, 5, 10)])
    '{"eta": "5–30", "l2": 1}'
    """
    settings = [parameters(setting.params) for setting in chosen]
    merged = {}
    for name, first in settings[0].items():
        tried = {parameter_value(setting[name]) for setting in settings}
        try:
            merged[name] = first if len(tried) == 1 else f"{min(tried, key=float)}–{max(tried, key=float)}"
        except ValueError:
            merged[name] = " or ".join(sorted(tried))
    return json.dumps(merged, ensure_ascii=False)


def merge_settings(chosen: Sequence[SettingId], context: Context) -> SettingId:
    """Return one name for what the seeds chose. If they all chose one setting, it is that one's."""
    if len(set(chosen)) == 1:
        return chosen[0]
    classifier = merge_classifiers([setting.classifier for setting in chosen], context)
    return chosen[0]._replace(params=merged_params(chosen), classifier=classifier)


def merge_classifiers(names: Iterable[str], context: Context) -> str:
    """Return one name for several classifiers. A list of their tuned values would fill the table, so it has none."""
    distinct = {part for name in names for part in classifiers_in(name, context)}
    if len(distinct) > 1:
        distinct = {context.classifiers[name].untuned if name in context.classifiers else name for name in distinct}
    return _OR.join(sorted(distinct))


def classifier_title(classifier: str, context: Context) -> str:
    """Return a classifier's title with its tuned settings, or its name if the study gives it no title."""
    titles = []
    for name in classifiers_in(classifier, context):
        if (known := context.classifiers.get(name)) and known.title:
            tuned = name[len(known.untuned) + 1 :]
            name = f"{known.title} ({tuned})" if tuned else known.title
        titles.append(name)
    return _OR.join(title or "own model" for title in titles) if classifier else ""


def row_label(row: LeaderboardRow, context: Context, *, without: Collection[str] = ()) -> str:
    """Return a method's label with the values that were chosen, or their range where seeds chose differently."""
    return method_label(context.method(row.method, row.title), merged_params(row.chosen), without=without)


def classifier_label(classifier: str, method: MethodInfo, context: Context) -> str:
    """Return the classifier's title, or say that the method has a model of its own and of what sort."""
    return classifier_title(classifier, context) or (f"own: {method.own_model}" if method.own_model else "own model")


def row_name(row: LeaderboardRow, context: Context) -> str:
    """Return a method's label together with its classifier, for a sentence."""
    method, label = context.method(row.method, row.title), row_label(row, context)
    if row.classifier:
        return f"{label} with {classifier_title(row.classifier, context)}"
    return f"{label} (own model: {method.own_model})" if method.own_model else label


def title_column(row: LeaderboardRow | RankingRow, context: Context) -> dict[str, str]:
    """Return the column that tells a method's entries apart in a CSV file. Only a study with titles has it."""
    return {"title": plain(context.method(row.method, row.title).title)} if context.entries else {}


def task_stem(dataset: DatasetInfo, context: Context, placed: Container[str] = ()) -> str:
    """Return the part of a file's name that says which task it is about. No two have the same."""
    tasks = list(dict.fromkeys((data.name_without(placed), data.protected) for data in context.datasets))
    names = [name for name, _ in tasks]
    stems = [file_stem(f"{name}-{protected}" if names.count(name) > 1 else name)[:40] for name, protected in tasks]
    position = tasks.index((dataset.name_without(placed), dataset.protected))
    return stems[position] if len(set(stems)) == len(stems) else f"{position + 1}-{stems[position]}"


def some_names(rows: Sequence[LeaderboardRow], conjunction: str, context: Context) -> str:
    """Return the names of the first few rows."""
    return first_few([row_name(row, context) for row in rows], conjunction)


def first_few(names: Sequence[str], conjunction: str = "and", most: int = NAMED_AT_MOST) -> str:
    """Return names as a list in a sentence. A long one ends with how many more there are."""
    rest = len(names) - most
    return joined([*names[:most], f"{rest:,} more"] if rest > 0 else names, conjunction)


def percent(share: float) -> str:
    """Return a share that is above 0, so that it never reads as 0."""
    return f"{share:.1%}" if share >= 0.001 else "under 0.1%"


def stated(estimate: Estimate, digits: int = 3, *, negated: bool = False) -> str:
    """Return a value with its interval, if it has one."""
    if not estimate.is_defined:
        return "undefined"
    value, low, high = estimate.value, estimate.low, estimate.high
    if negated:
        value, low, high = -value, -high, -low
    end = "any size" if high == inf else number(high, digits)
    interval = "" if isnan(low) else f" (95% interval {number(low, digits)} to {end})"
    return number(value, digits) + interval


def joined(words: Sequence[str], conjunction: str) -> str:
    """Return words as a list in a sentence."""
    return f" {conjunction} ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


def classifiers_in(name: str, context: Context) -> list[str]:
    """Return the classifiers that a name stands for. One from ``merge_classifiers`` may stand for several."""
    return [name] if name in context.classifiers else name.split(_OR)
