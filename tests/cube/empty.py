"""A cube with nothing in it, for trying analyses and figures on made-up results."""

from collections.abc import Iterable

import numpy as np
import xarray as xr

from sweep.core.model.setting import PAPERS_SETTING
from sweep.core.options import RunOptions
from sweep.cube.format.layout import Layout
from sweep.cube.manifest import DatasetEntry, Manifest
from sweep.cube.variables import ADAPTIVE, COORDINATES, OF_DRAW, VARIABLES


def empty_cube(
    *,
    dataset: Iterable[str] = ("data",),
    width: Iterable[int],
    eta: Iterable[float] = (0.3,),
    seed: Iterable[int],
    epsilon: Iterable[float] = (0.1,),
    plan: RunOptions = RunOptions(),  # noqa: B008
    adaptive: bool = False,
) -> xr.Dataset:
    """A writable cube in memory, with every run pending."""
    manifest = Manifest(
        datasets=dict.fromkeys(dataset, DatasetEntry("", 1, 1, "")),
        width=np.array(sorted(width), np.int64),
        eta=np.array(sorted(eta), float),
        seed=np.array(sorted(seed), np.int64),
        epsilon=np.array(sorted(epsilon), float),
        all_options=(plan,),
        setting=PAPERS_SETTING,
        eta_unit="absolute",
        adaptive=adaptive,
    )
    variables = {
        name: (each.dims, np.full(manifest.shape(each.dims), each.fill, each.dtype), each.attrs)
        for name, each in VARIABLES.items()
        if each not in COORDINATES + OF_DRAW
    }
    coordinates = {
        each.name: (each.dims, manifest.axes[each.name], each.attrs) for each in COORDINATES
    }
    coordinates[ADAPTIVE.name] = ((), np.array(adaptive), ADAPTIVE.attrs)
    return xr.Dataset(variables, coordinates, Layout(manifest, {}, "{}", {}).attributes)
