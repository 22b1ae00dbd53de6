"""Read what an analysis needs from a cube, or from any selection of one."""

import json
import operator
from collections import deque
from collections.abc import Callable, Iterable
from functools import partial, reduce

import numpy as np
import xarray as xr

from sweep.cube.grids import read_grids
from sweep.cube.parts import by_halves, in_threads, parts_of
from sweep.cube.selection import options_of, with_axes, with_constants
from sweep.cube.variables import RUN_DIMS
from sweep.errors import InputError
from sweep.wording.success import NEEDS_ENVELOPE

BLOCK_BYTES = 32 * 2**20
#: The dimensions along which an analysis can be split. The earlier ones cut fewer chunks.
SEPARATE = ("dataset", "width", "eta", "epsilon", "step", "probe")
#: The verdict, within an analysis, of a run that is no part of the sample: no spec asked for it,
#: or xarray has masked it. Unlike a pending run, it does not keep later seeds from counting.
ABSENT = -1


def select(cube: xr.Dataset, names: Iterable[str], along: Iterable[str] = ("seed",)) -> xr.Dataset:
    """The named variables, still lazy, with each dimension in `along` present and ascending."""
    check_is_cube(cube)
    names, along = list(dict.fromkeys(names)), list(along)
    if missing := [name for name in (*names, *along) if name not in cube.variables]:
        raise InputError(
            f"This analysis needs {', '.join(map(repr, missing))}, which the cube lacks: "
            "select with .sel(...), and drop no variable or coordinate."
        )
    selection = with_constants(cube[names])
    if "verdict" in names:
        selection["verdict"] = mark_absent(selection.verdict, cube)
    for dim in along:
        selection = _ascending(selection, cube[dim])
    return selection


def mark_absent(codes: xr.DataArray, cube: xr.Dataset) -> xr.DataArray:
    """The codes, with ABSENT for the runs that are no part of the sample.

    `where` and outer joins leave NaN for such runs, whereas a pending run has the code 0. So has a
    run that only a store's growth has made, which the grids of the store's specs tell apart.
    """
    codes = codes.fillna(ABSENT).astype(np.int8)
    grids = read_grids(json.loads(cube.attrs.get("study", "{}")))
    dims = [dim for dim in RUN_DIMS if dim in codes.coords]
    if not (grids and dims):
        return codes
    inside = [[codes[dim].isin(grid[dim]).variable for dim in dims] for grid in grids]
    asked = reduce(operator.or_, (reduce(operator.and_, axes) for axes in inside))
    # A label that is in none of the grids was joined in from another cube, whose specs are not
    # known here. Its runs stay pending.
    ours = reduce(operator.and_, (reduce(operator.or_, axis) for axis in zip(*inside, strict=True)))
    return codes + ABSENT * ((codes == 0) & ours & ~asked).astype(np.int8)


def check_is_cube(cube: object) -> None:
    """Refuse a path or a single variable, which are easily passed in place of a cube."""
    if not isinstance(cube, xr.Dataset):
        raise InputError(
            f"Expected a cube, not a {type(cube).__name__}: pass sweep.open_cube(store), "
            "or a selection of it."
        )


def require_envelope(cube: xr.Dataset, what: str) -> None:
    """Refuse an analysis that has no meaning where success is a fit."""
    check_is_cube(cube)
    if options_of(cube).is_fit:
        raise InputError(f"{what} {NEEDS_ENVELOPE}.")


def _ascending(cube: xr.Dataset, labels: xr.DataArray) -> xr.Dataset:
    """The cube with these labels as one of its dimensions, in ascending order."""
    dim = str(labels.name)
    if labels.ndim and (labels.dims != (dim,) or not labels.to_index().is_unique):
        raise InputError(f"The selection must list each {dim} once, along its own dimension.")
    cube = with_axes(cube.assign_coords({dim: labels.variable}), [dim])
    return cube if cube.indexes[dim].is_monotonic_increasing else cube.sortby(dim)


def loaded(cube: xr.Dataset) -> xr.Dataset:
    """The cube in memory. It is read here, as the workers of a cluster may not see the store."""
    return cube.compute(scheduler="threads")


def in_blocks(analysis: Callable[[xr.Dataset], xr.Dataset], cube: xr.Dataset) -> xr.Dataset:
    """Apply an analysis that treats each cell alone, reading a few blocks of cells at a time."""

    def is_small(block: xr.Dataset) -> bool:
        return block.nbytes <= BLOCK_BYTES

    blocks = parts_of(cube, SEPARATE, is_small)
    results = deque(in_threads(lambda block: analysis(loaded(block)), blocks))
    join = partial(
        xr.concat, data_vars="minimal", coords="minimal", compat="override", join="exact"
    )
    return by_halves(cube, SEPARATE, is_small, lambda block: results.popleft(), join)
