"""What a metric could have been, however the rows that it leaves out had fallen.

Such a row lacks a decision, an outcome or a group. It could have fallen in any cell of label × decision that fits what
is known of it, and a row without a group in any group. A metric that is made of rates is at its ends where all of a
group's rows push its rate up or all push it down, and a gap is smallest where they pull the rates together. Those
cases are measured like any table. Any other metric gets the same cases, and a margin for those that were not tried.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import pandas as pd

from evenhand.bench.auditing.disclosure import ShownGroups
from evenhand.bench.auditing.sample import OF_SCORES, UNKNOWN, Grouping, Sample
from evenhand.metrics import Metric
from evenhand.metrics.catalog import RATES
from evenhand.metrics.counts import Counts, ratio
from evenhand.metrics.groups import is_too_few
from evenhand.metrics.intervals import Estimate, Intervals
from evenhand.metrics.predictions import Predictions

_GROUPS_TRIED = 3
"""The widest gap has one of the few groups that can rise highest, or one of those that can sink lowest."""

_CELLS = Counts(np.eye(4).reshape(4, 2, 2), ())
"""One row in each cell, which is numbered 2 × label + decision."""

_COULD_BE = np.array([[True, True], [True, False], [False, True]])
_FITS = (_COULD_BE[:, np.newaxis, :, np.newaxis] & _COULD_BE[:, np.newaxis]).reshape(9, 4)
"""The cells that fit each kind of row, which is numbered 3 × (label + 1) + decision + 1."""

Measure = Callable[[Predictions], dict[str, Estimate]]
"""Gives a value for each group, or one under an empty name."""


def worst_cases(
    sample: Sample, shown: ShownGroups, metric: Metric, privileged: str | None, measure: Measure | None = None
) -> list[dict[str, Estimate]]:
    """Return estimates that span all that the left-out rows could have given. With no such row there are none."""
    rows = _OpenRows.of(sample, shown, metric, privileged)
    if rows is None:
        return []
    measure = measure or (lambda predictions: _estimates(metric, predictions))
    rates = metric.rates or (tuple(RATES) if metric.uses_labels else ("selection_rate",))
    cases = list({cells.tobytes(): cells for cells in rows.cases(rates)}.values())
    if metric.rates:
        return [measure(rows.fallen(cells)) for cells in cases]
    fallen = partial(rows.fallen, as_numbers=metric.reads == "numbers")
    values = np.array([metric.values(fallen(cells)).ravel() for cells in cases])
    if metric.reads in OF_SCORES:  # Their intervals are slow.
        cases = [cases[place] for place in {*values.argmin(axis=0), *values.argmax(axis=0)}]
    ends = [measure(fallen(cells)) for cells in cases]
    margins = dict(zip(ends[0], (np.ptp(values, axis=0) / 2).tolist(), strict=True))
    return [
        {name: replace(one, low=one.low - margins[name], high=one.high + margins[name]) for name, one in end.items()}
        for end in ends
    ]


def span(estimates: Sequence[Estimate]) -> Estimate:
    """Return the first value with an interval that holds all the intervals. It has no ends if one of them has none."""
    lows, highs = [one.low for one in estimates], [one.high for one in estimates]
    return replace(estimates[0], low=float(np.min(lows)), high=float(np.max(highs)))


def _estimates(metric: Metric, predictions: Predictions) -> dict[str, Estimate]:
    intervals = Intervals(predictions)
    return intervals.by_group(metric) if metric.by_group else {"": intervals.estimate(metric)}


@dataclass(frozen=True, eq=False)
class _OpenRows:
    """The rows that a metric counts, followed by those that are open. A case gives each open row a cell, or none.

    A row without a group ``is_guest`` in every group, and joins those that it pushes the wanted way. It could only
    have joined one, so this errs on the safe side.
    """

    sample: Sample
    grouping: Grouping
    kinds: np.ndarray
    is_guest: np.ndarray
    privileged: str | None

    @classmethod
    def of(cls, sample: Sample, shown: ShownGroups, metric: Metric, privileged: str | None) -> "_OpenRows | None":
        listed, of_scores = shown.listed, metric.reads in OF_SCORES
        counted = shown.labeled if metric.uses_labels else shown.decided
        is_borderline = not of_scores and sample.is_borderline is not None and sample.is_borderline
        is_counted = np.where(is_borderline, False, counted.codes != UNKNOWN)
        if metric.compares_groups or metric.by_group:
            grouping, is_guest = listed.only(shown.judged), listed.codes == UNKNOWN
        else:
            grouping, is_guest = replace(listed, codes=listed.codes.clip(min=0)), np.zeros(len(sample), dtype=bool)
        is_open = ~is_counted & ((grouping.codes != UNKNOWN) | is_guest) & (sample.row_weights > 0)
        if not is_open.any() or not grouping.names:
            return None
        sample = _without_secrets(sample, shown, is_open)
        if sample.numbers is not None and metric.reads == "numbers":
            is_high = sample.numbers > np.nanmedian(sample.numbers, axis=0)
            sides = np.where(np.isnan(sample.numbers), UNKNOWN, is_high)
            sample = replace(sample, labels=sides[:, 0] if metric.uses_labels else None, decisions=sides[:, 1])
        elif sample.scores is not None and of_scores:  # The threshold plays no part, so rows are only high or low.
            is_high = sample.scores > np.median(sample.scores[is_counted])
            sample = replace(sample, decisions=np.where(np.isnan(sample.scores), UNKNOWN, is_high))
        else:
            sample = replace(sample, decisions=np.where(is_borderline, UNKNOWN, sample.decisions), scores=None)

        own, guests = np.flatnonzero(is_open & ~is_guest), np.flatnonzero(is_open & is_guest)
        places = np.arange(len(grouping.names))
        settled = np.flatnonzero(is_counted & (grouping.codes != UNKNOWN))
        rows = np.concatenate([settled, own, np.tile(guests, len(places))])
        codes = np.concatenate([grouping.codes[settled], grouping.codes[own], places.repeat(len(guests))])
        opened = rows[len(settled) :]
        labels = sample.labels[opened] if metric.uses_labels and sample.labels is not None else 0
        kinds = 3 * (labels + 1) + sample.decisions[opened] + 1
        return cls(sample.take(rows), replace(grouping, codes=codes), kinds, is_guest[opened], privileged)

    def cases(self, rates: Sequence[str]) -> Iterator[np.ndarray]:
        """Yield the cases that push each rate to its ends, and then one that pulls the groups together in all."""
        groups, together = self._open(self.grouping.codes), None
        for rate in rates:
            down, up = self._pushed(rate, -1), self._pushed(rate, +1)
            lowest, highest = self.fallen(down), self.fallen(up)
            for rises in _who_rises(rate, lowest, highest):
                yield np.where(rises[groups], up, down)
            cells = np.where(self._place_in_kind < _meeting_shares(rate, lowest, highest)[groups], up, down)
            together = cells if together is None else np.where(up != down, cells, together)
        assert together is not None
        yield together

    def fallen(self, cells: np.ndarray, *, as_numbers: bool = False) -> Predictions:
        """Return all rows, with the open ones in these cells. A missing number falls at the top or at the bottom."""
        sample, settled = self.sample, len(self.sample) - len(cells)
        decisions = np.concatenate([sample.decisions[:settled], cells % 2])
        labels = None if sample.labels is None else np.concatenate([sample.labels[:settled], cells // 2])
        joined = self.grouping.among(np.concatenate([np.ones(settled, dtype=bool), cells != UNKNOWN]))
        if as_numbers and (numbers := sample.numbers) is not None:
            is_high = np.column_stack([decisions if labels is None else labels, decisions]) == 1
            ends = np.where(is_high, np.nanmax(numbers, axis=0), np.nanmin(numbers, axis=0))
            filled = replace(sample, numbers=np.where(np.isnan(numbers), ends, numbers))
            return filled.numeric_predictions(joined, self.privileged)
        scores = sample.scores
        if scores is not None:
            least, most = np.nanmin(scores), np.nanmax(scores)
            ends = np.array([0, 1] if least >= 0 and most <= 1 else [least - 1, most + 1])
            scores = np.where(np.isnan(scores), ends[decisions], scores)
        return replace(sample, decisions=decisions, labels=labels, scores=scores).predictions(joined, self.privileged)

    def _pushed(self, rate: str, direction: int) -> np.ndarray:
        """Return the cell in which each row does most to raise its group's rate, or to lower it."""
        hits, among = _CELLS.fraction(rate)
        gains = np.where(_FITS, direction * (2 * hits - among), -np.inf)
        stays_away = self.is_guest & (gains.max(axis=1) <= 0)[self.kinds]
        return np.where(stays_away, UNKNOWN, gains.argmax(axis=1)[self.kinds]).astype(np.int8)

    @cached_property
    def _place_in_kind(self) -> np.ndarray:
        """From 0 to 1 by weight, among the open rows of one group and kind."""
        weights = pd.Series(self._open(self.sample.row_weights))
        alike = weights.groupby(2 * (9 * self._open(self.grouping.codes) + self.kinds) + self.is_guest)
        return np.asarray((alike.cumsum() - weights / 2) / alike.transform("sum"))

    def _open(self, values: np.ndarray) -> np.ndarray:
        return values[-len(self.kinds) :]


def _without_secrets(sample: Sample, shown: ShownGroups, is_open: np.ndarray) -> Sample:
    """Forget what is known of open rows that are withheld or are of too few people. The cases would give it away."""
    listed, has_group = shown.listed, shown.listed.codes != UNKNOWN
    is_withheld = has_group & sample.has_decision & (shown.decided.codes == UNKNOWN)
    is_withheld |= has_group & sample.has_outcome & (shown.labeled.codes == UNKNOWN)
    people = [*sample.count_people(listed.among(is_open)), sample.count_people_among(is_open & ~has_group)]
    is_secret = is_open & (is_withheld | is_too_few(np.array(people))[listed.codes])
    return sample.forgetting(is_secret, is_secret)


def _who_rises(rate: str, lowest: Predictions, highest: Predictions) -> Iterator[np.ndarray]:
    """Yield the groups whose rate is pushed up while the others' is pushed down: all, none, half, one, all but one."""
    lows = np.array([one.low for one in Intervals(lowest).by_group(RATES[rate]).values()])
    highs = np.array([one.high for one in Intervals(highest).by_group(RATES[rate]).values()])
    places = np.arange(len(lows))
    yield from (places >= 0, places < 0, (lows + highs).argsort().argsort() >= len(places) / 2)
    yield from (places == place for place in (-highs).argsort()[:_GROUPS_TRIED])
    yield from (places != place for place in lows.argsort()[:_GROUPS_TRIED])


def _meeting_shares(rate: str, lowest: Predictions, highest: Predictions) -> np.ndarray:
    """Return the share of each group's open rows that must push up, for the groups' rates to come closest."""
    (least, among_least), (most, among_most) = lowest.counts.fraction(rate), highest.counts.fraction(rate)
    meeting = (np.nan_to_num(ratio(least, among_least)).max() + np.nan_to_num(ratio(most, among_most), nan=1).min()) / 2
    short, over = (meeting * among_least - least).clip(min=0), (most - meeting * among_most).clip(min=0)
    return np.asarray(np.nan_to_num(ratio(short, short + over)))
