"""The operations on whole vectors that the other compiled loops share."""

from typing import Any

import numpy as np

from sweep.core import arrays
from sweep.core.arrays import Floats
from sweep.core.compiling.jit import inner
from sweep.core.compiling.lanes import (
    HALF,
    LANES,
    add_product,
    load,
    load_padded,
    repeated,
    store,
    store_padded,
    total,
)

#: An entry of `Indices` or `Bytes` as an ordinary number. Numba adds the two kinds as floats.
signed: Any = np.int64
#: An index that Numba need not test for a negative value.
unsigned: Any = np.uint64
aligned_empty = inner(allocates=True)(arrays.aligned_empty)

#: Up to this many multiplications, calling BLAS costs more than it saves.
TINY_PRODUCT = 2**14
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
    """vector += factor·change. Entries that `change` lacks count as 0. Both may be matrices."""
    whole = min(vector.size, change.size) // LANES
    for block in range(whole):
        entries, changes = load_padded(vector, LANES * block), load_padded(change, LANES * block)
        store_padded(vector, LANES * block, add_product(entries, factor, changes))
    for index in range(LANES * whole, vector.size, LANES):
        entries, changes = load(vector, index, 0.0), load(change, index, 0.0)
        store(vector, index, add_product(entries, factor, changes))


@inner()
def block_rows(rows: int, each: int) -> int:
    """How many of `rows` to give BLAS at a time, if each takes so many multiplications."""
    most = SMALL_PRODUCT // each
    return most if 64 <= most < rows else rows


@inner()
def multiply(left: Floats, right: Floats, product: Floats) -> None:
    """Set `product` to left @ right."""
    if len(left) * right.size <= TINY_PRODUCT:
        multiply_by_lanes(left, right, product)
    else:
        multiply_by_blas(left, right, product)


@inner()
def multiply_by_lanes(left: Floats, right: Floats, product: Floats) -> None:
    last = len(left) - 1
    # Four rows are summed side by side. Past the end, the last one is done again.
    for k0 in range(0, len(left), HALF):
        k1, k2, k3 = min(k0 + 1, last), min(k0 + 2, last), min(k0 + 3, last)
        k1, k2, k3 = unsigned(k1), unsigned(k2), unsigned(k3)
        for column in range(0, right.shape[1], LANES):
            s0 = s1 = s2 = s3 = repeated(0.0)
            for i in range(len(right)):
                # Lanes past the end of the row are never stored, so they may hold the next one.
                row = load(right, i * right.shape[1] + column, 0.0)
                s0, s1 = add_product(s0, left[k0, i], row), add_product(s1, left[k1, i], row)
                s2, s3 = add_product(s2, left[k2, i], row), add_product(s3, left[k3, i], row)
            store(product, (k0, column), s0)
            store(product, (k1, column), s1)
            store(product, (k2, column), s2)
            store(product, (k3, column), s3)


@inner(allocates=True)
def multiply_by_blas(left: Floats, right: Floats, product: Floats) -> None:
    rows = block_rows(len(left), right.size)
    for top in range(0, len(left), rows):
        np.dot(left[top : top + rows], right, product[top : top + rows])
