"""What tables call methods, parameters and metrics."""

import json
import re
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from evenhand.metrics.declaration import Metric
from evenhand.metrics.registry import METRICS
from evenhand.reports.context import Context, MethodInfo
from evenhand.reports.leaderboard import LeaderboardRow
from evenhand.reports.ranking import RankingRow
from evenhand.reports.summary import SettingId

_SYMBOLS = {"lambda1": "λ₁", "lambda2": "λ₂", "eta": "η", "bias_rate": "bias rate"}
_ARROWS = {"higher": " ↑", "lower": " ↓", "zero": " →0", "one": " →1", None: ""}


def metric_label(metric: Metric | str) -> str:
    """Return a metric's title, with an arrow toward its best value. An id must not be a plugin file's."""
    metric = METRICS[metric] if isinstance(metric, str) else metric
    return metric.title + _ARROWS[metric.better]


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
    others = [method.defaults, *map(json.loads, among)]
    changed = [
        parameter_label(name, value)
        for name, value in json.loads(params).items()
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
    settings = [json.loads(setting.params) for setting in chosen]
    merged = {}
    for name, first in settings[0].items():
        tried = {parameter_value(setting[name]) for setting in settings}
        try:
            merged[name] = first if len(tried) == 1 else f"{min(tried, key=float)}–{max(tried, key=float)}"
        except ValueError:
            merged[name] = " or ".join(sorted(tried))
    return json.dumps(merged, ensure_ascii=False)


def merge_settings(chosen: Sequence[SettingId]) -> SettingId:
    """Return one name for what the seeds chose. If they all chose one setting, it is that one's."""
    if len(set(chosen)) == 1:
        return chosen[0]
    classifiers = sorted({setting.classifier for setting in chosen})
    if len(classifiers) > 1:  # A list of each seed's tuned values would fill the table.
        classifiers = sorted({re.sub(":.*", ":…", name) for name in classifiers})
    return chosen[0]._replace(params=merged_params(chosen), classifier=" or ".join(classifiers))


def row_label(row: LeaderboardRow, context: Context) -> str:
    """Return a method's label with the values that were chosen, or their range where seeds chose differently."""
    return method_label(context.methods[row.method], merged_params(row.chosen))


def classifier_label(classifier: str, method: MethodInfo) -> str:
    """Return the classifier's name, or say that the method has a model of its own and of what sort."""
    return classifier or (f"own: {method.own_model}" if method.own_model else "own model")


def row_name(row: LeaderboardRow | RankingRow, context: Context) -> str:
    """Return a method's label together with its classifier, for a sentence."""
    method = context.methods[row.method]
    label = row_label(row, context) if isinstance(row, LeaderboardRow) else method.title
    if row.classifier:
        return f"{label} with {row.classifier}"
    return f"{label} (own model: {method.own_model})" if method.own_model else label
