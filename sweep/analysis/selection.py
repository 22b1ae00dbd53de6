"""Read what an analysis needs from a cube, or from any selection of one."""

import json
import operator
import reprlib
from collections.abc import Callable, Iterable, Mapping
from functools import reduce

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from sweep.analysis.inference import Inference, Interval
from sweep.core.arrays import Booleans, Floats
from sweep.cube.grids import read_grids
from sweep.cube.selection import with_constants
from sweep.cube.variables import RUN_DIMS
from sweep.errors import InputError

BLOCK_BYTES = 32 * 2**20
#: The dimensions along which work can be split, those that chunks span least first.
SEPARATE = ("dataset", "width", "eta", "epsilon", "step", "probe")
#: The verdict, within an analysis, of a run that is no part of the sample: no spec asked for it,
#: or xarray has masked it. Unlike a pending run, it does not keep later seeds from counting.
NOT_ASKED = -1


def select(cube: xr.Dataset, names: Iterable[str], along: Iterable[str] = ("seed",)) -> xr.Dataset:
    """The named variables, still lazy, with each dimension in `along` present and ascending."""
    _check_type(cube)
    names, along = list(dict.fromkeys(names)), list(along)
    if missing := [name for name in (*names, *along) if name not in cube.variables]:
        raise InputError(
            f"This analysis needs {', '.join(map(repr, missing))}, which the cube lacks: "
            "select with .sel(...), and drop no variable or coordinate."
        )
    selection = with_constants(cube[names])
    if "verdict" in names:
        selection["verdict"] = marked(selection.verdict, cube)
    for dim in along:
        selection = _ascending(selection, cube[dim])
    return selection


def marked(codes: xr.DataArray, cube: xr.Dataset) -> xr.DataArray:
    """The codes, with NOT_ASKED for the runs that are no part of the sample.

    `where` and outer joins leave NaN for such runs, whereas a pending run has the code 0. So has a
    run that only a store's growth has made, which the grids of the store's specs tell apart.
    """
    codes = codes.fillna(NOT_ASKED).astype(np.int8)
    grids = read_grids(json.loads(cube.attrs.get("study", "{}")))
    dims = [dim for dim in RUN_DIMS if dim in codes.coords]
    if not (grids and dims):
        return codes
    inside = [[codes[dim].isin(grid[dim]).variable for dim in dims] for grid in grids]
    asked = reduce(operator.or_, (reduce(operator.and_, axes) for axes in inside))
    # A label that is in no grid came from another cube, which may have asked for all its cells.
    ours = reduce(operator.and_, (reduce(operator.or_, axis) for axis in zip(*inside, strict=True)))
    return codes + NOT_ASKED * ((codes == 0) & ours & ~asked).astype(np.int8)


def _check_type(cube: object) -> None:
    if not isinstance(cube, xr.Dataset):
        raise InputError(
            f"Expected a cube, not a {type(cube).__name__}: pass sweep.open_cube(store), "
            "or a selection of it."
        )


def _ascending(cube: xr.Dataset, labels: xr.DataArray) -> xr.Dataset:
    dim = labels.name
    if labels.ndim == 0:
        return cube.drop_vars([dim], errors="ignore").expand_dims({dim: [labels.item()]})
    if labels.dims != (dim,) or not labels.to_index().is_unique:
        raise InputError(f"The selection must list each {dim} once, along its own dimension.")
    if labels.to_index().is_monotonic_increasing:
        return cube.assign_coords({dim: labels.variable})
    return cube.assign_coords({dim: labels.variable}).sortby(dim)


def loaded(cube: xr.Dataset) -> xr.Dataset:
    """Read in this process: the workers of a caller's cluster may not see the store."""
    return cube.compute(scheduler="threads")


def streamed(analysis: Callable[[xr.Dataset], xr.Dataset], cube: xr.Dataset) -> xr.Dataset:
    """Apply an analysis that treats each cell alone, reading one block of cells at a time."""
    dims = [dim for dim in SEPARATE if cube.sizes.get(dim, 1) > 1]
    if cube.nbytes <= BLOCK_BYTES or not dims:
        return analysis(loaded(cube))
    dim, middle = dims[0], cube.sizes[dims[0]] // 2
    halves = [cube.isel({dim: half}) for half in (slice(middle), slice(middle, None))]
    results = [streamed(analysis, half) for half in halves]
    return xr.concat(results, dim, "minimal", "minimal", compat="override", join="exact")


def inference_for(cube: xr.Dataset, confidence: float, interval: Interval) -> Inference:
    """The tests that the caller asks for, unless they are invalid for this cube."""
    _check_type(cube)
    inference = Inference.at(confidence, interval)
    if not inference.sequential and is_searched(cube):
        raise InputError(
            "A search chose these seeds in the light of their results, so a fixed interval would "
            "be too narrow. Use the default interval, 'anytime'."
        )
    return inference


def is_searched(cube: xr.Dataset) -> bool:
    """Whether a search has touched any part of the cube."""
    return "adaptive" in cube.variables and bool((cube["adaptive"] == 1).values.any())


def described(result: xr.Dataset, meanings: dict[str, str], **attrs: object) -> xr.Dataset:
    """The variables in `meanings`, in that order, each with its `long_name` and nothing stale."""
    result = result[list(meanings)].drop_encoding().copy()
    for name, meaning in meanings.items():
        result[name].attrs = {"long_name": meaning}
    result.attrs = attrs
    return result.transpose("dataset", "width", "eta", ..., missing_dims="ignore")


def epsilon_of(cube: xr.Dataset) -> xr.DataArray:
    """The cube's ε, which the caller may have replaced with others."""
    epsilon = select(cube, ["epsilon"], along=[]).epsilon
    numbers(epsilon.values.tolist(), "epsilon", "between 0 and 1", lambda e: (e > 0) & (e < 1))
    return epsilon


def numbers(
    values: ArrayLike, name: str, expected: str, valid: Callable[[Floats], Booleans]
) -> Floats:
    """An argument that is one number or several, as a sorted axis."""
    try:
        axis = np.unique(np.asarray(values, dtype=float))
    except (TypeError, ValueError):
        axis = np.array([np.nan])
    if not (np.isfinite(axis) & valid(axis)).all():
        raise InputError(f"{name} must be {expected}, not {reprlib.repr(values)}.")
    return axis


def stacked(arrays: Mapping[str, xr.DataArray], dim: str) -> xr.DataArray:
    """The arrays, broadcast against each other, along a new dimension labelled by their keys."""
    return xr.Dataset(arrays).to_dataarray(dim)
