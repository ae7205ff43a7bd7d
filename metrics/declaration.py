"""What a metric declares, and how it is measured."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal, get_args

import numpy as np

from evenhand.metrics.counts import Counts
from evenhand.metrics.predictions import Predictions
from evenhand.metrics.rows import Rows

Direction = Literal["higher", "lower", "zero", "one"]
FromPredictions = Literal["counts", "rows", "scores", "neighbors"]
FromStudies = Literal["training table", "synthetic table", "correlations", "frontier", "sweep", "rules", "clock"]
Reads = FromPredictions | FromStudies
Interval = Literal["resampled", "pooled", "share", "rates", "lowest rate", "information", "distance"]

_EVIDENCE = {
    "tpr": "rows with the favorable label",
    "fpr": "rows with the unfavorable label",
    "precision": "rows with the favorable decision",
}


class MetricError(ValueError):
    """A metric that cannot be used, or a name that none has. The message says what to change."""


@dataclass(frozen=True, eq=False)
class Metric:
    """A value that results can hold. ``metric`` makes one of a function.

    Attributes
    ----------
    better : {"higher", "lower", "zero", "one"} or None
        Where the best value lies. None is for values that only describe.
    meaning : str
        One sentence for a reader.
    reads : str
        ``counts`` gives ``function`` a ``Counts``. ``rows``, ``scores`` and ``neighbors`` give it ``Rows``, and
        ``synthetic table`` the real and the synthetic ``Dataset``. The others say which part of a study measures it.
    gap : bool
        Whether it measures how differently groups are treated. It can then be a criterion, and has a noise floor.
    by_group : bool
        Whether it has a value for each group.
    interval : str
        How its interval is made. ``docs/metrics.md`` explains each way.
    rates : tuple of str
        The rates of ``Counts`` that it is made of.
    shuffle_within : {"rows", "labels", "decisions"}
        Among which rows groups are shuffled, to see what a fair rule scores.
    digits : int
        The decimals that tables show.
    of_table : bool
        Whether it describes a training table instead of decisions.
    uses_labels : bool
        False if decisions, scores and groups are enough.
    on_request : bool
        Whether a study measures it only when it names it.
    vectorized : bool
        Whether ``function`` takes many tables of counts at once, along leading axes.
    why_undefined : function of Counts, or None
        Gives the reason for a NaN.
    influence : function of Rows, or None
        Gives each row's part in the error, which is quicker than resampling.
    """

    id: str
    title: str
    better: Direction | None
    meaning: str = ""
    reads: Reads = "counts"
    function: Callable[..., Any] | None = None
    gap: bool = False
    by_group: bool = False
    interval: Interval = "resampled"
    rates: tuple[str, ...] = ()
    shuffle_within: Literal["rows", "labels", "decisions"] = "rows"
    digits: int = 3
    of_table: bool = False
    uses_labels: bool = True
    on_request: bool = False
    vectorized: bool = False
    why_undefined: Callable[[Counts], str] | None = None
    influence: Callable[[Rows], np.ndarray] | None = None

    @property
    def follows_from_counts(self) -> bool:
        """Whether a table of counts is enough to measure it."""
        return self.function is not None and self.reads in ("counts", "rows")

    @property
    def ranks_by_counts(self) -> bool:
        """Whether a table of counts gives it one value, which can be better or worse."""
        return self.follows_from_counts and self.better is not None and not self.by_group

    def is_unsigned(self, counts: Counts) -> bool:
        """Whether this measures inequality without a sign, so that noise alone makes it look worse."""
        return self.gap and (self.better == "lower" or counts.privileged is None)

    def can_measure(self, predictions: Predictions) -> bool:
        """Whether the predictions hold what it reads."""
        if self.function is None or self.reads not in get_args(FromPredictions):
            return False
        return self.follows_from_counts or getattr(predictions, self.reads) is not None

    def on_counts(self, counts: Counts) -> np.ndarray:
        """Return the value on each table along the leading axes. Values by group add a last axis."""
        if self.function is None or not self.follows_from_counts:
            raise ValueError(f"{self.id} needs more than a table of counts.")
        if self.vectorized:
            return np.asarray(self.function(counts))
        tables = counts.table.reshape(-1, *counts.table.shape[-3:])
        if self.reads == "counts":
            values = np.array([self.call(replace(counts, table=table)) for table in tables])
        else:
            values = np.array([self.call(Rows.of_cells(table[..., np.newaxis], counts)) for table in tables])
        return values.reshape(counts.table.shape[:-3] + values.shape[1:])

    def call(self, data: Counts | Rows) -> np.ndarray:
        """Return the function's value. Dividing by zero, or averaging nothing, makes it undefined."""
        assert self.function is not None
        try:
            with np.errstate(divide="ignore", invalid="ignore"):
                values = np.asarray(self.function(data), dtype=float)
        except ZeroDivisionError:
            groups = data.names if isinstance(data, Counts) else data.group_names
            values = np.full(len(groups) if self.by_group else (), np.nan)
        except Exception as error:
            raise MetricError(f"The metric {self.id!r} failed: {type(error).__name__}: {error}") from error
        return np.where(np.isfinite(values), values, np.nan)

    def values(self, data: Counts | Predictions) -> np.ndarray:
        """Return the value, or each group's."""
        if isinstance(data, Counts):
            return self.on_counts(data)
        if not self.can_measure(data):
            raise ValueError(f"{self.id} cannot be measured on these predictions: it reads {self.reads}.")
        return self.on_counts(data.counts) if self.follows_from_counts else self.call(Rows.of(data, self.reads))

    def measure(self, data: Counts | Predictions) -> tuple[float, str]:
        """Return the one value and, if that is NaN, the reason."""
        value = float(self.values(data))
        return value, self.reason(data if isinstance(data, Counts) else data.counts) if np.isnan(value) else ""

    def reason(self, counts: Counts, group: str | None = None) -> str:
        """Return why the value, or one group's, is undefined."""
        if group is not None:
            counts = Counts(counts.table[[counts.names.index(group)]], (group,))
        elif self.interval == "share":
            return f"there are no {_EVIDENCE.get(self.rates[0], 'rows')}"
        rates = self.rates or (("selection_rate",) if self.gap or self.by_group else ())
        for rate in rates:
            for name, value in zip(counts.names, getattr(counts, rate), strict=True):
                if np.isnan(value):
                    return why_no_rate(rate, name)
        return self.why_undefined(counts) if self.why_undefined else "its formula has no value on these rows"


def why_no_rate(rate: str, group: str) -> str:
    """Return the reason that a group's rate is undefined."""
    return f"group {group} has no {_EVIDENCE.get(rate, 'rows')}"


def metric(
    *, better: Direction | None, reads: Reads = "counts", title: str = "", **declared: Any
) -> Callable[[Callable[..., Any]], Metric]:
    """Make a metric of a function. Its name is the id, and its docstring's first paragraph the meaning.

    Nothing is registered: a study finds the metric in a plugin file, or through an entry point. The keywords are the
    attributes of ``Metric``.

    Examples
    --------
    >>> @metric(better="zero", gap=True)
    ... def accuracy_gap(counts):
    ...     '''The gap between the groups' accuracies.'''
    ...     return counts.gap(counts.accuracy)
    >>> accuracy_gap.measure(Counts.of([1, 0, 0, 0], [1, 0, 0, 1], [0, 0, 1, 1], ["a", "b"]))
    (0.5, '')
    """

    def declare(function: Callable[..., Any]) -> Metric:
        name = function.__name__
        meaning = " ".join((inspect.getdoc(function) or "").partition("\n\n")[0].split())
        named = {"id": name, "title": title or name.replace("_", " ").capitalize(), "meaning": meaning}
        described: dict[str, Any] = named | {"of_table": reads == "synthetic table"} | declared
        return Metric(better=better, reads=reads, function=function, **described)

    return declare
