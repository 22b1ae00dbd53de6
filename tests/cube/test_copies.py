"""Copies of a cube that xarray has saved."""

import pytest

from sweep.cube import merge, open_cube
from sweep.errors import InputError
from tests.cube.checks import assert_same, files_of
from tests.cube.studies import complete, fill, study

pytestmark = pytest.mark.filterwarnings("ignore:Consolidated metadata")

WAYS = {
    "Zarr 3": lambda cube, path: cube.to_zarr(path),
    "Zarr 2": lambda cube, path: cube.drop_encoding().to_zarr(path, zarr_format=2),
    "netCDF-3": lambda cube, path: cube.to_netcdf(path, engine="scipy"),
    "netCDF-4": lambda cube, path: cube.to_netcdf(path, engine="h5netcdf"),
}


@pytest.fixture(scope="module")
def cube():
    return fill(None, study(), adaptive=True)[0].load()


@pytest.mark.parametrize("way", WAYS)
def test_a_copy_opens_and_can_be_merged_into_a_store_but_not_written(cube, tmp_path, store, way):
    WAYS[way](cube, copy := tmp_path / "copy")
    before = files_of(tmp_path)
    assert open_cube(copy).equals(cube)
    assert open_cube(copy).where(cube.verdict == 1).error.count() == 8
    with pytest.raises(InputError, match=r"another program|is a file|other than a sweep"):
        complete(copy, study())
    assert files_of(tmp_path) == before
    assert_same(merge(copy, store), cube)


def test_a_selection_opens_with_nan_for_a_dropped_diagnostic_and_is_not_merged(cube, store):
    cube.sel(width=8).drop_vars("tail_rate").to_netcdf(store, engine="scipy")
    copy = open_cube(store)
    assert copy.steps.equals(cube.steps.sel(width=8))
    assert copy.tail_rate.isnull().sum() == 10
    with pytest.raises(InputError, match="a selection"):
        merge(store, store.parent / "out")
