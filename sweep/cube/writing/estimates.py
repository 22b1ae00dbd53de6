"""Merging the estimates of `sweep rare`."""

from collections.abc import Sequence

import numpy as np
import xarray as xr

from sweep.cube.variables import CELL_DIMS, ESTIMATES
from sweep.cube.writing.writer import Writer


def copy_estimates(writer: Writer, cubes: Sequence[xr.Dataset]) -> None:
    """Give each cell the first estimate that it has, or one at that rate from more runs.

    Two stores with the same first seed made the same repeats, so estimates are never pooled.
    """
    best: dict[tuple[object, ...], tuple[float, float]] = {}
    for cube in cubes:
        cells = cube[[variable.name for variable in ESTIMATES]].transpose(*CELL_DIMS).compute()
        for place in zip(*np.nonzero(cells["rare_status"].values), strict=True):
            labels = [cells[dim].values[index] for dim, index in zip(CELL_DIMS, place, strict=True)]
            values = {str(name): each.values[place] for name, each in cells.items()}
            rate, runs = best.get(tuple(labels), (values["rare_rate"], -1))
            if rate == values["rare_rate"] and runs < values["rare_runs"]:
                best[tuple(labels)] = rate, values["rare_runs"]
                rows = {each.name: np.array([values[each.name]], each.dtype) for each in ESTIMATES}
                writer.write(ESTIMATES, labels, rows)
