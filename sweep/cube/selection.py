"""Parts of a cube, and repairs to the shape that xarray's selections leave them in."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import xarray as xr

from sweep.core.options import RunOptions
from sweep.cube.draws import bounds_for, families_of
from sweep.cube.reading.reader import read_options, read_shared
from sweep.cube.variables import COORDINATES, RUN_DIMS, TABLES, VARIABLES
from sweep.errors import InputError
from sweep.spec import Spec, canonical
from sweep.wording.numbers import listing

#: The axes that a spec sets, and that people select from.
AXES = (*RUN_DIMS, "epsilon")


def narrow(cube: xr.Dataset, **wanted: Sequence[Any] | None) -> xr.Dataset:
    """The cube at these labels, in its own order. An axis that is given none stays whole.

    The name of a family stands for all its draws.
    """
    if names := wanted.get("dataset"):
        families, datasets = families_of(cube), set(cube["dataset"].values.ravel())
        groups = ([name] if name in datasets else families.get(name, [name]) for name in names)
        wanted["dataset"] = [name for group in groups for name in group]
    places = {}
    for axis, values in wanted.items():
        if values:
            labels = cube[axis].values.ravel().tolist()
            held = {label: place for place, label in enumerate(labels)}
            asked = [canonical(value) if isinstance(value, float) else value for value in values]
            if absent := [value for value in asked if value not in held]:
                raise InputError(
                    f"The store has no {axis} {absent[0]!r}. It holds {listing(labels)}."
                )
            # A whole axis is left alone, as reading through a list of positions is slow.
            if len(chosen := sorted({held[value] for value in asked})) < len(held):
                places[axis] = chosen
    return cube.isel(places)


def asked_by(spec: Spec, cube: xr.Dataset) -> xr.Dataset:
    """The runs that a spec asks for, out of a store that may hold more."""
    names = [name for key, source in spec.datasets.items() for name, _ in source.members(key)]
    grid = spec.grid
    return narrow(
        cube, dataset=names, width=grid.width, eta=grid.eta, seed=grid.seeds, epsilon=grid.epsilon
    )


def at_epsilon(cube: xr.Dataset, epsilon: Sequence[float] | None) -> xr.Dataset:
    """The cube at these ε, which it need not have, as no run depends on ε.

    For a new ε the paper's bounds are computed afresh, and the events A1–A6 are left out.
    """
    levels = sorted(set(map(canonical, epsilon or ())))
    if set(levels) <= set(cube.epsilon.values):
        return narrow(cube, epsilon=levels)
    of_fit = options_of(cube).is_fit
    bounds = [bounds_for(read_shared(cube, name), levels, of_fit) for name in cube.dataset.values]
    demands = xr.concat(bounds, "dataset", data_vars="all")[["log10_eta_max", "log10_width_min"]]
    return cube.drop_dims(["epsilon", "result"]).assign(demands)


def options_of(cube: xr.Dataset) -> RunOptions:
    """The options of the cube's store, or the defaults for a cube that was built by hand."""
    return read_options(cube) if "study" in cube.attrs else RunOptions()


def is_searched(cube: xr.Dataset) -> bool:
    """Whether a search has touched any part of the cube."""
    return "adaptive" in cube.variables and bool((cube["adaptive"] == 1).values.any())


def with_axes(cube: xr.Dataset, axes: Iterable[str] = AXES) -> xr.Dataset:
    """The cube, or a result of an analysis, with each axis that `.sel` reduced to a label put back.

    A variable of the cube regains only the axes that it has in a store. Any other gets them all.
    """
    for axis in axes:
        if axis in cube.coords and cube[axis].ndim == 0:
            restored = {
                name: values.variable.set_dims((axis, *values.dims))
                for name, values in cube.items()
                if name not in VARIABLES or axis in VARIABLES[str(name)].dims
            }
            cube = cube.assign_coords({axis: [cube[axis].item()]}).assign(restored)
    return cube


def with_constants(cube: xr.Dataset) -> xr.Dataset:
    """The cube, with each constant of a dataset back on its own dimensions.

    `cube.where(condition)` repeats every variable along the condition's dimensions, and masks some
    of the copies. Any copy that is left has the value.
    """
    axes = {axis.name for axis in COORDINATES}
    restored = {}
    for constant in TABLES:
        if constant.name in cube.data_vars:
            copies = cube[constant.name].variable
            if added := [dim for dim in copies.dims if dim in axes - set(constant.dims)]:
                restored[constant.name] = _first_present(copies.stack(copy=added))
    return cube.assign(restored) if restored else cube


def _first_present(copies: xr.Variable) -> xr.Variable:
    """The first value along the last dimension that is not NaN, if there is one."""
    copies = copies.compute(scheduler="threads")
    if copies.shape[-1] == 0:
        return xr.Variable(copies.dims[:-1], np.full(copies.shape[:-1], np.nan), copies.attrs)
    first = copies.notnull().values.argmax(axis=-1, keepdims=True)
    values = np.take_along_axis(copies.values, first, axis=-1)[..., 0]
    return xr.Variable(copies.dims[:-1], values, copies.attrs)
