"""Creating, mending and growing a store, in an order that a kill at any moment cannot harm.

New chunks go under keys that the committed layout does not use. One write of the spare root
commits them, and only then are the old chunks deleted.
"""

import json
import logging
import math
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from sweep.cube.additions import Carried, carry_additions
from sweep.cube.format.chunks import DamageError, gather, read_chunks, stored_labels, translate
from sweep.cube.format.layout import Layout, lay_out
from sweep.cube.format.padding import cut_unpadded, is_padded, written_chunks
from sweep.cube.format.roots import BLANK_ROOT
from sweep.cube.format.stored_array import StoredArray
from sweep.cube.reading.reader import restored
from sweep.cube.storage.folder import PARTIAL, ROOT, SPARE_ROOT, Folder
from sweep.cube.variables import (
    ADAPTIVE,
    COORDINATES,
    RUNS,
    SEALED,
    TABLES,
    TEXT,
    VARIABLES,
    Variable,
)
from sweep.cube.writing.dataset_tables import compute_tables
from sweep.cube.writing.missing import Survey
from sweep.datasets import Shared
from sweep.errors import SweepError

logger = logging.getLogger("sweep")

#: Moving so many runs takes long enough to deserve a word.
MANY_RUNS = 200_000
CHUNK_KEY = re.compile(rf"({'|'.join(VARIABLES)})/((c\.)?[0-9.]+|.*\{PARTIAL})|{ADAPTIVE.name}/c")


def prepare(
    survey: Survey, spec: str, versions: dict[str, str], problems: Mapping[str, Shared]
) -> Layout:
    """Make the surveyed store hold its new manifest. The caller holds the lock."""
    folder, old = survey.folder, survey.old
    new = Layout(survey.manifest, lay_out(survey.manifest, old), spec, versions)
    carried = Carried()
    if old is None:
        folder.write({ROOT: BLANK_ROOT})  # So that a killed creation can start over.
    else:
        carried = carry_additions(folder, old, new.manifest)
        new = replace(new, added=carried.metadata, added_attributes=old.added_attributes)
    _tidy(folder, old)
    _drop(folder, survey.damaged)
    try:
        folder.write(carried.chunks)
        _write_tables(folder, old, new, problems)
        if old:
            folder.write(survey.repairs)
            for group in SEALED:
                _move(folder, old, new, group)
    except SweepError:
        with suppress(SweepError):  # A full disk gets its room back.
            _tidy(folder, old)
        raise
    _update(folder, {SPARE_ROOT: new.root})
    _update(folder, {ROOT: new.root})
    # Readers that ignore the consolidated metadata look for these copies.
    copies = new.metadata | carried.changed_metadata
    _update(folder, {f"{name}/{ROOT}": json.dumps(each).encode() for name, each in copies.items()})
    folder.delete(carried.outdated)
    _tidy(folder, new)
    return new


def _tidy(folder: Folder, layout: Layout | None) -> None:
    """Delete the chunks that the layout does not use: old ones, or those of a killed growth."""
    used: set[str] = set()
    if layout:
        for array in layout.arrays.values():
            used.update(map(array.key, written_chunks(layout.manifest, array)))
    unused = [key for key in folder.all_keys() if key not in used and CHUNK_KEY.fullmatch(key)]
    seals = tuple(f"{group[-1].name}/" for group in SEALED)
    folder.delete(key for key in unused if key.startswith(seals))
    folder.delete(key for key in unused if not key.startswith(seals))


def _drop(folder: Folder, blocks: list[list[str]]) -> None:
    if blocks:
        logger.warning(
            "%s has damaged or missing chunks in %d of its blocks. Their runs are pending again.",
            folder,
            len(blocks),
        )
    for *keys, seal in blocks:
        folder.delete([seal])
        folder.delete(keys)


def _write_tables(
    folder: Folder, old: Layout | None, new: Layout, problems: Mapping[str, Shared]
) -> None:
    """Write the coordinates and tables that are new, moved or damaged."""
    due = [array for array in new.group(COORDINATES + TABLES) if not _is_sound(folder, old, array)]
    values: dict[str, Any] = dict(new.manifest.axes)
    if any(array.variable in TABLES for array in due):
        stored = old or new  # A new store has no dataset besides the given ones.
        values |= compute_tables(
            new.manifest, lambda name: problems.get(name) or _stored_problem(folder, stored, name)
        )
    files = {}
    for array in due:
        cut = partial(cut_unpadded, array) if is_padded(array.variable) else array.cut
        for chunk in written_chunks(new.manifest, array):
            files[array.key(chunk)] = array.encode(cut(values[array.variable.name], chunk))
    folder.write(files)


def _is_sound(folder: Folder, old: Layout | None, array: StoredArray) -> bool:
    if old is None or old.arrays.get(array.variable.name) != array:
        return False
    try:
        if array.variable in COORDINATES:  # xarray overwrites them with those of what it saves.
            name = array.variable.name
            return np.array_equal(stored_labels(folder, old, name), old.manifest.axes[name])
        chunks = written_chunks(old.manifest, array)
        return all(read_chunks(folder, old, [array], at) != [None] for at in chunks)
    except DamageError:
        return False


def _stored_problem(folder: Folder, old: Layout, name: str) -> Shared:
    content, axes = old.manifest.datasets[name], old.manifest.axes
    labels = [np.array([name], TEXT), axes["sample"][: content.stored_rows]]
    try:
        x = gather(folder, old, "x", [*labels, axes["feature"][: content.dim]])
        y = gather(folder, old, "y", labels)
    except DamageError:
        raise SweepError(
            f"The training data in {folder} are damaged. To restore them, run a spec with all of "
            f"its datasets: {', '.join(old.manifest.datasets)}."
        ) from None
    return restored(old.manifest, name, x[0], y[0])


def _move(folder: Folder, old: Layout, new: Layout, group: tuple[Variable, ...]) -> None:
    arrays = new.group(group)
    moved = [
        array
        for array in arrays
        if (before := old.arrays.get(array.variable.name)) is None
        or before.generation != array.generation
    ]
    if not moved:
        return
    if group is RUNS and math.prod(old.arrays[group[-1].name].shape) >= MANY_RUNS:
        logger.info("Rearranging %s for the new grid. This copies its results once.", folder)
    for block in arrays[-1].all_chunks():
        values_of = partial(translate, folder, old, new, chunk=block)
        if values_of(group[-1].name).any():
            folder.write(
                {each.key(block): each.encode(values_of(each.variable.name)) for each in moved}
            )


def _update(folder: Folder, files: dict[str, bytes]) -> None:
    stored = dict(zip(files, folder.read(files), strict=True))
    folder.write({key: data for key, data in files.items() if data != stored[key]})
