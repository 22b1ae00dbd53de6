"""Labelled arrays as data frames."""

import pandas as pd
import xarray as xr

from sweep.cube.selection import with_constants
from sweep.cube.variables import RUN_DIMS, VARIABLES

AXES = (*RUN_DIMS, "epsilon")


def tidy(arrays: xr.Dataset | xr.DataArray) -> pd.DataFrame:
    """One row for each point: its labels, in the cube's order, then the variables."""
    if isinstance(arrays, xr.DataArray):
        arrays = arrays.to_dataset(name=arrays.name or "value")
    if not arrays.dims:
        return tidy(arrays.expand_dims("row")).drop(columns="row")
    dims = [axis for axis in AXES if axis in arrays.dims]
    dims += [str(dim) for dim in arrays.dims if dim not in AXES]
    return arrays.reset_coords(drop=True).to_dataframe(dims).reset_index()


def with_axes(cube: xr.Dataset) -> xr.Dataset:
    """A selection of a cube, with each axis that `.sel` reduced to one label put back."""
    cube = with_constants(cube)
    known = [name for name in VARIABLES if name in cube.data_vars]
    for axis in (axis for axis in AXES if axis not in cube.dims and axis in cube.coords):
        along = [name for name in known if axis in VARIABLES[name].dims]
        restored = {name: cube[name].variable.set_dims((axis, *cube[name].dims)) for name in along}
        cube = cube.assign_coords({axis: [cube[axis].item()]}).assign(restored)
    return cube
