"""Row weights. Only their ratios count, so survey weights in the hundreds weaken no penalty."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from evenhand.datasets import Dataset

_ROWS_AT_ONCE = 16_384  # A sparse product visits rows in no order, so it is fast only on as many as the cache holds.


def normalize_weights(rows: Dataset) -> Dataset:
    """Return the rows of positive weight, with weights whose mean is 1, or with none if they are all equal."""
    if rows.weights is None:
        return rows
    if not rows.weights.all():
        rows = rows.take(np.flatnonzero(rows.weights))
    assert rows.weights is not None
    are_equal = rows.weights.min() == rows.weights.max()
    return replace(rows, weights=None if are_equal else rows.weights / rows.weights.mean())


def row_weights(rows: Dataset) -> np.ndarray:
    """Return each row's weight, which is 1 where the rows have none."""
    return np.ones(len(rows)) if rows.weights is None else rows.weights.to_numpy(dtype=float)


def cell_weights(rows: Dataset) -> np.ndarray:
    """Return the total weight of each group's unfavorable and favorable rows, in the shape of ``cell_sizes``."""
    return np.bincount(2 * rows.group_codes + rows.sides, row_weights(rows), 2 * len(rows.group_names)).reshape(-1, 2)


def group_contrast(rows: Dataset) -> np.ndarray:
    """Return the vector whose product with any values is the first group's weighted mean less the second's."""
    first, second = (row_weights(rows) * (rows.group_codes == group) for group in (0, 1))
    return np.asarray(first / first.sum() - second / second.sum())


def weighted_gram(design: sparse.csr_matrix, weights: np.ndarray) -> sparse.csr_matrix:
    """Return Xᵀ·W·X, the matrix of weighted least squares."""
    gram = sparse.csr_matrix((design.shape[1], design.shape[1]))
    for start in range(0, design.shape[0], _ROWS_AT_ONCE):
        rows = design[start : start + _ROWS_AT_ONCE]
        weighted = rows.copy()
        weighted.data *= weights[start : start + _ROWS_AT_ONCE].repeat(np.diff(rows.indptr))
        gram += rows.T.tocsr() @ weighted
    return gram


def count_nearest(weights: np.ndarray, total: float) -> int:
    """Return how many of the first weights have the sum that is nearest a total."""
    return int(np.abs(np.append(0, weights.cumsum()) - total).argmin())
