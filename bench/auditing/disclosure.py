"""Which groups an audit may show, so that the rates of fewer than five people cannot be read or worked out.

A tiny group is left out of its table, with the overall row and the gaps, by the step that studies use too. With several
attributes that is not enough: all women, less the women of each other race, are the two of one race. So small groups of
the intersection are withheld along with it, as covers. Where none will do, its rows are left out of every table.
"""

from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
import pandas as pd

from evenhand.bench.auditing.request import Request
from evenhand.bench.auditing.sample import UNKNOWN, Grouping, Sample
from evenhand.datasets.reading.groups import SMALL_GROUP
from evenhand.metrics.groups import FEWEST_PEOPLE

SMALL_SHARE = 0.02
"""A group with a smaller share of the people is small: it may be a cover, and by default it is not the reference."""

_LARGEST_COVER = 200
"""Beside so many people, leaving out a few rows moves a rate too little to be worth a cover."""

_TOO_FEW = f"fewer than {FEWEST_PEOPLE} people"
_COVER = f"its rates would give away those of {_TOO_FEW}"


@dataclass(frozen=True, eq=False)
class ShownGroups:
    """The groups of one table.

    Attributes
    ----------
    listed : Grouping
        Every group, with all its rows.
    decided, labeled : Grouping
        The groups that are not withheld, with the rows that count in selection rates and in error rates.
    not_compared : dict
        Why a group is in no ratio or gap. All that are not ``decided`` are among them.
    outcomes_withheld : dict
        Why a group shows no rate that needs labels.
    judged : list of str
        The groups that a requirement is about: also those that would be compared if all their rows counted.
    """

    listed: Grouping
    decided: Grouping
    labeled: Grouping
    not_compared: dict[str, str]
    outcomes_withheld: dict[str, str]
    judged: list[str]
    min_share: float | None

    @property
    def compared(self) -> list[str]:
        return [name for name in self.listed.names if name not in self.not_compared]


def decide_what_to_show(sample: Sample, groupings: list[Grouping], request: Request) -> list[ShownGroups]:
    """Return what each table shows. An intersection comes last."""
    sample = replace(sample, scores=None)
    rows, labeled = sample.has_decision, sample.has_outcome
    withheld: list[dict[str, str]] = [{} for _ in groupings]
    few_outcomes = withheld
    if not request.show_small_groups:
        no_covers = np.zeros(len(groupings[-1].names), dtype=bool)
        rows, tiny, covers = _protect(sample, groupings, rows, no_covers)
        withheld = _explain(groupings, tiny, covers, f"it has {_TOO_FEW} with a decision")
        labeled = labeled & rows
        if labeled.any() and (labeled != rows).any():
            labeled, tiny, covers = _protect(sample, groupings, labeled, covers)
            few_outcomes = _explain(groupings, tiny, covers, f"it has the outcomes of {_TOO_FEW}")

    shown, min_share = [], request.min_share or 0
    for grouping, hidden, outcomes in zip(groupings, withheld, few_outcomes, strict=True):
        names, with_decision = np.array(grouping.names, dtype=object), grouping.among(sample.has_decision)
        hidden = dict.fromkeys(names[grouping.among(rows).total() == 0], _COVER) | hidden
        hidden |= dict.fromkeys(names[with_decision.total() == 0], "none of its rows has a decision")
        outcomes = {name: f"withheld for group {name}: {why}" for name, why in outcomes.items() if name not in hidden}
        visible = grouping.only([name for name in names if name not in hidden])
        has_outcomes = np.array([*(name not in outcomes for name in visible.names), False])[visible.codes]

        too_small = names[sample.shares(with_decision).round(12) < min_share]
        not_compared = dict.fromkeys(too_small, f"it has under {100 * min_share:g}% of the rows") | hidden
        people = sample.count_people(grouping)
        matters = people >= (1 if request.show_small_groups else FEWEST_PEOPLE)
        matters &= sample.shares(grouping).round(12) >= min_share
        judged = names[matters | [name not in not_compared for name in names]].tolist()
        counted = visible.among(rows), visible.among(labeled & has_outcomes)
        shown.append(ShownGroups(grouping, *counted, not_compared, outcomes, judged, request.min_share))
    return shown


def rows_of_the_median(sample: Sample, shown: list[ShownGroups]) -> np.ndarray:
    """Return the rows whose median may be a threshold. Half of them are selected, so that is a total like any other."""
    rows = sample.has_decision
    for groups in shown:
        is_rest = sample.has_decision & (groups.decided.codes == UNKNOWN)
        if sample.count_people_among(is_rest) < FEWEST_PEOPLE:
            rows &= ~(is_rest & (groups.listed.codes != UNKNOWN))
    return rows if rows.any() else sample.has_decision


def _explain(groupings: list[Grouping], tiny: list[np.ndarray], covers: np.ndarray, why: str) -> list[dict[str, str]]:
    """Return for each grouping why its tiny groups, and for the last its covers too, are withheld."""
    reasons = [dict.fromkeys(compress(one.names, is_tiny), why) for one, is_tiny in zip(groupings, tiny, strict=True)]
    return [*reasons[:-1], dict.fromkeys(compress(groupings[-1].names, covers), _COVER) | reasons[-1]]


def _protect(
    sample: Sample, groupings: list[Grouping], rows: np.ndarray, covers: np.ndarray
) -> tuple[np.ndarray, list[np.ndarray], np.ndarray]:
    """Return the rows that may count, each grouping's tiny groups, and the covers, which include those given."""
    tiny = [np.zeros(len(grouping.names), dtype=bool) for grouping in groupings]
    while True:
        kept = [grouping.among(rows) for grouping in groupings]
        for is_tiny, grouping in zip(tiny, kept, strict=True):
            small = sample.predictions(grouping).small_groups  # NumPy's own texts would lose a final NUL.
            is_tiny |= np.array([name in small for name in grouping.names]) & (grouping.total() > 0)
        if len(groupings) == 1 or not any(map(np.any, tiny)):
            return rows, tiny, covers
        pieces, people = _Pieces(sample, kept, tiny), sample.count_people(kept[-1])
        is_small = people < np.clip(SMALL_SHARE * people.sum(), SMALL_GROUP, _LARGEST_COVER)
        needed = covers | (is_small & ~tiny[-1] & (people > 0))
        is_exposed = pieces.exposed(needed)
        if not is_exposed.any():
            break
        rows = rows & ~is_exposed[pieces.codes]
    for place in sorted(np.flatnonzero(needed & ~covers), key=lambda place: -people[place]):
        needed[place] = False
        needed[place] = pieces.exposed(needed).any()
    return rows, tiny, needed


class _Pieces:
    """The rows, cut by every attribute at once. Each count that a table shows is a sum of pieces."""

    def __init__(self, sample: Sample, groupings: list[Grouping], tiny: list[np.ndarray]) -> None:
        codes = np.zeros(len(sample), dtype=np.intp)
        for attribute in groupings[:-1]:
            codes = pd.factorize(codes * (len(attribute.names) + 1) + attribute.codes + 1)[0]
        examples = np.zeros(codes.max() + 1, dtype=np.intp)
        examples[codes] = np.arange(len(codes))
        self.codes = codes
        self.people = sample.count_people(Grouping("", ("",) * len(examples), codes))
        members = [np.arange(len(one.names))[:, np.newaxis] == one.codes[examples] for one in groupings]
        self.cells, self.is_tiny_cell = members[-1], tiny[-1]
        self.margins = np.vstack([groups[~is_tiny] for groups, is_tiny in zip(members[:-1], tiny, strict=False)])
        secrets = [groups[is_tiny] for groups, is_tiny in zip(members, tiny, strict=True)]
        self.secrets = np.vstack([*secrets, *(groups.any(axis=0) for groups in secrets)])

    def exposed(self, covers: np.ndarray) -> np.ndarray:
        """Return the pieces of tiny groups that sums and differences of the shown groups single out."""
        is_hidden = ~self.cells[~self.is_tiny_cell & ~covers].any(axis=0)
        remainders = self.margins & is_hidden
        is_secret = self.secrets.any(axis=0)
        targets = np.vstack([self.secrets, remainders[(remainders & is_secret).any(axis=1)]])
        targets = targets[targets @ self.people < FEWEST_PEOPLE]
        known = remainders.astype(float)
        beyond_reach = targets - targets @ np.linalg.pinv(known, rtol=1e-9) @ known
        return np.asarray(targets[np.abs(beyond_reach).max(axis=1) < 1e-6].any(axis=0) & is_secret)
