"""The root's metadata. It describes the whole store, so one write of it commits a change."""

import json
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from sweep.cube.arrays import Array
from sweep.cube.study import Study
from sweep.cube.variables import ADAPTIVE, GROUPS, RUNS, VARIABLES, Variable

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
    #: The Zarr metadata of the arrays and groups that the user has saved into the store.
    added: dict[str, dict[str, Any]] = field(default_factory=dict)
    added_attributes: dict[str, Any] = field(default_factory=dict)
    #: Whether another program, such as xarray, has written to the store since sweep did.
    edited: bool = False

    def group(self, variables: tuple[Variable, ...]) -> list[Array]:
        """The variables' arrays, less those that came with a later release than the store."""
        return [self.arrays[each.name] for each in variables if each.name in self.arrays]

    @cached_property
    def metadata(self) -> dict[str, dict[str, Any]]:
        # `adaptive` is its own fill value. So it has no chunk to lose, and commits with the root.
        adaptive = Array(ADAPTIVE, (), ()).metadata | {"fill_value": self.study.adaptive}
        arrays = {name: array.metadata for name, array in self.arrays.items()}
        return arrays | {ADAPTIVE.name: adaptive}

    @property
    def attributes(self) -> dict[str, Any]:
        provenance = {"spec": self.spec, "versions": json.dumps(self.versions)}
        return self.added_attributes | SIGNATURE | provenance | {"study": self.study.to_json()}

    @cached_property
    def root(self) -> bytes:
        attributes = self.attributes | {"coordinates": ADAPTIVE.name}
        if self.added:
            attributes["added"] = json.dumps(list(self.added))
        return make_root(attributes, self.metadata | self.added)

    def follows(self, earlier: "Layout") -> bool:
        """Whether this layout is the earlier one, or what growth may have made of it."""
        return (
            self.study.covers(earlier.study)
            and self.study.adaptive >= earlier.study.adaptive
            and set(self.study.plans) >= set(earlier.study.plans)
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
