"""Labelled arrays as data frames."""

import pandas as pd
import xarray as xr

from sweep.cube.selection import AXES


def tidy(arrays: xr.Dataset | xr.DataArray) -> pd.DataFrame:
    """One row for each point: its labels, in the cube's order, then the variables.

    Parameters
    ----------
    arrays
        The result of an analysis, or any other labelled arrays.
    """
    if isinstance(arrays, xr.DataArray):
        arrays = arrays.to_dataset(name=arrays.name or "value")
    if not arrays.dims:
        return tidy(arrays.expand_dims("row")).drop(columns="row")
    dims = [axis for axis in AXES if axis in arrays.dims]
    dims += [str(dim) for dim in arrays.dims if dim not in AXES]
    return arrays.reset_coords(drop=True).to_dataframe(dims).reset_index()
