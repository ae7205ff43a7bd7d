"""How well the features give the group away."""

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from evenhand.metrics.counts import ratio


def attacker_ber(
    known: sparse.csr_matrix | np.ndarray, known_groups: np.ndarray, new: sparse.csr_matrix, new_groups: np.ndarray
) -> float:
    """Return the balanced error rate of a group-balanced logistic regression that guesses new rows' groups.

    With k groups, 1 − 1/k means that it fails. The rate is NaN if a group is missing on either side.
    """
    groups = np.unique(known_groups)
    if len(groups) < 2 or not np.array_equal(groups, np.unique(new_groups)):
        return np.nan
    # Newton's method needs the square of groups × columns in memory, so it serves two groups only.
    solver = "newton-cholesky" if len(groups) == 2 else "newton-cg"
    guesses = LogisticRegression(class_weight="balanced", solver=solver).fit(known, known_groups).predict(new)
    return float(ratio(np.bincount(new_groups, guesses != new_groups), np.bincount(new_groups))[groups].mean())
