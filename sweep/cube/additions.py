"""The variables that a user has saved into the store with `to_zarr(store, mode="a")`.

They open with the cube. When an axis grows they keep their labels, with NaN at the new ones.
"""

import json
import logging
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import xarray as xr
from zarr.storage import MemoryStore

from sweep.cube.format.accounting import array_metadata
from sweep.cube.format.chunks import DamageError, stored_labels
from sweep.cube.format.layout import Layout, make_root
from sweep.cube.format.zarr_view import open_view, with_object_text
from sweep.cube.manifest import Manifest
from sweep.cube.storage.folder import LOCK, PARTIAL, ROOT, Folder
from sweep.cube.variables import ADAPTIVE, COORDINATES, VARIABLES
from sweep.errors import InputError, SweepError

logger = logging.getLogger("sweep")

Metadata = dict[str, dict[str, Any]]


@dataclass
class Carried:
    """How the user's variables get into a new layout."""

    metadata: Metadata = field(default_factory=dict)  #: of all of them, for the root
    chunks: dict[str, bytes] = field(default_factory=dict)  #: to write before the commit
    changed_metadata: Metadata = field(default_factory=dict)  #: to write after the commit
    outdated: list[str] = field(default_factory=list)  #: the keys to delete at the end


def with_additions(cube: xr.Dataset, folder: Folder, layout: Layout) -> xr.Dataset:
    """The cube and the user's variables. One that cannot join it is left out with a warning."""
    for name, metadata in _find(folder, layout)[0].items():
        if metadata["node_type"] == "array" and "/" not in name:
            try:
                saved = _open(folder, layout, name, metadata)
                cube = cube.assign({name: _on_axes(saved, layout.manifest).variable})
            except (ValueError, KeyError, TypeError) as error:
                logger.warning("`%s` in %s is left out of the cube: %s", name, folder, error)
    return cube


def carry_additions(folder: Folder, old: Layout, manifest: Manifest) -> Carried:
    """Lay the user's variables out on the manifest's axes. Nothing is written yet."""
    found, own_metadata = _find(folder, old)
    carried = Carried(metadata=found)
    for name, metadata in found.items():
        dims = set(metadata.get("dimension_names") or ()) & manifest.axes.keys()
        if "/" in name or not dims:
            continue
        if not all(np.array_equal(_labels(folder, old, dim), manifest.axes[dim]) for dim in dims):
            try:
                files = _files(_on_axes(_open(folder, old, name, metadata), manifest), metadata)
            except (ValueError, KeyError, TypeError, RuntimeError) as error:
                raise InputError(
                    f"Cannot put your variable `{name}` on the axes of {folder}: {error} "
                    "Move its folder out of the store, and run again."
                ) from None
            found[name] = json.loads(files.pop(f"{name}/{ROOT}"))
            carried.chunks |= files
            carried.outdated += [
                key
                for key in folder.all_keys()
                if key.startswith(f"{name}/") and key not in files and key != f"{name}/{ROOT}"
            ]
        if found[name] != own_metadata[name]:
            carried.changed_metadata[name] = found[name]
    return carried


def _find(folder: Folder, layout: Layout) -> tuple[Metadata, Metadata]:
    """The metadata of the user's nodes that fit the layout, and what their own folders say."""
    names = set(folder.names()) - {*VARIABLES, ADAPTIVE.name, ROOT, LOCK}
    own = array_metadata(folder, sorted(name for name in names if not name.endswith(PARTIAL)))
    found = {}
    for name, metadata in own.items():
        # After a kill, the root can hold the grown variable's metadata before its folder does.
        candidates = (metadata, layout.added.get(name, {}))
        if fitting := [each for each in candidates if _fits(each, layout.manifest)]:
            found[name] = fitting[0]
    nested = {path: node for path, node in layout.added.items() if path.split("/")[0] in found}
    return nested | found, own


def _fits(metadata: dict[str, Any], manifest: Manifest) -> bool:
    sizes = zip(metadata.get("dimension_names") or (), metadata.get("shape", ()), strict=False)
    return "node_type" in metadata and all(
        size == len(manifest.axes[dim]) for dim, size in sizes if dim in manifest.axes
    )


def _open(folder: Folder, layout: Layout, name: str, metadata: dict[str, Any]) -> xr.DataArray:
    """The variable, still lazy, under the labels that it was saved with."""
    (own,) = folder.read([f"{name}/{ROOT}"])
    read = partial(_read, folder, make_root({}, {name: metadata}), own)
    saved = with_object_text(open_view(read))[name]
    dims = [each.name for each in COORDINATES if each.name in saved.dims]
    return saved.assign_coords({dim: _labels(folder, layout, dim) for dim in dims})


def _read(folder: Folder, root: bytes, own_metadata: bytes | None, key: str) -> bytes | None:
    if key == ROOT:
        return root
    name = key.partition("/")[0]
    (data,) = folder.read([key])
    if data is None and folder.read([f"{name}/{ROOT}"]) != [own_metadata]:
        raise SweepError(f"`{name}` in {folder} has changed since it was opened. Open it again.")
    return data


def _labels(folder: Folder, layout: Layout, dim: str) -> np.ndarray:
    """An axis in the order of the user's variables: xarray saves their labels over the store's."""
    try:
        if dim in layout.arrays:
            return stored_labels(folder, layout, dim)
    except DamageError:
        pass
    return layout.manifest.axes[dim]


def _on_axes(saved: xr.DataArray, manifest: Manifest) -> xr.DataArray:
    for dim in (str(dim) for dim in saved.dims if dim in manifest.axes):
        labels, axis = saved[dim].values, manifest.axes[dim]
        if (manifest.find(dim, labels) < 0).any():
            raise ValueError(f"It was saved with labels of `{dim}` that the store does not have.")
        if not np.array_equal(labels, axis):
            saved = saved.astype(float) if saved.dtype == bool else saved
            blank = {"fill_value": ""} if saved.dtype == object else {}
            saved = saved.assign_coords({dim: labels}).reindex({dim: axis}, **blank)  # type: ignore[arg-type]
    return saved


def _files(values: xr.DataArray, before: dict[str, Any]) -> dict[str, bytes]:
    """The variable's metadata and chunks, under keys that its old chunks do not use."""
    spelling = "default" if before["chunk_key_encoding"]["name"] == "v2" else "v2"
    keys = {"name": spelling, "configuration": {"separator": "."}}
    files: dict[str, Any] = {}
    xr.Dataset({values.name: values.variable}).drop_encoding().to_zarr(
        MemoryStore(files),
        encoding={values.name: {"chunk_key_encoding": keys}},
        zarr_format=3,
        consolidated=False,
        write_empty_chunks=True,
    )
    return {key: data.to_bytes() for key, data in files.items() if key != ROOT}
