"""The fairness constraints, and the rates that each compares. A cell is a group and a label: 2·group + label."""

from typing import Literal

import numpy as np

from evenhand.datasets import Dataset
from evenhand.methods.inputs import require_both_labels

Constraint = Literal["demographic-parity", "equal-opportunity", "equalized-odds"]
COUNTED_LABELS = {
    "demographic-parity": [[1, 1]],
    "equal-opportunity": [[0, 1]],
    "equalized-odds": [[1, 0], [0, 1]],
}
"""For each kind of rate that a constraint compares, whether it counts unfavorable and favorable rows."""


def cell_numbers(rows: Dataset) -> np.ndarray:
    """Return each row's cell."""
    return np.asarray(2 * rows.group_codes + rows.sides.to_numpy())


def require_rates(constraint: Constraint, rows: Dataset) -> None:
    """Raise Unsupported if a constraint compares error rates, and a group lacks one of the labels."""
    if constraint != "demographic-parity":
        require_both_labels(rows, "its error rates cannot be matched")


def rate_members(constraint: Constraint, rows: Dataset) -> np.ndarray:
    """Return 1 where a cell counts toward a rate, in the shape (cells, kinds of rate, groups).

    Equalized odds has two kinds, the false and the true positive rate. The other constraints have one.
    """
    require_rates(constraint, rows)
    groups = len(rows.group_names)
    members = np.einsum("gh,kl->glkh", np.eye(groups), COUNTED_LABELS[constraint])
    return np.asarray(members.reshape(2 * groups, -1, groups))
