"""Counting the rows that are left out, in their groups. Studies and audits both do."""

from collections.abc import Sequence

import pandas as pd

from evenhand.datasets.dataset import LeftOut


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
