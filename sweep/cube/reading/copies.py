"""Opening a copy of a cube that xarray has saved, as Zarr or netCDF."""

import warnings

import numpy as np
import xarray as xr

from sweep.cube.draws import has_redrawn
from sweep.cube.format.layout import SIGNATURE
from sweep.cube.format.roots import require_known_version
from sweep.cube.format.zarr_view import with_object_text
from sweep.cube.variables import ADAPTIVE, ESSENTIAL, OF_DRAW, SINCE_FORMAT_2, VARIABLES
from sweep.errors import InputError


def open_copy(location: str, *, zarr: bool, refusal: InputError | None = None) -> xr.Dataset:
    """The cube in a copy. If it holds no cube, raise `refusal` or say why not."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Zarr warns of each file that is not its own.
            options = {"engine": "zarr", "consolidated": False} if zarr else {}
            cube = xr.open_dataset(location, **options)  # type: ignore[arg-type]
    except (OSError, ValueError, KeyError, TypeError, IndexError, ImportError):
        raise refusal or InputError(
            f"{location} is a file that xarray cannot open. A store is a folder, and a copy in "
            "netCDF-4 needs the package h5netcdf or netCDF4."
        ) from None
    if cube.attrs.get("title") != SIGNATURE["title"] or not {"study", "versions"} <= {*cube.attrs}:
        cube.close()
        raise refusal or InputError(f"{location} is a file that lacks the attributes of a cube.")
    require_known_version(cube.attrs, location)
    return _completed(with_object_text(cube), location)


def _completed(cube: xr.Dataset, location: str) -> xr.Dataset:
    """The cube with the fill in each variable that it lacks, unless it is useless without it."""
    expected = [each for each in VARIABLES.values() if has_redrawn(cube) or each not in OF_DRAW]
    absent = [each for each in (*expected, ADAPTIVE) if each.name not in cube.variables]
    may_lack = {each.name for each in absent if each.dtype[:5] == "float"} | SINCE_FORMAT_2
    needed = [each.name for each in absent if each.name in ESSENTIAL or each.name not in may_lack]
    needed += [each.name for each in absent if each.dims == (each.name,)]
    if needed:
        raise InputError(
            f"{location} was saved by another program, and lacks some of a cube's variables, "
            f"such as `{needed[0]}`. Open it with xarray."
        )
    for variable in absent:
        dims = [dim for dim in variable.dims if dim in cube.dims]
        fill = np.array(variable.fill, variable.dtype)
        blank = np.broadcast_to(fill, [cube.sizes[dim] for dim in dims])
        cube[variable.name] = dims, blank, variable.attrs
    return cube.set_coords(ADAPTIVE.name)
