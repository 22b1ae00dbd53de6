"""Checks that the layout accounts for what lies in the store, before anything is deleted."""

import re
from collections.abc import Collection, Iterable
from typing import Any

import numpy as np

from sweep.cube.format.layout import Layout
from sweep.cube.format.roots import json_object
from sweep.cube.format.stored_array import StoredArray, count_nonzero, is_intact
from sweep.cube.storage.folder import ROOT, Folder
from sweep.cube.variables import SEALED, VARIABLES
from sweep.errors import InputError

ADVICE = "Nothing was changed. Restore the whole store from one backup, or use another store."


def require_accounted_for(folder: Folder, layout: Layout | None, keys: Collection[str]) -> None:
    """Refuse a store whose files, `keys`, hold arrays or results that the layout does not know."""
    if layout:
        require_own_arrays(folder, layout, array_metadata(folder, VARIABLES))
    for seal in (group[-1].name for group in SEALED):
        files = [key for key in keys if re.fullmatch(rf"{seal}/(c\.)?[0-9.]+", key)]
        if _has_unknown_results(folder, layout.arrays.get(seal) if layout else None, files):
            raise InputError(
                f"{folder} holds results that its {ROOT} does not describe: that file is older "
                f"than they are, or damaged. {ADVICE}"
            )


def array_metadata(folder: Folder, names: Iterable[str]) -> dict[str, dict[str, Any]]:
    """The metadata in each array's own folder, where it is there and intact."""
    names = list(names)
    found = map(json_object, folder.read(f"{name}/{ROOT}" for name in names))
    return {name: metadata for name, metadata in zip(names, found, strict=True) if metadata}


def require_own_arrays(folder: Folder, layout: Layout, found: dict[str, dict[str, Any]]) -> None:
    """An array's own metadata may lag behind the layout after a kill, and that is all."""
    for name, metadata in found.items():
        if name not in layout.arrays:
            raise InputError(
                f"{folder} has a folder `{name}` that its {ROOT} does not list, and sweep needs "
                "that name for a variable of its own. Rename the folder."
            )
        try:
            known = layout.arrays[name].follows(
                StoredArray.from_metadata(VARIABLES[name], metadata)
            )
        except (ValueError, KeyError, TypeError):
            known = False
        if not known:
            raise InputError(
                f"`{name}` in {folder} is not laid out as the store's {ROOT} says: another "
                f"program rewrote it, or that file is from another time. {ADVICE}"
            )


def _has_unknown_results(folder: Folder, seal: StoredArray | None, files: list[str]) -> bool:
    """Whether the seal's files mark results that the layout has no place for.

    A kill during growth leaves chunks of another generation. They are copies, so they never seal
    more than the layout's own chunks do. Within the layout's generation, nothing beyond the
    array's edge is ever sealed.
    """
    blocks = {seal.key(block): block for block in seal.all_chunks()} if seal else {}
    inside = in_other_generations = 0
    for key, data in zip(files, folder.read(files), strict=True):
        if data is None or not is_intact(data):
            continue
        if seal and key in blocks:
            values = seal.decode(data)
            inside += (sealed := int(np.count_nonzero(seal.trim(blocks[key], values))))
            if sealed < np.count_nonzero(values):
                return True
        elif sealed := count_nonzero(data):
            if seal and ("/c." in key) == ("/c." in seal.key(())):
                return True
            in_other_generations += sealed
    return in_other_generations > inside
