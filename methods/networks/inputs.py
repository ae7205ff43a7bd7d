"""Encoded rows, held so that a batch of them passes through a network's first layer quickly."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch.nn import functional

DENSE_WIDTH = 8  # Up to so many columns for each entry of a row, a dense product is the quicker one.


@dataclass(frozen=True, eq=False)
class SparseRows:
    """Rows as the ``places`` and ``values`` of their entries. Shorter rows are filled up with values of 0.

    A product's cost then follows a table's columns, and not its thousands of categories.
    """

    places: Tensor
    values: Tensor

    def __getitem__(self, rows: Tensor) -> "SparseRows":
        return SparseRows(self.places.index_select(0, rows), self.values.index_select(0, rows))

    def __matmul__(self, weights: Tensor) -> Tensor:
        product: Tensor = _SparseProduct.apply(self, weights)  # type: ignore[no-untyped-call]
        return product


@dataclass(frozen=True, eq=False)
class DenseRows:
    """Rows with every column written out."""

    values: Tensor

    def __getitem__(self, rows: Tensor) -> "DenseRows":
        return DenseRows(self.values.index_select(0, rows))

    def __matmul__(self, weights: Tensor) -> Tensor:
        return self.values @ weights


Inputs = SparseRows | DenseRows


def as_inputs(matrix: Any) -> Inputs:
    """Return a matrix in the form that suits it. ``inputs[rows] @ weights`` has a gradient in the weights."""
    rows = sparse.csr_matrix(matrix, dtype=np.float32)
    lengths = np.diff(rows.indptr)
    longest = max(lengths.max(initial=0), 1)
    if rows.shape[1] <= DENSE_WIDTH * longest:
        return DenseRows(torch.from_numpy(rows.toarray()))
    is_entry = np.arange(longest) < lengths[:, np.newaxis]
    places, values = np.zeros(is_entry.shape, dtype=np.int32), np.zeros(is_entry.shape, dtype=np.float32)
    places[is_entry], values[is_entry] = rows.indices, rows.data
    return SparseRows(torch.from_numpy(places), torch.from_numpy(values))


class _SparseProduct(torch.autograd.Function):
    """torch is the quicker on the way forward, and SciPy on the way back."""

    @staticmethod
    def forward(context: Any, rows: SparseRows, weights: Tensor) -> Tensor:
        context.rows, context.width = rows, len(weights)
        return functional.embedding_bag(rows.places, weights.detach(), per_sample_weights=rows.values, mode="sum")

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[None, Tensor]:
        places, values = context.rows.places.numpy(), context.rows.values.numpy()
        starts = np.arange(0, places.size + 1, places.shape[1], dtype=places.dtype)
        transposed = sparse.csc_array((values.ravel(), places.ravel(), starts), shape=(context.width, len(places)))
        return None, torch.from_numpy(transposed @ gradients[0].numpy())
