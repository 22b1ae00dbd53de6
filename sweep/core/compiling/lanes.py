"""Eight floats at a time, for loops that are too short for the compiler to vectorise well.

In compiled code a value of `Lanes` lives in vector registers, and each function here is a few
instructions. The NumPy bodies say what they mean, and run when Numba is switched off.

Lanes take `+`, `-`, `*`, `/` and `abs`, and a float stands for itself in every lane. A comparison
gives `Bits`: a whole number whose bit l is the answer for lane l. Arrays must be C-contiguous. An
index names the first of eight entries along the last axis, and is never negative. With a single
number as its index, a matrix counts as one long row.
"""

from typing import Any

import numpy as np
from numba import types

from sweep.core.arrays import Floats, Indices
from sweep.core.compiling import instructions
from sweep.core.compiling.instructions import built_from

Lanes = Any
Bits = int
Index = int | tuple[int, ...]

LANES = instructions.LANES
HALF = LANES // 2
ALL_LANES: Bits = 2**LANES - 1
_BIT_OF_LANE = 2 ** np.arange(LANES)


def _from(array: Floats, index: Index) -> Floats:
    if not isinstance(index, tuple):
        return array.ravel()[index : index + LANES]
    *row, first = index
    return array[tuple(row)][first : first + LANES]


@built_from(instructions.load)
def load(array: Floats, index: Index, beyond: float) -> Lanes:
    """Eight entries. Lanes past the end of the row are `beyond`."""
    return np.append(_from(array, index), [beyond] * LANES)[:LANES]


@built_from(instructions.store, types.none)
def store(array: Floats, index: Index, lanes: Lanes) -> None:
    """Set eight entries, or as many as the row has left."""
    entries = _from(array, index)
    entries[:] = repeated(lanes)[: len(entries)]


@built_from(instructions.load_padded)
def load_padded(array: Floats, index: Index) -> Lanes:
    """A quicker `load`, from a row that surely has eight entries left."""
    return _from(array, index).reshape(LANES).copy()


@built_from(instructions.store_padded, types.none)
def store_padded(array: Floats, index: Index, lanes: Lanes) -> None:
    """A quicker `store`, into a row that surely has eight entries left."""
    _from(array, index).reshape(LANES)[:] = lanes


@built_from(instructions.add_padded, types.none)
def add_padded(array: Floats, index: Index, lanes: Lanes) -> None:
    """Like `store_padded`, but it adds the lanes to the entries."""
    _from(array, index).reshape(LANES)[:] += lanes


@built_from(instructions.gather)
def gather(vector: Floats, places: Indices, first: int) -> Lanes:
    """The entries of `vector` at the eight `places` from `first` on."""
    return vector[places[first : first + LANES]]


@built_from(instructions.scatter, types.none)
def scatter(vector: Floats, places: Indices, first: int, lanes: Lanes) -> None:
    """Set the entries that `gather` would read."""
    vector[places[first : first + LANES]] = lanes


@built_from(instructions.repeated)
def repeated(value: float) -> Lanes:
    return np.full(LANES, value)


@built_from(instructions.add_product)
def add_product(total: Lanes, left: Lanes, right: Lanes) -> Lanes:
    """total + left·right, with one rounding where the processor can."""
    return total + left * right


@built_from(instructions.above, types.int64)
def above(left: Lanes, right: Lanes) -> Bits:
    return int(_BIT_OF_LANE @ (repeated(left) > right))


@built_from(instructions.at_least, types.int64)
def at_least(left: Lanes, right: Lanes) -> Bits:
    return int(_BIT_OF_LANE @ (repeated(left) >= right))


@built_from(instructions.where)
def where(bits: Bits, chosen: Lanes, otherwise: Lanes) -> Lanes:
    return np.where(_BIT_OF_LANE & bits, chosen, otherwise)


@built_from(instructions.greater)
def greater(left: Lanes, right: Lanes) -> Lanes:
    """The greater in each lane, and `right` where either is NaN."""
    return np.where(left > right, left, right)


@built_from(instructions.lesser)
def lesser(left: Lanes, right: Lanes) -> Lanes:
    """The lesser in each lane, and `right` where either is NaN."""
    return np.where(left < right, left, right)


@built_from(instructions.total, types.float64)
def total(lanes: Lanes) -> float:
    """The sum over the lanes."""
    return lanes.sum()


@built_from(instructions.totals)
def totals(vector: Floats, first: int) -> Lanes:
    """The sums of the rows of the 8 × 8 matrix that lies row by row from `first` on."""
    return vector[first : first + LANES**2].reshape(LANES, LANES).sum(axis=1)


@built_from(instructions.transpose, types.none)
def transpose(vector: Floats, upper: int, lower: int) -> None:
    """Transpose the 8 × 8 matrix that has four rows from `upper` on, and four from `lower` on."""
    places = np.add.outer([upper, lower], np.arange(HALF * LANES)).reshape(LANES, LANES)
    vector[places] = vector[places.T]


@built_from(instructions.count_bits, types.int64)
def count_bits(bits: Bits) -> int:
    return int(bits).bit_count()


@built_from(instructions.lowest_bit, types.int64)
def lowest_bit(bits: Bits) -> int:
    """The first lane whose bit is set."""
    return (int(bits) & -int(bits)).bit_length() - 1
