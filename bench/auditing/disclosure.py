"""Which groups an audit may show, so that the rates of fewer than five people cannot be read or worked out.

A tiny group is left out of its table, with the overall row and the gaps. With several attributes that is not enough:
all women, less the women of each other race, are the two of one race. So small groups of the intersection are withheld
along with it, as covers. Where none will do, the tiny group's rows are left out of every table.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from evenhand.bench.auditing.comparisons import SMALL_SHARE
from evenhand.bench.auditing.sample import UNKNOWN, Grouping, Sample
from evenhand.datasets.reading.groups import SMALL_GROUP
from evenhand.metrics.groups import FEWEST_PEOPLE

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
    withheld, outcomes_withheld : dict
        Why a group shows no rate at all, or none that needs labels.
    """

    listed: Grouping
    decided: Grouping
    labeled: Grouping
    withheld: dict[str, str]
    outcomes_withheld: dict[str, str]


def decide_what_to_show(sample: Sample, groupings: list[Grouping]) -> tuple[list[ShownGroups], list[str]]:
    """Return what each table shows, and notes on rows that are in none. An intersection comes last."""
    nothing = [np.zeros(len(grouping.names), dtype=bool) for grouping in groupings]
    rows, tiny, covers = _protect(sample, groupings, np.ones(len(sample), dtype=bool), nothing[-1])
    labeled, few_outcomes, outcome_covers = rows & sample.has_outcome, nothing, nothing[-1]
    if labeled.any() and (labeled != rows).any():
        labeled, few_outcomes, outcome_covers = _protect(sample, groupings, labeled, covers)
    shown = []
    for grouping, is_tiny, has_few_outcomes in zip(groupings, tiny, few_outcomes, strict=True):
        names = np.array(grouping.names, dtype=object)
        withheld = dict.fromkeys(names[is_tiny], f"it has {_TOO_FEW}")
        outcomes = dict.fromkeys(names[has_few_outcomes], f"it has the outcomes of {_TOO_FEW}")
        if grouping is groupings[-1]:
            withheld = dict.fromkeys(names[covers], _COVER) | withheld
            outcomes = dict.fromkeys(names[outcome_covers], _COVER) | outcomes
        visible = grouping.only([name for name in grouping.names if name not in withheld])
        outcomes = {name: f"withheld for group {name}: {why}" for name, why in outcomes.items() if name not in withheld}
        is_hidden = np.array([*(name in outcomes for name in visible.names), True])[visible.codes]
        shown.append(
            ShownGroups(grouping, visible.among(rows), visible.among(labeled & ~is_hidden), withheld, outcomes)
        )
    removed = {f"{(~rows).sum():,} of the rows": ~rows, "A few outcomes": rows & sample.has_outcome & ~labeled}
    why = f"left out of every table, since subtraction would give away the rates of {_TOO_FEW}"
    return shown, [f"{what} are {why}." for what, which in removed.items() if which.any()]


def rows_of_the_median(sample: Sample, shown: list[ShownGroups]) -> np.ndarray:
    """Return the rows whose median may be a threshold. Half of them are selected, so that is a total like any other."""
    rows = np.ones(len(sample), dtype=bool)
    for groups in shown:
        is_rest = groups.decided.codes == UNKNOWN
        is_withheld = is_rest & (groups.listed.codes != UNKNOWN)
        if is_withheld.any() and sample.count_people_among(is_rest) < FEWEST_PEOPLE:
            rows &= ~is_withheld
    return rows if rows.any() else ~rows


def _protect(
    sample: Sample, groupings: list[Grouping], rows: np.ndarray, covers: np.ndarray
) -> tuple[np.ndarray, list[np.ndarray], np.ndarray]:
    """Return the rows that may count, each grouping's tiny groups, and the covers, which include those given."""
    tiny = [np.zeros(len(grouping.names), dtype=bool) for grouping in groupings]
    while True:
        kept = [grouping.among(rows) for grouping in groupings]
        people = [sample.count_people(grouping) for grouping in kept]
        tiny = [was | ((count > 0) & (count < FEWEST_PEOPLE)) for was, count in zip(tiny, people, strict=True)]
        if len(groupings) == 1 or not any(map(np.any, tiny)):
            return rows, tiny, covers
        pieces = _Pieces(sample, kept, tiny)
        is_small = people[-1] < np.clip(SMALL_SHARE * people[-1].sum(), SMALL_GROUP, _LARGEST_COVER)
        needed = covers | (is_small & ~tiny[-1] & (people[-1] > 0))
        is_exposed = pieces.exposed(needed)
        if not is_exposed.any():
            break
        rows = rows & ~is_exposed[pieces.codes]
    for place in sorted(np.flatnonzero(needed & ~covers), key=lambda place: -people[-1][place]):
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
