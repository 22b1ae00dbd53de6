"""Parts of a cube, chosen by the labels that people type."""

from collections.abc import Sequence
from typing import Any

import xarray as xr

from sweep.cube import read_problem
from sweep.errors import InputError
from sweep.spec import Spec, canonical
from sweep.theory.calculator import bounds_of
from sweep.wording.numbers import listing


def narrow(cube: xr.Dataset, **wanted: Sequence[Any] | None) -> xr.Dataset:
    """The cube at these labels, in its own order. An axis that is given none stays whole."""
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
    """The cells of a spec, out of a store that may hold more."""
    names = [name for key, source in spec.datasets.items() for name, _ in source.members(key)]
    grid = spec.grid
    return narrow(
        cube, dataset=names, width=grid.width, eta=grid.eta, seed=grid.seeds, epsilon=grid.epsilon
    )


def at_epsilon(cube: xr.Dataset, epsilon: Sequence[float] | None) -> xr.Dataset:
    """The cube at any ε, since ε enters no run. One that it lacks costs it the events A1–A6."""
    levels = sorted(set(map(canonical, epsilon or ())))
    if set(levels) <= set(cube.epsilon.values):
        return narrow(cube, epsilon=levels)
    bounds = [bounds_of(read_problem(cube, name), levels) for name in cube.dataset.values]
    demands = xr.concat(bounds, "dataset", data_vars="all")[["log10_eta_max", "log10_width_min"]]
    return cube.drop_dims(["epsilon", "result"]).assign(demands)
