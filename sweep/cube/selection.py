"""Parts of a cube, and repairs to the shape that xarray's selections leave them in."""

import numpy as np
import xarray as xr

from sweep.cube.variables import COORDINATES, TABLES


def with_constants(cube: xr.Dataset) -> xr.Dataset:
    """The cube, with each constant of a dataset back on its own dimensions.

    `cube.where(condition)` repeats every variable along the condition's dimensions, and masks some
    of the copies. Any copy that is left has the value.
    """
    axes = {axis.name for axis in COORDINATES}
    restored = {}
    for constant in TABLES:
        if constant.name in cube.data_vars:
            copies = cube[constant.name].variable
            if added := [dim for dim in copies.dims if dim in axes - set(constant.dims)]:
                restored[constant.name] = _first_present(copies.stack(copy=added))
    return cube.assign(restored) if restored else cube


def _first_present(copies: xr.Variable) -> xr.Variable:
    """The first value along the last dimension that is not NaN, if there is one."""
    copies = copies.compute(scheduler="threads")
    if copies.shape[-1] == 0:
        return xr.Variable(copies.dims[:-1], np.full(copies.shape[:-1], np.nan), copies.attrs)
    first = copies.notnull().values.argmax(axis=-1, keepdims=True)
    values = np.take_along_axis(copies.values, first, axis=-1)[..., 0]
    return xr.Variable(copies.dims[:-1], values, copies.attrs)
