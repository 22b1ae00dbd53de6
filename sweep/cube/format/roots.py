"""Reading a store's layout from its two roots.

`zarr.json` is for Zarr, and xarray rewrites it whenever it saves a variable. The spare root is
written by sweep alone. Either may have been lost, cut off or restored from a backup.
"""

import json
from dataclasses import replace
from typing import Any

from sweep.cube.format.layout import FORMAT_VERSION, READABLE_VERSIONS, SIGNATURE, Layout, make_root
from sweep.cube.format.stored_array import StoredArray
from sweep.cube.manifest import Manifest
from sweep.cube.storage.folder import LOCK, PARTIAL, ROOT, SPARE_ROOT, Folder
from sweep.cube.variables import ADAPTIVE, COORDINATES, ESSENTIAL, GROUPS, VARIABLES
from sweep.errors import InputError

#: The root of a store that is being created. It is the same in every release.
BLANK_ROOT = make_root(SIGNATURE | {"format_version": 1}, {})
OWN_ATTRIBUTES = {*SIGNATURE, "spec", "versions", "method", "study", "coordinates", "added"}
#: The arrays that every release has written.
REQUIRED = {*ESSENTIAL, *(each.name for each in COORDINATES), "rerun", "events_known"}


class NotAStoreError(InputError):
    """A folder that sweep did not write. It may hold a copy of a cube."""


def read_layout(folder: Folder) -> Layout | None:
    """The store's layout, or None where there is no store yet. Anything else is refused."""
    root, spare = folder.read([ROOT, SPARE_ROOT])
    if root is None and spare is None:
        if all(name == LOCK or name.endswith(PARTIAL) for name in folder.names()):
            return None
        root, spare = folder.read([ROOT, SPARE_ROOT])  # A writer may have begun meanwhile.
    if root == BLANK_ROOT and spare is None:
        return None

    group = json_object(root)
    from_spare = _parse(json_object(spare), folder)
    if root == spare and from_spare:
        return from_spare
    from_root = _parse(group, folder)
    layout = from_spare or from_root
    if layout is None:
        raise _refusal(folder, [group, json_object(spare)], has_spare=spare is not None)
    if from_root and from_root.follows(layout) and not layout.follows(from_root):
        layout = from_root
    if not group or root == json.dumps(group).encode():  # Zarr indents it, and sweep does not.
        return layout
    return replace(
        layout,
        added=_added_groups(group) | layout.added,
        added_attributes=layout.added_attributes | _added_attributes(group),
        edited=True,
    )


def json_object(data: bytes | None) -> dict[str, Any]:
    """The object in a JSON file. It is empty if the file is lost or damaged."""
    try:
        parsed = json.loads(data or b"")
    except ValueError:
        return {}
    return parsed if isinstance(parsed, dict) else {}


def require_known_version(attributes: dict[str, Any], name: object) -> None:
    if (version := str(attributes.get("format_version", FORMAT_VERSION))) not in READABLE_VERSIONS:
        raise InputError(
            f"{name} has format version {version}, and this release reads versions up to "
            f"{FORMAT_VERSION}. Upgrade gd-sweep."
        )


def _parse(group: dict[str, Any], folder: Folder) -> Layout | None:
    """The layout that a root describes, or None unless sweep could have written it."""
    if not _is_signed(group):
        return None
    attributes = group["attributes"]
    require_known_version(attributes, folder)
    try:
        manifest = Manifest.from_json(attributes["study"])
        metadata = group["consolidated_metadata"]["metadata"]
        added = {name: metadata[name] for name in json.loads(attributes.get("added", "[]"))}
        arrays = {
            name: StoredArray.from_metadata(VARIABLES[name], array)
            for name, array in metadata.items()
            if name != ADAPTIVE.name and name not in added
        }
        if arrays.keys() >= REQUIRED and all(
            _fits(each, arrays, manifest) for each in arrays.values()
        ):
            spec, versions = attributes["spec"], json.loads(attributes["versions"])
            return Layout(manifest, arrays, spec, versions, added, _added_attributes(group))
    except (ValueError, KeyError, TypeError):
        pass
    return None


def _fits(array: StoredArray, arrays: dict[str, StoredArray], manifest: Manifest) -> bool:
    """Whether the array has the manifest's shape, and the same blocks as its seal."""
    if group := GROUPS.get(array.variable):
        block = arrays[group[-1].name].chunks
        if array.chunks != (*block, *array.shape[len(block) :]):
            return False
    return array.shape == manifest.shape(array.variable.dims)


def _is_signed(group: dict[str, Any]) -> bool:
    attributes = group.get("attributes")
    return isinstance(attributes, dict) and attributes.get("title") == SIGNATURE["title"]


def _added_attributes(group: dict[str, Any]) -> dict[str, Any]:
    attributes = group.get("attributes") or {}
    return {name: value for name, value in attributes.items() if name not in OWN_ATTRIBUTES}


def _added_groups(group: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """The metadata of the user's subgroups, and of all that lies in them."""
    nodes = (group.get("consolidated_metadata") or {}).get("metadata", {})
    return {
        path: node for path, node in nodes.items() if "/" in path or node["node_type"] == "group"
    }


def _refusal(folder: Folder, roots: list[dict[str, Any]], has_spare: bool) -> InputError:
    kind = InputError if has_spare else NotAStoreError
    if not any(map(_is_signed, roots)):
        return kind(
            f"{folder} holds something other than a sweep store, or its {ROOT} is damaged. "
            "Name another path."
        )
    return kind(
        f"{folder} was saved or changed by another program, or by a later release. Name the "
        "original store, or upgrade gd-sweep. `sweep merge` makes a store from a whole copy."
    )
