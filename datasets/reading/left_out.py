"""Counting the rows that are left out, in their groups. Studies and audits both do."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from evenhand.datasets.dataset import LeftOut
from evenhand.datasets.errors import InputError, listed
from evenhand.datasets.reading.groups import column_of, form_groups


def groups_and_left_out(
    table: pd.DataFrame, label: str, protected: Sequence[str]
) -> tuple[pd.Series, list[str], tuple[LeftOut, ...]]:
    """Return the groups of the rows that have a label and a group, the protected columns, and the other rows."""
    sources = list(dict.fromkeys(column_of(attribute, table) for attribute in protected))
    lacks = table[[*sources, label]].isna()
    is_left_out = lacks.any(axis="columns")
    if is_left_out.all():
        raise InputError(f"No row has a value in each of the columns {listed(lacks)}.")
    groups = form_groups(table[sources].dropna(), protected)[0]
    reasons = lacks[is_left_out].idxmax(axis="columns").map(lambda name: f"without {name!r}")
    return groups[table.index[~is_left_out]].cat.remove_unused_categories(), sources, count_left_out(reasons, groups)


def count_left_out(reasons: pd.Series, groups: pd.Series) -> tuple[LeftOut, ...]:
    """Return how many rows each reason takes from each group. A row that ``groups`` lacks has an unknown one.

    Examples
    --------
    >>> count_left_out(pd.Series(["without 'hired'"] * 3), pd.Series(["f", "f"]))
    (LeftOut(reason="without 'hired'", group='f', rows=2), LeftOut(reason="without 'hired'", group=None, rows=1))
    """
    rows = pd.DataFrame({"reason": reasons, "group": groups.reindex(reasons.index).astype("str")})
    counts = rows.groupby(["reason", "group"], dropna=False).size()
    return tuple(LeftOut(reason, None if pd.isna(group) else group, n) for (reason, group), n in counts.items())


def describe_left_out(left_out: Sequence[LeftOut]) -> str:
    """Return the counts as a list in words.

    Examples
    --------
    >>> describe_left_out([LeftOut("without 'hired'", "f", 2), LeftOut("without 'sex'", None, 1)])
    "2 of 'f' without 'hired', 1 without 'sex'"
    """
    return ", ".join(
        f"{part.rows:,} {part.reason}" if part.group is None else f"{part.rows:,} of {part.group!r} {part.reason}"
        for part in left_out
    )


def warn_of_left_out(left_out: Sequence[LeftOut], groups: pd.Series) -> list[str]:
    """Return a warning if the rows left out could move a group's rate by over 0.01, and by more than chance does."""
    used = groups.value_counts(sort=False).to_dict()
    shifts = {}
    for name in dict.fromkeys([*used, *(part.group for part in left_out if part.group is not None)]):
        size, lost = used.get(name, 0), sum(part.rows for part in left_out if part.group in (name, None))
        if not size or lost / (size + lost) > max(0.01, 0.5 / np.sqrt(size)):
            shifts[name] = lost / (size + lost)
    if not shifts:
        return []
    worst = max(shifts, key=shifts.__getitem__)
    effect = f"They could move a rate of {worst!r} by up to {shifts[worst]:.2f}."
    effect = effect if worst in used else f"No row of {worst!r} remains."
    return [f"Rows that are left out could change the findings: {describe_left_out(left_out)}. {effect}"]
