"""The array types that the package passes around, and room for large arrays."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Booleans = NDArray[np.bool_]
Indices = NDArray[np.uint64]  # unsigned, so that Numba does not test each for a negative value
Bytes = NDArray[np.uint8]

#: The floats of a cache line.
LINE = 8


def aligned_empty(size: int) -> Floats:
    """A vector that begins on a cache line, so that no eight lanes lie across two."""
    room = np.empty(size + LINE)
    first = -(np.int64(room.ctypes.data) // room.itemsize) % LINE
    return room[first : first + size]


def aligned_like(array: Floats) -> Floats:
    return aligned_empty(array.size).reshape(array.shape)
