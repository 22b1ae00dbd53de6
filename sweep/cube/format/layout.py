"""The root's metadata. It describes the whole store, so one write of it commits a change."""

import json
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from sweep.cube.format.padding import fewest_chunks
from sweep.cube.format.stored_array import StoredArray
from sweep.cube.manifest import Manifest
from sweep.cube.variables import ADAPTIVE, GROUPS, OF_DRAW, ROW_NUMBERS, RUNS, VARIABLES, Variable

FORMAT_VERSION = 2
#: Format 2 only adds to format 1, so a store in that format is read as it is.
READABLE_VERSIONS = ("1", "2")
SIGNATURE: dict[str, Any] = {"title": "sweep cube", "format_version": FORMAT_VERSION}

#: The runs in a chunk. Fewer would make too many files, and more would slow each flush.
BLOCK_RUNS = 8192
#: The values in a chunk of any other variable.
CHUNK_VALUES = 65_536
#: A chunk takes all it can of each of these axes in turn.
CHUNK_ORDER = ("feature", "sample", "result", "epsilon", "eta", "seed", "width", "dataset")


@dataclass(frozen=True, eq=False)
class Layout:
    """All that a root says: what the store holds, and how its arrays are laid out."""

    manifest: Manifest
    arrays: dict[str, StoredArray]
    spec: str
    versions: dict[str, str]
    #: The Zarr metadata of the arrays and groups that the user has saved into the store.
    added: dict[str, dict[str, Any]] = field(default_factory=dict)
    added_attributes: dict[str, Any] = field(default_factory=dict)
    #: Whether another program, such as xarray, has written to the store since sweep did.
    edited: bool = False

    def group(self, variables: tuple[Variable, ...]) -> list[StoredArray]:
        """The variables' arrays, less those that came with a later release than the store."""
        return [self.arrays[each.name] for each in variables if each.name in self.arrays]

    @cached_property
    def metadata(self) -> dict[str, dict[str, Any]]:
        # The value of `adaptive` is kept as its fill value: in the root, with no chunk to lose.
        adaptive = StoredArray(ADAPTIVE, (), ()).metadata | {"fill_value": self.manifest.adaptive}
        arrays = {name: array.metadata for name, array in self.arrays.items()}
        return arrays | {ADAPTIVE.name: adaptive}

    @property
    def attributes(self) -> dict[str, Any]:
        provenance = {"spec": self.spec, "versions": json.dumps(self.versions)}
        provenance["method"] = self.manifest.options.method
        return self.added_attributes | SIGNATURE | provenance | {"study": self.manifest.to_json()}

    @cached_property
    def root(self) -> bytes:
        attributes = self.attributes | {"coordinates": ADAPTIVE.name}
        if self.added:
            attributes["added"] = json.dumps(list(self.added))
        return make_root(attributes, self.metadata | self.added)

    def follows(self, earlier: "Layout") -> bool:
        """Whether this layout is the earlier one, or what growth may have made of it."""
        return (
            self.manifest.covers(earlier.manifest)
            and self.manifest.adaptive >= earlier.manifest.adaptive
            and set(self.manifest.all_options) >= set(earlier.manifest.all_options)
            and all(
                name in self.arrays and self.arrays[name].follows(array)
                for name, array in earlier.arrays.items()
            )
        )


def make_root(attributes: dict[str, Any], arrays: dict[str, dict[str, Any]]) -> bytes:
    root = {
        "zarr_format": 3,
        "node_type": "group",
        "attributes": attributes,
        "consolidated_metadata": {"kind": "inline", "must_understand": False, "metadata": arrays},
    }
    return json.dumps(root).encode()


def lay_out(manifest: Manifest, old: Layout | None) -> dict[str, StoredArray]:
    """The arrays that hold the manifest, given the store's present layout.

    An array goes to its next generation if any of its values has to move or to change. The
    arrays under one seal all do so together.
    """
    redrawn = any(entry.recipe for entry in manifest.datasets.values())
    arrays = {
        name: StoredArray(variable, manifest.shape(variable.dims), _chunk_shape(manifest, variable))
        for name, variable in VARIABLES.items()
        if redrawn or variable not in OF_DRAW
    }
    if old is None:
        return arrays
    extended = {
        dim
        for dim, axis in old.manifest.axes.items()
        if np.array_equal(manifest.axes[dim][: len(axis)], axis)
    }
    renumbered = any(
        manifest.datasets[name].row_ranges != entry.row_ranges
        for name, entry in old.manifest.datasets.items()
    )
    moving = {
        GROUPS.get(before.variable, name)
        for name, before in old.arrays.items()
        if not extended.issuperset(before.variable.dims)
        or before.chunks != arrays[name].chunks
        or (renumbered and before.variable in ROW_NUMBERS)
        or (name == "family" and _families(old.manifest) != _families(manifest))
        # Without a seal, nothing tells the new values at a chunk's edge from the old ones.
        or (before.shape != arrays[name].shape and before.variable not in GROUPS)
    }
    for name, before in old.arrays.items():
        moves = GROUPS.get(before.variable, name) in moving
        arrays[name] = replace(arrays[name], generation=before.generation + moves)
    return arrays


def _families(manifest: Manifest) -> list[str]:
    return [entry.family for entry in manifest.datasets.values()]


def _chunk_shape(manifest: Manifest, variable: Variable) -> tuple[int, ...]:
    """Each axis in turn takes what room is left, so a chunk is about half full on any grid."""
    room = BLOCK_RUNS if variable in RUNS else CHUNK_VALUES
    lengths = dict(zip(variable.dims, manifest.shape(variable.dims), strict=True))
    for dim in CHUNK_ORDER:
        if dim in lengths:
            lengths[dim] = min(lengths[dim], room)
            room //= lengths[dim]
    if "feature" in lengths and lengths["dataset"] == 1 and np.ptp(manifest.extents, axis=0).any():
        return fewest_chunks(manifest, CHUNK_VALUES)
    return tuple(lengths.values())
