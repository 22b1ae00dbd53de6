"""The least and the largest eigenvalue of a small symmetric matrix.

Householder reflections make it tridiagonal. The least eigenvalue is then the largest x for which
T − x is positive definite, and the lanes test eight values of x at a time. As with LAPACK, the
error is a few roundings of the matrix's norm.
"""

import math

import numpy as np

from sweep.core.arrays import Floats
from sweep.core.compiling.jit import compiled, inner
from sweep.core.compiling.lanes import (
    LANES,
    above,
    add_product,
    count_bits,
    greater,
    lesser,
    load,
    load_padded,
    repeated,
    store_padded,
    total,
)
from sweep.core.compiling.vectors import aligned_empty, dot, padded

#: Each round cuts the interval of an eigenvalue into nine. These leave a rounding of its length.
ROUNDS = 17
#: A row with a smaller sum of squares, in a matrix whose entries reach about 1, counts as zero.
NEGLIGIBLE = 1e-60
#: What stands in for a pivot that is not positive, so that nothing is divided by zero.
TINY = 1e-290
_NINTHS = np.arange(1, LANES + 1) / (LANES + 1)


@compiled(allocates=True)
def small_spectrum_ends(matrix: Floats) -> tuple[float, float]:
    size, columns, sizes = len(matrix), padded(len(matrix)), repeated(0.0)
    for row in range(size):
        for column in range(0, size, LANES):
            sizes = greater(abs(load(matrix, (row, column), 0.0)), sizes)
    scale = total(sizes)
    if scale == 0:
        return 0.0, 0.0
    room = aligned_empty((size + 4) * columns).reshape(size + 4, columns)
    squares = repeated(0.0)
    for row in range(size):
        for column in range(0, size, LANES):
            entries = load(matrix, (row, column), 0.0) / scale
            store_padded(room, (row, column), entries)
            squares = add_product(squares, entries, entries)
    diagonal, beside = room[size][:size], room[size + 1][:size]
    make_tridiagonal(room, diagonal, beside, room[size + 2], room[size + 3])
    least, largest = tridiagonal_ends(diagonal, beside, math.sqrt(total(squares)))
    return scale * least, scale * largest


@inner()
def make_tridiagonal(
    matrix: Floats, diagonal: Floats, beside: Floats, mirror: Floats, image: Floats
) -> None:
    """Use up `matrix`. beside[i] is the square of T[i, i − 1], and the last two are room."""
    for row in range(len(diagonal) - 1, -1, -1):
        # The reflection in `mirror` leaves only the last of the entries left of the diagonal.
        left = matrix[row][:row]
        diagonal[row] = matrix[row, row]
        beside[row] = square = dot(left, left)
        if row < 2 or square < NEGLIGIBLE:
            continue
        for column in range(0, row, LANES):
            store_padded(mirror, column, load(left, column, 0.0))
        norm = math.copysign(math.sqrt(square), left[row - 1])
        mirror[row - 1] += norm
        scale = 1 / (norm * (left[row - 1] + norm))  # 2/‖mirror‖²

        overlap = repeated(0.0)
        for column in range(0, row, LANES):
            sums = repeated(0.0)
            for other in range(row):
                sums = add_product(sums, load_padded(matrix, (other, column)), mirror[other])
            store_padded(image, column, scale * sums)
            overlap = add_product(overlap, sums, load_padded(mirror, column))
        correction = -scale * scale / 2 * total(overlap)
        for column in range(0, row, LANES):
            along = load_padded(mirror, column)
            store_padded(image, column, add_product(load_padded(image, column), correction, along))
        for column in range(0, row, LANES):
            along, across = -load_padded(mirror, column), -load_padded(image, column)
            for other in range(row):
                entries = add_product(load_padded(matrix, (other, column)), along, image[other])
                store_padded(matrix, (other, column), add_product(entries, across, mirror[other]))


@inner()
def tridiagonal_ends(diagonal: Floats, beside: Floats, bound: float) -> tuple[float, float]:
    """For eigenvalues within ±`bound`. Those of T and of −T are sought side by side."""
    low = low_negated = -bound
    length, ninths = 2 * bound, load_padded(_NINTHS, 0)
    for _ in range(ROUNDS):
        tried, tried_negated = low + length * ninths, low_negated + length * ninths
        # A matrix is positive definite if all the pivots of its elimination are positive.
        pivot = least = pivot_negated = least_negated = repeated(1.0)
        for row in range(len(diagonal)):
            pivot = (diagonal[row] - tried) - beside[row] / pivot
            pivot_negated = (-diagonal[row] - tried_negated) - beside[row] / pivot_negated
            least, least_negated = lesser(pivot, least), lesser(pivot_negated, least_negated)
            pivot, pivot_negated = greater(pivot, TINY), greater(pivot_negated, TINY)
        length /= LANES + 1
        low += length * count_bits(above(least, 0.0))
        low_negated += length * count_bits(above(least_negated, 0.0))
    return low + length / 2, -(low_negated + length / 2)
