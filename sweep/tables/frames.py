"""Labelled arrays as data frames."""

import pandas as pd
import xarray as xr

AXES = ("dataset", "width", "eta", "seed", "epsilon")


def tidy(arrays: xr.Dataset) -> pd.DataFrame:
    """One row for each point: its labels, in the cube's order, then the variables."""
    dims = [axis for axis in AXES if axis in arrays.dims]
    dims += [str(dim) for dim in arrays.dims if dim not in AXES]
    return arrays.reset_coords(drop=True).to_dataframe(dims).reset_index()
