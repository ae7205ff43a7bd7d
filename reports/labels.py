"""What tables call methods, parameters and metrics."""

import json
from collections.abc import Collection, Iterable
from typing import Any

from evenhand.metrics import METRICS
from evenhand.reports.board import Standing
from evenhand.reports.context import Context, MethodInfo

_SYMBOLS = {"lambda1": "λ₁", "lambda2": "λ₂", "eta": "η"}
_ARROWS = {"higher": " ↑", "lower": " ↓", "zero": " →0", "one": " →1", None: ""}


def metric_label(metric: str) -> str:
    """Return a metric's title, with an arrow toward its best value."""
    return METRICS[metric].title + _ARROWS[METRICS[metric].better]


def symbol(parameter: str) -> str:
    """Return the papers' symbol for a parameter, or else its name."""
    return _SYMBOLS.get(parameter, parameter)


def parameter_value(value: Any) -> str:
    return f"{value:.10g}" if isinstance(value, float) else str(value)


def parameter_label(name: str, value: Any) -> str:
    """Return ``name=value``, with the papers' symbols."""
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


def standing_label(standing: Standing, context: Context) -> str:
    """Return a method's label with the strength that was chosen, or its range where seeds chose differently."""
    first = standing.chosen[0]
    method = context.methods[first.method]
    if method.strength is None or len(set(standing.chosen)) == 1:
        return method_label(method, first.params)
    tried = {parameter_value(json.loads(entrant.params)[method.strength]) for entrant in standing.chosen}
    try:
        chosen = f"{min(tried, key=float)}–{max(tried, key=float)}"
    except ValueError:
        chosen = " or ".join(sorted(tried))
    return method_label(method, json.dumps(json.loads(first.params) | {method.strength: chosen}))


def classifier_label(classifier: str, method: MethodInfo) -> str:
    """Return the classifier's name, or say that the method has a model of its own and of what sort."""
    return classifier or (f"own: {method.own_model}" if method.own_model else "own model")


def standing_name(standing: Standing, context: Context) -> str:
    """Return a method's label together with its classifier, for a sentence."""
    entrant = standing.chosen[0]
    own_model = context.methods[entrant.method].own_model
    model = f" with {entrant.classifier}" if entrant.classifier else f" (own model: {own_model})" * bool(own_model)
    return standing_label(standing, context) + model
