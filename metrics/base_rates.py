"""The sampling error that seeds cannot show.

Splits are stratified, so every seed's test rows have the table's own base rates, however far those are from the
population's. The more accurate a classifier, the more of that error its selection rates inherit.
"""

from collections.abc import Callable

import numpy as np

from evenhand.metrics.counts import Counts


def base_rate_shifts(figure: Callable[[Counts], np.ndarray], table: Counts, rates: np.ndarray) -> np.ndarray:
    """Return how far a figure moves when one group's base rate moves by its standard error, for each group in turn.

    The squares sum to that part of the figure's variance (the delta method).

    Parameters
    ----------
    table : Counts
        The whole table. Only its groups and labels count.
    rates : array of shape (..., groups, 2)
        Each group's false and true positive rate. Leading axes hold many classifiers at once.

    Examples
    --------
    >>> table = Counts(np.array([[[50, 0], [50, 0]], [[20, 0], [5, 0]]]), ("a", "b"), privileged=0)
    >>> perfect = np.array([[0, 1], [0, 1]])
    >>> base_rate_shifts(lambda counts: counts.gap(counts.selection_rate), table, perfect).round(3)
    array([ 0.05, -0.08])
    """
    sizes, accepted = table.table.sum(axis=-1), np.nan_to_num(rates)
    decisions = np.stack([1 - accepted, accepted], axis=-1)
    errors = np.sqrt(sizes.prod(axis=-1) / table.sizes.clip(min=1))  # In rows: √(n·p·(1 − p)).
    shifts = []
    for moved in np.diag(errors)[..., np.newaxis] * [-1, 1]:
        up, down = (
            figure(Counts(changed[..., np.newaxis] * decisions, table.names, table.privileged))
            for changed in (sizes + moved, sizes - moved)
        )
        shifts.append(np.nan_to_num(up - down) / 2)
    return np.array(shifts)
