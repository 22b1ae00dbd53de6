"""The array types that the package passes around, and room for large arrays."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Booleans = NDArray[np.bool_]
Indices = NDArray[np.uint64]  # unsigned, so that Numba does not test each for a negative value
Bytes = NDArray[np.uint8]

CACHE_LINE = 64


def aligned_like(array: Floats) -> Floats:
    """An empty array of the same shape that begins on a cache line, for vector loops to read."""
    room = np.empty(array.size + CACHE_LINE // array.itemsize)
    first = -room.ctypes.data % CACHE_LINE // array.itemsize
    return room[first : first + array.size].reshape(array.shape)
