"""What must be true of a cube of made-up runs."""

import numpy as np
import xarray as xr

from sweep.cube.variables import MEASURED, RUN_DIMS, START_DIMS
from tests.cube.studies import stamp


def assert_same(cube, expected):
    """Equal in all but the record of how they came about."""
    xr.testing.assert_identical(cube.drop_attrs(deep=False), expected.drop_attrs(deep=False))


WATCHED = ("verdict", "rate_low", "first_violation", "loss", "events_known", "event_a6")


def assert_right_or_pending(cube):
    """Reads the WATCHED variables afresh, and returns the number of finished runs."""
    verdict, rate_low, first, loss, known, event = (
        cube.variables[name].compute().values for name in WATCHED
    )
    width, eta, seed = np.ix_(*(cube[dim].values for dim in RUN_DIMS[1:]))
    stamps = np.array([stamp(name, width, eta, seed) for name in cube["dataset"].values])
    pending = verdict == 0
    for name, values in {"first_violation": first, "loss": loss[..., 0]}.items():
        right = values == stamps + [each.name for each in MEASURED].index(name) / 64
        assert (right | (np.isnan(values) & pending)).all(), name
    assert (pending | ((verdict == 1) == (rate_low >= 1))).all()

    width, seed, epsilon = np.ix_(*(cube[dim].values for dim in START_DIMS[1:]))
    assert (~known | (event == ((seed + width // 8 + np.round(100 * epsilon) + 5) % 3 == 0))).all()
    return (~pending).sum()


def files_of(path):
    return {file: file.read_bytes() for file in path.rglob("*") if file.is_file()}
