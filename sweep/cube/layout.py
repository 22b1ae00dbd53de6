"""The root's metadata. It describes the whole store, so one write of it commits a change."""

import json
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from sweep.cube.arrays import Array
from sweep.cube.folders import LOCK, PARTIAL, ROOT, SPARE_ROOT, Folder
from sweep.cube.study import Study
from sweep.cube.variables import ADAPTIVE, GROUPS, RUNS, SEARCHED_DTYPE, VARIABLES, Variable
from sweep.errors import InputError

FORMAT_VERSION = 1
SIGNATURE: dict[str, Any] = {"title": "sweep cube", "format_version": FORMAT_VERSION}

#: The runs in a chunk. Fewer would make too many files, and more would slow each flush.
BLOCK_CELLS = 8192
#: The values in a chunk of any other variable.
CHUNK_VALUES = 65_536
#: A chunk takes all it can of each of these axes in turn.
CHUNK_ORDER = ("feature", "sample", "result", "epsilon", "eta", "seed", "width", "dataset")


@dataclass(frozen=True, eq=False)
class Layout:
    """One committed state of a store."""

    study: Study
    arrays: dict[str, Array]
    spec: str
    versions: dict[str, str]

    def group(self, variables: tuple[Variable, ...]) -> list[Array]:
        """The variables' arrays, less those that came with a later release than the store."""
        return [self.arrays[each.name] for each in variables if each.name in self.arrays]

    @cached_property
    def metadata(self) -> dict[str, dict[str, Any]]:
        # `adaptive` is its own fill value. So it has no chunk to lose, and commits with the root.
        adaptive = Array(ADAPTIVE, (), ()).metadata | {"fill_value": self.study.adaptive}
        arrays = {name: array.metadata for name, array in self.arrays.items()}
        if self.study.adaptive:
            arrays["verdict"]["data_type"] = SEARCHED_DTYPE
        return arrays | {ADAPTIVE.name: adaptive}

    @property
    def attributes(self) -> dict[str, Any]:
        provenance = {"spec": self.spec, "versions": json.dumps(self.versions)}
        return SIGNATURE | provenance | {"study": self.study.to_json()}

    @cached_property
    def root(self) -> bytes:
        return make_root(self.attributes | {"coordinates": ADAPTIVE.name}, self.metadata)


def make_root(attributes: dict[str, Any], arrays: dict[str, dict[str, Any]]) -> bytes:
    root = {
        "zarr_format": 3,
        "node_type": "group",
        "attributes": attributes,
        "consolidated_metadata": {"kind": "inline", "must_understand": False, "metadata": arrays},
    }
    return json.dumps(root).encode()


def read_layout(folder: Folder) -> Layout | None:
    """The store's layout, or None where there is no store yet. Anything else is refused."""
    root = read_root(folder)
    if root is None and set(folder.names()) - {LOCK, ROOT + PARTIAL}:
        root = read_root(folder) or b"{}"  # A writer may have begun meanwhile.
    return None if root is None else parse_layout(root, folder)


def read_root(folder: Folder) -> bytes | None:
    """The root, or its spare if the root is lost or is no longer JSON."""
    (root,) = folder.read([ROOT])
    try:
        json.loads(root or b"")
    except ValueError:
        return folder.read([SPARE_ROOT])[0] or root
    return root


def parse_layout(root: bytes, folder: Folder) -> Layout | None:
    try:
        group = json.loads(root)
        attributes = group["attributes"]
        title, version = attributes["title"], attributes["format_version"]
    except (ValueError, KeyError, TypeError):
        title = None
    if title != SIGNATURE["title"]:
        raise InputError(
            f"{folder} holds something other than a sweep store, or its {ROOT} is damaged. "
            "Name another path."
        )
    if version != FORMAT_VERSION:
        raise InputError(
            f"{folder} has format version {version}, and this release reads version "
            f"{FORMAT_VERSION}. Upgrade gd-sweep."
        )
    if "study" not in attributes:
        return None
    try:
        study = Study.from_json(attributes["study"])
        metadata = group["consolidated_metadata"]["metadata"]
        arrays = {
            name: Array.from_metadata(VARIABLES[name], array)
            for name, array in metadata.items()
            if name != ADAPTIVE.name
        }
        as_written = all(
            array.shape == study.shape(array.variable.dims)
            and metadata[name]["chunk_key_encoding"] == array.metadata["chunk_key_encoding"]
            for name, array in arrays.items()
        )
        if as_written:
            return Layout(study, arrays, attributes["spec"], json.loads(attributes["versions"]))
    except (ValueError, KeyError, TypeError):
        pass
    raise InputError(
        f"{folder} was saved or changed by another program, or by a later release. "
        "Name the original store, upgrade gd-sweep, or open it with xarray.open_zarr."
    )


def lay_out(study: Study, old: Layout | None) -> dict[str, Array]:
    """Arrays for the study. Those of one group move together, or stay where they are."""
    arrays = {
        name: Array(variable, study.shape(variable.dims), _chunk_shape(study, variable))
        for name, variable in VARIABLES.items()
    }
    if old is None:
        return arrays
    extended = {
        dim
        for dim, axis in old.study.axes.items()
        if np.array_equal(study.axes[dim][: len(axis)], axis)
    }
    moving = {
        GROUPS.get(before.variable, name)
        for name, before in old.arrays.items()
        if not extended.issuperset(before.variable.dims)
        or before.chunks != arrays[name].chunks
        # Without a seal, nothing tells the new values at a chunk's edge from the old ones.
        or (before.shape != arrays[name].shape and before.variable not in GROUPS)
    }
    for name, before in old.arrays.items():
        moves = GROUPS.get(before.variable, name) in moving
        arrays[name] = replace(arrays[name], generation=before.generation + moves)
    return arrays


def _chunk_shape(study: Study, variable: Variable) -> tuple[int, ...]:
    """As all axes share the room, chunks are about half full or more for any shape of grid."""
    room = BLOCK_CELLS if variable in RUNS else CHUNK_VALUES
    lengths = dict(zip(variable.dims, study.shape(variable.dims), strict=True))
    for dim in CHUNK_ORDER:
        if dim in lengths:
            lengths[dim] = min(lengths[dim], room)
            room //= lengths[dim]
    return tuple(lengths.values())
