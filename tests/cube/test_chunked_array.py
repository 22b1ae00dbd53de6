import numpy as np
import xarray as xr

from sweep.cube import open_cube
from sweep.cube.format import layout
from sweep.cube.storage.local import LocalFolder
from tests.cube.studies import fill, study

NAMES = ["loss", "steps", "stop_reason", "error"]


def any_index(rng, size):
    first, last = sorted(rng.integers(0, size + 1, 2))
    scalar, repeating = int(rng.integers(-size, size)), rng.integers(0, size, 4)
    return [slice(None), slice(first, last), slice(None, None, -2), scalar, repeating][
        rng.integers(5)
    ]


def test_any_selection_reads_as_it_does_through_zarr(tmp_path, monkeypatch):
    monkeypatch.setattr(layout, "BLOCK_RUNS", 10)
    fill(tmp_path, study(seeds=13))
    direct = open_cube(tmp_path)[NAMES]
    monkeypatch.setattr(LocalFolder, "is_remote", True)
    through_zarr = open_cube(tmp_path)[NAMES].load()
    rng = np.random.default_rng(0)
    points = {dim: xr.DataArray([1, 0, 1], dims="point") for dim in ("width", "seed")}
    boxes = [{dim: any_index(rng, size) for dim, size in direct.sizes.items()} for _ in range(30)]
    for places in [points, *boxes]:
        part, expected = direct.isel(places).compute(), through_zarr.isel(places)
        xr.testing.assert_identical(part, expected)
        assert part.dtypes == expected.dtypes
