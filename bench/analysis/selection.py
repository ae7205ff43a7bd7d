"""Choosing a method's setting for a gap budget. Nothing here is handed a test row."""

from collections.abc import Container, Sequence

import numpy as np

from evenhand.metrics import Counts, Metric
from evenhand.metrics.formulas import accuracy


def choose(validation: Sequence[Counts], gap: Metric, budget: float, useless: Container[int] = ()) -> int:
    """Return the position of the most accurate setting within the budget, or else of the one that comes nearest.

    ``validation`` holds each setting's counts on one seed's validation rows. Each seed chooses for itself, because
    one seed's validation rows are another's test rows. A setting that is near-constant, or whose position is in
    ``useless``, is chosen only if all are.
    """

    def rank(position: int) -> tuple[bool, float, float]:
        counts = validation[position]
        excess = np.nan_to_num(abs(gap.measure(counts)[0]) - budget, nan=np.inf).clip(min=0)
        return bool(counts.near_constant) or position in useless, float(excess), -float(accuracy(counts))

    return min(range(len(validation)), key=rank)
