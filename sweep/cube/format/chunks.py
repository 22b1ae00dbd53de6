"""Reading chunks in a way that tells a damaged or lost chunk from one not yet written."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from sweep.cube.format.layout import Layout
from sweep.cube.format.padding import is_padding
from sweep.cube.format.stored_array import Chunk, StoredArray, is_intact
from sweep.cube.storage.folder import Folder
from sweep.cube.variables import ESSENTIAL, GROUPS
from sweep.errors import SweepError

#: Positions along one axis.
Along = np.ndarray | slice


class DamageError(SweepError):
    """A chunk that fails its checksum, or is gone."""


def read_chunks(
    folder: Folder, layout: Layout, arrays: Sequence[StoredArray], chunk: Chunk
) -> list[bytes | None]:
    """The same chunk of each array: of a single one, or of several under one seal.

    None stands for a chunk that is not yet written, or holds only padding. A damaged or lost one
    raises DamageError.
    """
    if is_padding(layout.manifest, arrays[0], chunk):
        return [None]
    keys = [array.key(chunk) for array in arrays]
    found = folder.read(keys)
    expected = True
    if None in found and (group := GROUPS.get(arrays[0].variable)):
        # A seal is written last, so whatever is read after it was seen must be there.
        seal = layout.arrays[group[-1].name]
        if expected := folder.read([seal.key(chunk[: len(seal.shape)])]) != [None]:
            found = folder.read(keys)
    for array, key, data in zip(arrays, keys, found, strict=True):
        # When xarray writes a variable back, Zarr deletes the chunks that hold only the fill.
        may_be_dropped = layout.edited and array.variable.name not in ESSENTIAL
        lost = data is None and expected and not may_be_dropped
        if lost or (data is not None and not is_intact(data)):
            raise DamageError(
                f"{key} in {folder} is damaged or missing. Run the study again to recompute it."
            )
    return found


def gather(folder: Folder, layout: Layout, name: str, labels: Sequence[np.ndarray]) -> np.ndarray:
    """A variable over the product of `labels`, with its fill where the store has no such label."""
    array = layout.arrays[name]
    dims = array.variable.dims
    positions = [layout.manifest.find(dim, axis) for dim, axis in zip(dims, labels, strict=True)]
    return assemble(array, positions, lambda chunk: read_chunks(folder, layout, [array], chunk)[0])


def assemble(
    array: StoredArray, positions: Sequence[np.ndarray], read: Callable[[Chunk], bytes | None]
) -> np.ndarray:
    """An array over the product of `positions`, with its fill at a negative one."""
    values = np.full([len(axis) for axis in positions], array.variable.fill, array.variable.dtype)
    if not values.size:
        return values
    pieces = [_pieces(axis, length) for axis, length in zip(positions, array.chunks, strict=True)]
    for piece in itertools.product(*pieces):
        chunk, targets, sources = zip(*piece, strict=True)
        if (data := read(chunk)) is not None:
            values[outer(targets)] = array.view(data)[outer(sources)]
    return values


def stored_labels(folder: Folder, layout: Layout, dim: str) -> np.ndarray:
    """What a coordinate's chunks hold, which another program may have changed."""
    array = layout.arrays[dim]
    found = [
        read_chunks(folder, replace(layout, edited=False), [array], at) for at in array.all_chunks()
    ]
    return np.concatenate([array.decode(data) for (data,) in found])[: array.shape[0]]


def translate(
    folder: Folder, source: Layout, target: Layout, name: str, chunk: Chunk
) -> np.ndarray:
    """A chunk as the target layout would hold it, put together from the source's chunks."""
    array = target.arrays[name]
    values = array.blank()
    if name in source.arrays:
        parts = zip(array.variable.dims, array.region(chunk), strict=True)
        labels = [target.manifest.axes[dim][part] for dim, part in parts]
        array.trim(chunk, values)[...] = gather(folder, source, name, labels)
    return values


def outer(indices: Sequence[Along]) -> tuple[Along, ...]:
    """`np.ix_`, with slices for the last axes where that is the same and much faster."""
    indices, slices = list(indices), []
    while indices and isinstance(last := _as_slice(indices[-1]), slice):
        slices.append(last)
        indices.pop()
    arrays = [np.r_[along] if isinstance(along, slice) else along for along in indices]
    return (*np.ix_(*arrays), *reversed(slices))


def _as_slice(along: Along) -> Along:
    """Consecutive positions as a slice, and any others as they are."""
    if isinstance(along, slice) or not len(along) or (np.diff(along) != 1).any():
        return along
    return slice(along[0], along[-1] + 1)


def split_by(numbers: np.ndarray) -> list[np.ndarray]:
    """The positions of each distinct number, in order."""
    order = np.argsort(numbers, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(numbers[order])) + 1)


def _pieces(positions: np.ndarray, length: int) -> list[tuple[int, Along, Along]]:
    """For each chunk along an axis: its index, which positions it holds, and where."""
    return [
        (int(positions[held[0]] // length), _as_slice(held), _as_slice(positions[held] % length))
        for held in split_by(positions // length)
        if positions[held[0]] >= 0
    ]
