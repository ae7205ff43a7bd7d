"""What a user asks of an audit, checked before the table is read."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from evenhand.bench.auditing.sample import OF_SCORES
from evenhand.datasets.errors import InputError, listed
from evenhand.datasets.reading.options import Options, as_list, needs_favorable
from evenhand.datasets.reading.spelling import fold
from evenhand.metrics import METRICS, Metric
from evenhand.metrics.declaration import MetricError
from evenhand.metrics.outcome import LABELS, YES_OR_NO, Outcome
from evenhand.metrics.registry import Registry

MEDIAN = "median"
MOST_THRESHOLDS = 20


@dataclass(frozen=True)
class Request:
    """The keywords of ``audit``. ``column`` holds scores if there are ``thresholds``, and otherwise decisions.

    Only the table can say that the ``outcome`` is a number.
    """

    options: Options
    column: str
    selected: list[object]
    thresholds: list[float | str]
    references: list[str]
    by: str | None
    min_share: float | None
    show_small_groups: bool
    require: list[str]
    registry: Registry
    outcome: Outcome = YES_OR_NO

    @classmethod
    def of(cls, **keywords: Any) -> Self:
        """Return the request, where one value may stand for a list and None for the default."""
        prediction, score, min_share, by = (keywords.pop(name) for name in ("prediction", "score", "min_share", "by"))
        references, show_small_groups = _reference_texts(keywords.pop("reference")), keywords.pop("show_small_groups")
        selected, thresholds, require, plugins = (
            as_list(keywords.pop(name)) for name in ("selected", "threshold", "require", "plugin")
        )
        if (prediction is None) == (score is None):
            raise InputError("Name the decisions with --prediction COL, or else the scores with --score COL.")
        needed = ["favorable", "protected"] if needs_favorable(keywords.get("label")) else ["protected"]
        if lacking := [f"--{name}" for name in needed if not as_list(keywords.get(name))]:
            raise InputError(f"Say what the columns mean, with {' and '.join(lacking)}.")
        if score is None and thresholds:
            raise InputError("--threshold cuts scores. Name their column with --score in place of --prediction.")
        if score is not None and [fold(end) for end in selected] not in ([], ["high"], ["low"]):
            raise InputError(f"With --score, --selected takes high or low, not {listed(selected)}.")
        if score is not None and keywords.get("label") is None and as_list(keywords.get("favorable")):
            raise InputError("--favorable needs --label. Say which scores are good with --selected high or low.")
        if len(thresholds) > MOST_THRESHOLDS:
            raise InputError(f"Name at most {MOST_THRESHOLDS} thresholds. The gaps across all are given anyway.")
        if len(as_list(by)) > 1:
            raise InputError(f"--by takes one column, not {listed(by)}. Join them in a column of its own.")
        if min_share is not None and not 0 <= _number(min_share) < 0.5:
            raise InputError(f"--min-share takes a share under 0.5, such as 0.02 for 2%, not {min_share!r}.")
        return cls(
            options=Options.of(**keywords),
            column=str(prediction if score is None else score),
            selected=selected,
            thresholds=[] if score is None else list(dict.fromkeys(map(_threshold, thresholds or [MEDIAN]))),
            references=references,
            by=next(map(str, as_list(by)), None),
            min_share=None if min_share is None else _number(min_share),
            show_small_groups=bool(show_small_groups),
            require=list(map(str, require)),
            registry=_registry(plugins),
        )

    @property
    def outcome_columns(self) -> list[str]:
        """The column of labels, if there is one, and then that of decisions or scores."""
        return [*as_list(self.options.label), self.column]

    def unmet_need(self, metric: Metric) -> str:
        """Return what a metric needs and this audit has not, or nothing."""
        if not metric.follows_from_counts and (metric.reads not in OF_SCORES or metric.function is None):
            return "a study"
        if metric.reads in OF_SCORES and not self.thresholds:
            return "--score"
        if (metric.uses_labels or metric.reads == "numbers") and not metric.suits(self.outcome.kind):
            return LABELS["yes-or-no" if self.outcome.is_number else "number"]
        return "--label" if metric.uses_labels and self.options.label is None else ""


def _number(text: Any) -> float:
    try:
        return float(str(text))
    except ValueError:
        return math.nan


def _threshold(text: object) -> float | str:
    """Return a number, ``median``, or a text such as ``top=0.1``."""
    word, _, share = fold(text).partition("=")
    if fold(text) == MEDIAN:
        return MEDIAN
    if word.strip() == "top" and 0 < _number(share) < 1:
        return f"top={_number(share)}"
    if not math.isfinite(_number(text)):
        raise InputError(
            f"--threshold takes a number such as 0.5, {MEDIAN}, or a share under 1 such as top=0.1, not {text!r}."
        )
    return _number(text)


def _reference_texts(given: Any) -> list[str]:
    if isinstance(given, Mapping):
        return [f"{column}={value}" for column, value in given.items()]
    return list(map(str, as_list(given)))


def _registry(plugins: list[Any]) -> Registry:
    if plugins:
        from evenhand.methods.plugins import load_plugins  # A file may define methods too, so this loads scikit-learn.

        return load_plugins(plugins).metrics
    try:
        return METRICS.including([])
    except MetricError as error:
        raise InputError(f"In an installed package: {error}") from error
