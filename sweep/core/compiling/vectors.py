"""The operations on whole vectors that the other compiled loops share."""

from typing import Any

import numpy as np

from sweep.core import arrays
from sweep.core.arrays import Floats
from sweep.core.compiling.jit import inner
from sweep.core.compiling.lanes import LANES, add_product, load, repeated, store, total

#: An entry of `Indices` or `Bytes` as an ordinary number. Numba adds the two kinds as floats.
signed: Any = np.int64
aligned_empty = inner(allocates=True)(arrays.aligned_empty)

#: OpenBLAS does up to this many multiplications without first copying the matrices.
SMALL_PRODUCT = 10**6
#: Sums of squares are taken over about this many rows at a time, so that they stay in cache.
BLOCK = 512


@inner()
def padded(size: int) -> int:
    """The least multiple of `LANES` that is at least `size`."""
    return (size + LANES - 1) // LANES * LANES


@inner(allocates=True)
def aligned_zeros(size: int) -> Floats:
    vector = aligned_empty(size)
    fill(vector, 0.0)
    return vector


@inner()
def fill(vector: Floats, value: float) -> None:
    for index in range(0, len(vector), LANES):
        store(vector, index, value)


@inner()
def dot(left: Floats, right: Floats) -> float:
    """Of as many entries as `left` has. Those that `right` lacks count as 0."""
    sums = repeated(0.0)
    for index in range(0, len(left), LANES):
        sums = add_product(sums, load(left, index, 0.0), load(right, index, 0.0))
    return total(sums)


@inner()
def add_multiple(vector: Floats, factor: float, change: Floats) -> None:
    """vector += factor·change. Entries that `change` lacks count as 0."""
    for index in range(0, len(vector), LANES):
        entries, changes = load(vector, index, 0.0), load(change, index, 0.0)
        store(vector, index, add_product(entries, factor, changes))


@inner(allocates=True)
def add_matrix(matrix: Floats, change: Floats) -> None:
    add_multiple(matrix.ravel(), 1.0, change.ravel())


@inner()
def block_rows(rows: int, each: int) -> int:
    """How many of `rows` to give BLAS at a time, if each takes so many multiplications."""
    most = SMALL_PRODUCT // each
    return most if 64 <= most < rows else rows


@inner(allocates=True)
def multiply(left: Floats, right: Floats, product: Floats) -> None:
    """Set `product` to left @ right."""
    rows = block_rows(len(left), right.size)
    for top in range(0, len(left), rows):
        np.dot(left[top : top + rows], right, product[top : top + rows])


def square_of(rows: Floats) -> Floats:
    """rowsᵀ·rows. For one array NumPy uses the symmetry, which pays only in large products."""
    return rows.T @ (rows.copy() if rows.size * rows.shape[1] <= SMALL_PRODUCT else rows)
