"""The rates that a constraint compares, stated over cells. A cell is a group and a label, numbered 2·group + label."""

import numpy as np

from evenhand.datasets import Dataset
from evenhand.methods.constraints import Constraint
from evenhand.methods.inputs import require_both_labels
from evenhand.methods.solvers.teacher.problem import COUNTED_LABELS


def cell_numbers(rows: Dataset) -> np.ndarray:
    """Return each row's cell."""
    return np.asarray(2 * rows.group_codes + rows.y.to_numpy())


def rate_members(constraint: Constraint, rows: Dataset) -> np.ndarray:
    """Return 1 where a cell counts toward a rate, in the shape (cells, kinds of rate, groups).

    Equalized odds has two kinds, the false and the true positive rate. The other constraints have one.
    """
    if constraint != "demographic-parity":
        require_both_labels(rows, "its error rates cannot be matched")
    groups = len(rows.group_names)
    members = np.einsum("gh,kl->glkh", np.eye(groups), COUNTED_LABELS[constraint])
    return np.asarray(members.reshape(2 * groups, -1, groups))
