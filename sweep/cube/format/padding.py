"""Training data of different sizes share one array, whose padding takes no room.

A chunk that would hold only padding is never written, and reads as the fill.
"""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from sweep.cube.format.stored_array import Chunk, StoredArray
from sweep.cube.manifest import Manifest
from sweep.cube.variables import Variable


def is_padded(variable: Variable) -> bool:
    """Whether the variable is over (dataset, sample) or (dataset, sample, feature)."""
    return variable.dims[1:2] == ("sample",)


def is_padding(manifest: Manifest, array: StoredArray, chunk: Chunk) -> bool:
    """Whether no dataset reaches into this chunk."""
    if not is_padded(array.variable):
        return False
    datasets, *parts = array.region(chunk)
    corner = [part.start for part in parts]
    return not (manifest.extents[datasets, : len(parts)] > corner).all(axis=1).any()


def written_chunks(manifest: Manifest, array: StoredArray) -> Iterator[Chunk]:
    """The array's chunks, less those that are only padding."""
    if not is_padded(array.variable):
        return array.all_chunks()
    counts = -(-manifest.extents[:, : len(array.chunks) - 1] // array.chunks[1:])
    chunks = (
        (place // array.chunks[0], *rest)
        for place, count in enumerate(counts.tolist())
        for rest in itertools.product(*map(range, count))
    )
    return iter(dict.fromkeys(chunks))


def cut_unpadded(array: StoredArray, values: Sequence[np.ndarray], chunk: Chunk) -> np.ndarray:
    """One chunk of the array, from the values of each dataset at its own size."""
    padded, (datasets, *parts) = array.blank(), array.region(chunk)
    for place, each in enumerate(values[datasets]):
        inside = each[tuple(parts)]
        padded[place][tuple(slice(length) for length in inside.shape)] = inside
    return padded


def fewest_chunks(manifest: Manifest, values: int) -> tuple[int, int, int]:
    """The chunk of `x`, of one dataset and at most so many values, that makes the fewest files."""
    samples, features = manifest.shape(("sample", "feature"))
    widths = [min(2**power, features) for power in range(values.bit_length())]
    shapes = [(min(values // width, samples), width) for width in reversed(widths)]
    best = min(shapes, key=lambda shape: (-(-manifest.extents // shape)).prod(axis=1).sum())
    return 1, *best
