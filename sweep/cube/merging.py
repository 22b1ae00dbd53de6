"""Joining stores of one study."""

import itertools
import os
from collections.abc import Iterable
from functools import reduce

import numpy as np
import xarray as xr

from sweep.core.arrays import Booleans
from sweep.core.deciding.verdict import Verdict
from sweep.cube.arrays import Array
from sweep.cube.chunks import outer
from sweep.cube.folders import Folder
from sweep.cube.layout import read_layout
from sweep.cube.missing import has_result, undecided
from sweep.cube.places import Store, folder_at
from sweep.cube.reader import read_cube, read_plan, read_problem, read_study
from sweep.cube.study import Study
from sweep.cube.variables import CELL, EVENTS, RUNS, VARIABLES, Variable
from sweep.cube.writer import Writer, writing
from sweep.errors import InputError

COMPARED = (
    "verdict",
    "stop_reason",
    "steps",
    "first_violation",
    "loss_initial",
    "loss_final",
    "rate_low",
    "rate_high",
)
#: Two computations of one run count as the same within this relative difference.
TOLERANCE = 1e-6

Runs = dict[str, np.ndarray]


def merge(stores: Iterable[Store], out: Store) -> xr.Dataset:
    """Put the cells of all `stores` into `out`, which keeps any that it has already.

    Where stores hold the same cell, the longest run is kept. If they disagree about a cell, or
    are not of one study, nothing is written.
    """
    target = folder_at(out)
    names = [stores] if isinstance(stores, str | os.PathLike) else stores
    folders = [folder_at(name) for name in names]
    if not folders:
        raise InputError("Name one or more stores to merge.")
    own = [target] if read_layout(target) else []
    folders = own + folders
    cubes = [read_cube(folder) for folder in folders]
    studies = [read_study(cube) for cube in cubes]
    _require_one_study(folders, studies)
    study = reduce(Study.union, studies)
    winners = _choose(study, folders, cubes)
    homes = {name: cube for cube in cubes for name in cube["dataset"].values}
    problems = {name: read_problem(cube, name) for name, cube in homes.items()}

    with writing(target, study, cubes[0].attrs["spec"], problems) as writer:
        for number, cube in enumerate(cubes[len(own) :], len(own)):
            _copy(writer, cube, RUNS, winners[_place(study, cube)] == number)
            _copy(writer, cube, EVENTS, cube["events_known"].values)
    return writer.cube()


def _require_one_study(folders: list[Folder], studies: list[Study]) -> None:
    pairs = itertools.combinations(zip(folders, studies, strict=True), 2)
    for (first, study), (second, other) in pairs:
        if differences := "; ".join(study.differences(other)):
            raise InputError(
                f"{first} and {second} are not of one study: the first has {differences}."
            )


def _place(study: Study, cube: xr.Dataset) -> tuple[np.ndarray | slice, ...]:
    return outer([study.find(dim, cube[dim].values) for dim in CELL])


def _choose(study: Study, folders: list[Folder], cubes: list[xr.Dataset]) -> np.ndarray:
    """For each cell, the number of the store whose run is kept, or −1."""
    shape = study.shape(CELL)
    winners = np.full(shape, -1, np.int32)
    best = {name: np.full(shape, VARIABLES[name].fill, VARIABLES[name].dtype) for name in COMPARED}
    for number, cube in enumerate(cubes):
        place = _place(study, cube)
        kept = {name: values[place] for name, values in best.items()}
        offered = {name: cube[name].compute().values for name in COMPARED}
        if (conflicts := _conflicts(kept, offered, one_plan=len(study.plans) == 1)).any():
            first = np.unravel_index(conflicts.argmax(), conflicts.shape)
            cell = ", ".join(
                f"{dim} {cube[dim].values[i]}" for dim, i in zip(CELL, first, strict=True)
            )
            raise InputError(
                f"{folders[winners[place][first]]} and {folders[number]} conflict in "
                f"{conflicts.sum():,} of their cells, the first at {cell}. "
                "`sweep replay` shows which is right; merge without the other."
            )
        better = _worth(offered) > _worth(kept)
        better |= (_worth(offered) == _worth(kept)) & (offered["rate_low"] > kept["rate_low"])
        winners[place] = np.where(better, number, winners[place])
        for name, values in best.items():
            values[place] = np.where(better, offered[name], kept[name])
    return winners


def _worth(runs: Runs) -> np.ndarray:
    """An error beats a pending cell, a result beats an error, and a longer run a shorter one."""
    return np.where(
        has_result(runs["verdict"]), runs["steps"] + 2, runs["verdict"] == Verdict.ERROR
    )


def _conflicts(first: Runs, second: Runs, one_plan: bool) -> Booleans:
    """Under one plan two runs must be equal. Under several, one may have stopped sooner."""
    differ = {
        name: ~np.isclose(first[name], second[name], TOLERANCE, 0, equal_nan=True)
        for name in COMPARED
    }
    if one_plan:
        conflicts = np.any(list(differ.values()), axis=0)
    else:
        low = np.maximum(first["rate_low"], second["rate_low"])
        high = np.minimum(first["rate_high"], second["rate_high"])
        decided = [runs["verdict"] != Verdict.UNDECIDED for runs in (first, second)]
        conflicts = (
            differ["loss_initial"]
            | (differ["loss_final"] & (first["steps"] == second["steps"]))
            | (differ["verdict"] & decided[0] & decided[1])
            | ((low > high) & ~np.isclose(low, high, TOLERANCE, 0))
        )
    return conflicts & has_result(first["verdict"]) & has_result(second["verdict"])


def _copy(writer: Writer, cube: xr.Dataset, group: tuple[Variable, ...], chosen: Booleans) -> None:
    """Copy the chosen cells, a block at a time."""
    dims, plan = group[-1].dims, writer.plan
    seal = Array(group[-1], chosen.shape, cube[group[-1].name].encoding["chunks"])
    source = cube[[variable.name for variable in group if variable.name in cube]]
    widened = group is RUNS and read_plan(cube) != plan
    for region in map(seal.region, seal.all_chunks()):
        if not chosen[region].any():
            continue
        block = source.isel(dict(zip(dims, region, strict=True)))
        if widened:
            block = block.reindex(step=plan.loss_steps, probe=plan.probe_steps)
        cells = np.nonzero(chosen[region])
        values = {str(name): variable.values[cells] for name, variable in block.items()}
        if widened:
            left_open = undecided(values["rate_low"], values["rate_high"], plan)
            values["rerun"] = has_result(values["verdict"]) & left_open
        labels = [block[dim].values[index] for dim, index in zip(dims, cells, strict=True)]
        writer.write(group, labels, values)
