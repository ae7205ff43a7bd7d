"""What a metric declares, and how it is measured."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from typing import Any, Literal

import numpy as np

from evenhand.metrics.counts import Counts
from evenhand.metrics.groups import FEWEST_PEOPLE
from evenhand.metrics.objective import OutcomeKind
from evenhand.metrics.predictions import Predictions
from evenhand.metrics.rows import Rows

Direction = Literal["higher", "lower", "zero", "one"]
FromPredictions = Literal["counts", "rows", "scores", "neighbors", "numbers"]
FromStudies = Literal[
    "training table", "synthetic table", "correlations", "frontier", "sweep", "baseline", "seeds", "rules", "clock"
]
Reads = FromPredictions | FromStudies
Interval = Literal["resampled", "pooled", "share", "rates", "lowest rate", "information", "distance", "size"]

_EVIDENCE = {
    "tpr": "rows with the favorable label",
    "fpr": "rows with the unfavorable label",
    "precision": "rows with the favorable decision",
}


class MetricError(ValueError):
    """A metric that cannot be used, or a name that none has. The message says what to change."""


@dataclass(frozen=True)
class Traits:
    """What makes a metric's interval tighter, its reasons clearer or its work quicker. The defaults suit any metric.

    Attributes
    ----------
    interval : str
        How its interval is made. ``docs/metrics.md`` explains each way.
    rates : tuple of str
        The rates of ``Counts`` that it is made of.
    shuffle_within : {"rows", "labels", "decisions"}
        Among which rows groups are shuffled, to see what a fair rule scores.
    vectorized : bool
        Whether its function takes many tables of counts, or many sets of weights, at once along leading axes.
    influence : function of Rows, or None
        Gives each row's part in the error, which is quicker than resampling.
    why_undefined : function of Counts, or None
        Gives the reason for a NaN.
    on_request : bool
        Whether a study measures it only when it names it.
    any_outcome : bool
        Whether it suits numeric labels as well as yes-or-no ones.
    at_most : float
        The largest value that it can have.
    unit : str
        What it is counted in, where a reader would guess wrong.
    """

    interval: Interval = "resampled"
    rates: tuple[str, ...] = ()
    shuffle_within: Literal["rows", "labels", "decisions"] = "rows"
    vectorized: bool = False
    influence: Callable[[Rows], np.ndarray] | None = None
    why_undefined: Callable[[Counts], str] | None = None
    on_request: bool = False
    any_outcome: bool = False
    at_most: float = np.inf
    unit: str = ""


@dataclass(frozen=True, eq=False)
class Metric:
    """A value that results can hold. ``metric`` makes one of a function, which gives the id, title and meaning.

    Attributes
    ----------
    better : {"higher", "lower", "zero", "one"} or None
        Where the best value lies. None is for values that only describe.
    reads : str
        ``counts`` gives ``function`` a ``Counts``. ``rows``, ``scores`` and ``neighbors`` give it ``Rows``, and so
        does ``numbers``, which is for numeric labels. ``synthetic table`` gives it the real and the synthetic
        ``Dataset``. The others say which part of a study measures it.
    gap : bool
        Whether it measures how differently groups are treated. It can then be a criterion, and has a noise floor.
    by_group : bool
        Whether it has a value for each group.
    uses_labels : bool
        False if decisions, scores and groups are enough.
    digits : int
        The decimals that tables show.
    """

    id: str
    title: str
    better: Direction | None
    meaning: str = ""
    reads: Reads = "counts"
    function: Callable[..., Any] | None = None
    gap: bool = False
    by_group: bool = False
    uses_labels: bool = True
    digits: int = 3
    traits: Traits = Traits()

    @property
    def rates(self) -> tuple[str, ...]:
        """The rates of ``Counts`` that it is made of, if it says so."""
        return self.traits.rates

    @property
    def of_table(self) -> bool:
        """Whether it describes a training table instead of decisions, as a gap in base rates does."""
        is_label_gap = self.gap and self.rates == ("base_rate",)
        return is_label_gap or self.reads in ("training table", "synthetic table", "correlations")

    @property
    def compares_groups(self) -> bool:
        """Whether its one value depends on who is in which group."""
        return self.gap or self.traits.interval == "lowest rate"

    @property
    def merges_rows(self) -> bool:
        """Whether rows that are alike in group, label, decision and score are all the same to it."""
        return self.follows_from_counts or self.reads == "scores"

    @property
    def follows_from_counts(self) -> bool:
        """Whether a table of counts is enough to measure it."""
        return self.function is not None and self.reads in ("counts", "rows")

    @property
    def ranks_by_counts(self) -> bool:
        """Whether a table of counts gives it one value, which can be better or worse."""
        return self.follows_from_counts and self.better is not None and not self.by_group

    def is_unsigned(self, data: Counts | Predictions) -> bool:
        """Whether this measures inequality without a sign, so that noise alone makes it look worse."""
        is_signed = data.privileged is not None and len(_names(data)) == 2
        return self.gap and (self.better == "lower" or not is_signed)

    def suits(self, outcome: OutcomeKind) -> bool:
        """Whether it means anything for a label of this kind."""
        return self.traits.any_outcome or (self.reads == "numbers") == (outcome == "number")

    def can_measure(self, predictions: Predictions) -> bool:
        """Whether the predictions hold what it reads."""
        return self.function is not None and self.suits(predictions.kind) and predictions.offers(self.reads)

    def has_enough(self, predictions: Predictions) -> bool:
        """Whether it can be measured and has anyone to measure. A gap among one group must never read as 0."""
        groups_needed = 2 if self.compares_groups else 1
        return self.can_measure(predictions) and int(np.count_nonzero(predictions.people_by_group)) >= groups_needed

    def on_counts(self, counts: Counts) -> np.ndarray:
        """Return the value on each table along the leading axes. Values by group add a last axis."""
        if self.function is None or not self.follows_from_counts:
            raise ValueError(f"{self.id} needs more than a table of counts.")
        if self.traits.vectorized:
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
            values = self._undefined(data)
        except Exception as error:
            raise MetricError(f"The metric {self.id!r} failed: {type(error).__name__}: {error}") from error
        return np.where(np.isfinite(values), values, np.nan)

    def values(self, data: Counts | Predictions) -> np.ndarray:
        """Return the value, or each group's."""
        if isinstance(data, Counts):
            return self.on_counts(data)
        if not self.can_measure(data):
            raise ValueError(f"{self.id} cannot be measured on these predictions: it reads {self.reads}.")
        if not self.has_enough(data):
            return self._undefined(data)
        return self.on_counts(data.counts) if self.follows_from_counts else self.call(data.rows(self.reads))

    def measure(self, data: Counts | Predictions) -> tuple[float, str]:
        """Return the one value and, if that is NaN, the reason."""
        value = float(self.values(data))
        return value, self.reason(data) if np.isnan(value) else ""

    def reason(self, data: Counts | Predictions, group: str | None = None) -> str:
        """Return why the value, or one group's, is undefined."""
        if isinstance(data, Counts):
            return self._reason_in_counts(data, group)
        if not self.can_measure(data):
            return f"it needs {self.reads}" if self.suits(data.kind) else "it is for another kind of label"
        if group in data.too_few or (data.too_few and not self.has_enough(data)):
            name = group or next(iter(data.too_few))
            where = "these rows" if data.too_few[name] < FEWEST_PEOPLE else "other rows of the study"
            return f"group {name} has fewer than {FEWEST_PEOPLE} people in {where}"
        if not len(data):
            return "there are no rows"
        if self.compares_groups and len(data.group_names) < 2:
            return "there is only one group"
        return self._reason_in_counts(data.counts, group)

    def _undefined(self, data: Counts | Predictions | Rows) -> np.ndarray:
        return np.full(len(_names(data)) if self.by_group else (), np.nan)

    def _reason_in_counts(self, counts: Counts, group: str | None) -> str:
        if group is not None:
            counts = Counts(counts.table[[counts.names.index(group)]], (group,))
        elif self.traits.interval == "share":
            return f"there are no {_EVIDENCE.get(self.rates[0], 'rows')}"
        rates = self.rates or (("selection_rate",) if self.gap or self.by_group else ())
        for rate in rates:
            for name, value in zip(counts.names, getattr(counts, rate), strict=True):
                if np.isnan(value):
                    return why_no_rate(rate, name)
        why = self.traits.why_undefined
        return why(counts) if why else "its formula has no value on these rows"


def _names(data: Counts | Predictions | Rows) -> tuple[str, ...]:
    return data.names if isinstance(data, Counts) else data.group_names


def why_no_rate(rate: str, group: str) -> str:
    """Return the reason that a group's rate is undefined."""
    return f"group {group} has no {_EVIDENCE.get(rate, 'rows')}"


def metric(
    *, better: Direction | None, reads: Reads = "counts", title: str = "", **declared: Any
) -> Callable[[Callable[..., Any]], Metric]:
    """Make a metric of a function. Its name is the id, and its docstring's first paragraph the meaning.

    Nothing is registered: a study finds the metric in a plugin file, or through an entry point. The keywords are the
    attributes of ``Metric``, and for those who need them, of ``Traits``.

    Examples
    --------
    >>> @metric(better="zero", gap=True)
    ... def accuracy_gap(counts):
    ...     '''The gap between the groups' accuracies.'''
    ...     return counts.gap(counts.accuracy)
    >>> accuracy_gap.measure(Counts.of([1, 0, 0, 0], [1, 0, 0, 1], [0, 0, 1, 1], ["a", "b"]))
    (0.5, '')
    """
    traits = Traits(**{trait.name: declared.pop(trait.name) for trait in fields(Traits) if trait.name in declared})

    def declare(function: Callable[..., Any]) -> Metric:
        name = function.__name__
        meaning = " ".join((inspect.getdoc(function) or "").partition("\n\n")[0].split())
        named: dict[str, Any] = {"id": name, "title": title or name.replace("_", " ").capitalize(), "meaning": meaning}
        return Metric(better=better, reads=reads, function=function, traits=traits, **named | declared)

    return declare
