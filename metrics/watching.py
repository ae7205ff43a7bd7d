"""Gaps by attributes that no method aims at, and whether a rule widens them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from evenhand.metrics.criteria import Criterion
from evenhand.metrics.groups import FEWEST_PEOPLE
from evenhand.metrics.intervals import LEVEL, Estimate, Intervals, holm
from evenhand.metrics.intervals.spread import Spread
from evenhand.metrics.predictions import Predictions

TOO_FEW = f"no two of its groups have {FEWEST_PEOPLE} people among the test rows of every seed"


@dataclass(frozen=True, eq=False)
class Watched:
    """An attribute, with the name of each row's group by the row's position. Rows without one are in no gap.

    ``why_not`` says why there are no ``groups``, if so.
    """

    attribute: str
    groups: pd.Series = field(default_factory=pd.Series)
    privileged: str | None = None
    is_feature: bool = False
    why_not: str = ""

    def regroup(self, by_seed: Sequence[Predictions]) -> list[Predictions]:
        """Return predictions with these groups in place of theirs, but for those that are too few in any seed."""
        known = self.groups.astype("category")
        names = tuple(known.cat.categories)
        privileged = self.privileged if len(names) == 2 and self.privileged in names else None
        regrouped = []
        for one in by_seed:
            codes = known.reindex(one.positions).cat.codes.to_numpy()
            own = replace(one, groups=codes.astype(np.int16), group_names=names, privileged=privileged, too_few={})
            regrouped.append(own.take(codes >= 0))
        small = {name for one in regrouped for name in one.small_groups}
        return [one.without_small_groups(also=small) for one in regrouped] if len(names) - len(small) > 1 else []


class WatchedGap(NamedTuple):
    """A rule's ``gap`` by a watched attribute, beside the gap of the rule ``before`` it.

    Attributes
    ----------
    widening : Estimate
        How much further from fairness it is than before, paired by person.
    p_value : float
        It carries Holm's correction over the attributes. *Wider* and *narrower* are significant by it.
    left_out : float
        The share of rows that are in neither gap, because their group is unknown or too few to show.
    """

    attribute: str
    is_feature: bool
    gap: Estimate
    before: Estimate
    widening: Estimate
    p_value: float = np.nan
    left_out: float = np.nan

    @property
    def finding(self) -> Literal["wider", "narrower", "undecided", "undefined"]:
        if np.isnan(self.p_value):
            return "undefined"
        if self.p_value >= 1 - LEVEL:
            return "undecided"
        return "wider" if self.widening.value > 0 else "narrower"


def watched_gaps(
    after: Sequence[Predictions], before: Sequence[Predictions] | None, criterion: Criterion, watched: Sequence[Watched]
) -> list[WatchedGap]:
    """Return a criterion's gap by each attribute. ``after`` and ``before`` have the same rows in each seed."""
    gaps = [_watch(after, before, criterion, one) for one in watched]
    p_values = np.array([gap.p_value for gap in gaps])
    is_tested = ~np.isnan(p_values)
    p_values[is_tested] = holm(p_values[is_tested])
    return [gap._replace(p_value=p_value) for gap, p_value in zip(gaps, p_values.tolist(), strict=True)]


def _watch(
    after: Sequence[Predictions], before: Sequence[Predictions] | None, criterion: Criterion, watched: Watched
) -> WatchedGap:
    def measure(rows: Sequence[Predictions]) -> Intervals:
        return Intervals([criterion.orient(one) for one in rows])

    rows = [] if watched.why_not else watched.regroup(after)
    if not rows:
        nothing = Estimate.undefined(watched.why_not or TOO_FEW)
        return WatchedGap(watched.attribute, watched.is_feature, nothing, nothing, nothing)
    new, nothing = measure(rows), Estimate.undefined("the study has no baseline")
    found = WatchedGap(watched.attribute, watched.is_feature, new.estimate(criterion.metric), nothing, nothing)
    found = found._replace(left_out=1 - sum(map(len, rows)) / sum(map(len, after)))
    if before is None:
        return found
    old = measure(watched.regroup(before))
    found = found._replace(before=old.estimate(criterion.metric))
    if not (found.gap.is_defined and found.before.is_defined):
        return found._replace(widening=Estimate.undefined(found.gap.note or found.before.note))
    distances = [one.errors(criterion.metric).distance_from(criterion.fair) for one in (new, old)]
    difference = Spread.of(distances).differences([0], [1])
    return found._replace(widening=difference.estimates()[0], p_value=float(difference.p_values()[0]))
