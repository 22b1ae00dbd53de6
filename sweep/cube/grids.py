"""The grids that specs asked for. A store's axes are their union, which can hold further runs."""

from typing import Any

import numpy as np

from sweep.cube.variables import RUN_DIMS, TEXT

#: The labels of each axis of a run.
Grid = dict[str, np.ndarray]


def union(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    if np.array_equal(first, second):
        return first
    # np.union1d would hash the labels, which takes seconds for millions of seeds.
    both = np.sort(np.concatenate([first, second]), kind="stable")
    return both[np.append(True, both[1:] != both[:-1])]


def with_grid(grids: tuple[Grid, ...], new: Grid) -> tuple[Grid, ...]:
    """Two grids become one if either holds the other, or if they differ along one axis only."""
    for old in grids:
        both = {dim: union(old[dim], new[dim]) for dim in RUN_DIMS}
        old_lacks, new_lacks = (
            {dim for dim in RUN_DIMS if len(grid[dim]) < len(both[dim])} for grid in (old, new)
        )
        if not old_lacks or not new_lacks or len(old_lacks | new_lacks) == 1:
            return with_grid(tuple(grid for grid in grids if grid is not old), both)
    return (*grids, new)


def to_ranges(seeds: np.ndarray) -> np.ndarray:
    """Sorted seeds as rows of [first, last]."""
    breaks = np.flatnonzero(np.diff(seeds) != 1)
    return np.column_stack([seeds[np.append(0, breaks + 1)], seeds[np.append(breaks, -1)]])


def from_ranges(ranges: list[list[int]]) -> np.ndarray:
    return np.concatenate([first + np.arange(last - first + 1) for first, last in ranges])


def read_grids(manifest: dict[str, Any]) -> tuple[Grid, ...]:
    """The grids in a manifest's JSON. There are none if every run was asked for."""
    return tuple(
        {
            "dataset": np.array(grid["dataset"], TEXT),
            "width": np.array(grid["width"]),
            "eta": np.array(grid["eta"]),
            "seed": from_ranges(grid["seed"]),
        }
        for grid in manifest.get("grids", ())
    )
