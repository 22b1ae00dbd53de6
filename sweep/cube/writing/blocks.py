"""Putting results into their blocks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from sweep.core.arrays import Integers
from sweep.cube.format.chunks import read_chunks, split_by
from sweep.cube.format.layout import Layout
from sweep.cube.format.stored_array import Chunk, StoredArray
from sweep.cube.storage.folder import Folder
from sweep.cube.variables import Variable


@dataclass(frozen=True, eq=False, slots=True)
class Rows:
    """The values of n runs, starts or cells. A variable that is left out gets its fill."""

    group: tuple[Variable, ...]
    positions: Integers  #: (dims, n) positions on the store's axes
    values: Mapping[str, np.ndarray]  #: (n, ...) for each variable

    @property
    def size(self) -> int:
        """The bytes that it takes up, with what Python spends on each array."""
        return sum(array.nbytes + 160 for array in (self.positions, *self.values.values()))


def write_results(folder: Folder, layout: Layout, batches: Sequence[Rows]) -> None:
    """Write batches of one group. Of two values for a run, the later is kept."""
    arrays = layout.group(batches[0].group)
    seal = arrays[-1]
    positions = np.concatenate([batch.positions for batch in batches], axis=1)
    blocks, places = np.divmod(positions, np.array(seal.chunks)[:, None])
    columns = [_column(array, batches) for array in arrays]
    for rows in split_by(np.asarray(np.ravel_multi_index(blocks, seal.grid))):
        block = tuple(blocks[:, rows[0]].tolist())
        values = [column[rows] for column in columns]
        _write_block(folder, layout, arrays, block, tuple(places[:, rows]), values)


def _column(array: StoredArray, batches: Sequence[Rows]) -> np.ndarray:
    variable = array.variable
    parts = [batch.values.get(variable.name) for batch in batches]
    longest = max(batch.positions.shape[1] for batch in batches)
    fill = np.array(variable.fill, variable.dtype)
    blank = np.broadcast_to(fill, (longest, *array.shape[4:]))
    filled = [
        blank[: batch.positions.shape[1]] if part is None else _padded(part, array)
        for batch, part in zip(batches, parts, strict=True)
    ]
    return np.concatenate(filled, dtype=variable.dtype, casting="unsafe")


def _padded(values: np.ndarray, array: StoredArray) -> np.ndarray:
    """Runs under a lower `max_steps` than the store's largest have shorter curves."""
    if values.shape[1:] == array.shape[4:]:
        return values
    return np.pad(values, [(0, 0), (0, array.shape[4] - values.shape[1])], constant_values=np.nan)


def _write_block(
    folder: Folder,
    layout: Layout,
    arrays: list[StoredArray],
    block: Chunk,
    places: tuple[Integers, ...],
    values: list[np.ndarray],
) -> None:
    """Unseal the runs, write their values, and seal them: none is ever half old and half new."""
    stored = read_chunks(folder, layout, arrays, block)
    seal = arrays[-1]
    sealed = seal.decode(stored[-1])
    if sealed[places].any():
        sealed[places] = seal.variable.fill
        folder.write({seal.key(block): seal.encode(sealed)})

    changed = {}
    for array, before, new in zip(arrays[:-1], stored, values, strict=False):
        chunk = array.decode(before)
        chunk[places] = new
        if (after := array.encode(chunk)) != before:
            changed[array.key(block)] = after
    folder.write(changed)

    sealed[places] = values[-1]
    folder.write({seal.key(block): seal.encode(sealed)})
