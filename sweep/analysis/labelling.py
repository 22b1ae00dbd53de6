"""Give the result of an analysis its names, attributes and order of dimensions."""

from collections.abc import Mapping

import xarray as xr

#: The long names of variables that many results have.
COUNTS = {"runs": "runs counted"}
BOUNDS = {"lower": "lower confidence bound", "upper": "upper confidence bound"}


def described(result: xr.Dataset, meanings: dict[str, str], **attrs: object) -> xr.Dataset:
    """The variables in `meanings`, in that order, with their `long_name` as only attribute."""
    result = result[list(meanings)].drop_encoding().copy()
    for name, meaning in meanings.items():
        result[name].attrs = {"long_name": meaning}
    result.attrs = attrs
    return result.transpose("dataset", "width", "eta", ..., missing_dims="ignore")


def stacked(arrays: Mapping[str, xr.DataArray], dim: str) -> xr.DataArray:
    """The arrays, broadcast against each other, along a new dimension labelled by their keys."""
    return xr.Dataset(arrays).to_dataarray(dim)
