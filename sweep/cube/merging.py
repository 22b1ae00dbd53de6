"""Joining stores of one study."""

import itertools
import json
import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import reduce
from typing import NamedTuple

import numpy as np
import xarray as xr

from sweep.core.arrays import Booleans
from sweep.core.deciding.verdict import Verdict, classify
from sweep.core.fingerprints import stream_digest
from sweep.core.model.problem import Problem
from sweep.core.options import RunOptions
from sweep.cube.chunks import DamageError, outer
from sweep.cube.folders import Folder
from sweep.cube.layout import lay_out
from sweep.cube.missing import Survey, has_result, undecided
from sweep.cube.places import Store, folder_at, is_same_place
from sweep.cube.provenance import require_same_starts
from sweep.cube.reader import cube_of, open_cube, read_plan, read_problem, read_study
from sweep.cube.roots import read_layout
from sweep.cube.study import Study
from sweep.cube.variables import CELL, EVENTS, RUNS, VARIABLES, Variable
from sweep.cube.writer import Writer, writer_after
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


class Source(NamedTuple):
    name: str
    cube: xr.Dataset


def merge(stores: Iterable[Store], out: Store) -> xr.Dataset:
    """Put the cells of all `stores` into `out`, which keeps any that it has already.

    Where stores hold the same cell, the longest run is kept. If they disagree about a cell, or
    are not of one study, nothing is written.
    """
    target = folder_at(out)
    names = [stores] if isinstance(stores, str | os.PathLike) else list(stores)
    if not names:
        raise InputError("Name one or more stores to merge.")
    with ExitStack() as held:
        sources = []
        # The lock keeps `out` as it is compared here. A new one is made only once all is well.
        if exists := read_layout(target) is not None:
            held.enter_context(target.lock())
            sources.append(Source(str(target), _sound_part(target)))
            names = [name for name in names if not is_same_place(name, target)]
        sources += [Source(os.fspath(name), _whole_cube(name)) for name in names]
        cubes = [source.cube for source in sources]
        problems = _problems(cubes)
        study = _joint_study(sources, problems)
        winners = _choose(study, sources)
        if not exists:
            held.enter_context(target.lock())
            if read_layout(target):
                raise target.busy()
        found = Survey(target, read_layout(target), study)
        versions = [json.loads(cube.attrs["versions"]) for cube in cubes]
        writer = held.enter_context(writer_after(found, cubes[0].attrs["spec"], versions, problems))
        for number, cube in enumerate(cubes[exists:], exists):
            _copy(writer, cube, RUNS, winners[_place(study, cube)] == number)
            _copy(writer, cube, EVENTS, cube["events_known"].values)
    return writer.cube()


def _sound_part(folder: Folder) -> xr.Dataset:
    """The store's cube, with the runs of damaged blocks pending, so that others replace them."""
    layout = read_layout(folder)
    assert layout
    return cube_of(folder, layout, without=Survey(folder, layout, layout.study).damaged_keys)


def _whole_cube(store: Store) -> xr.Dataset:
    cube = open_cube(store)
    axes = read_study(cube).axes
    masked = cube["verdict"].dtype.kind == "f"
    if masked or any(cube[dim].values.tolist() != axis.tolist() for dim, axis in axes.items()):
        raise InputError(f"{store} is a selection saved from a cube. Merge the whole store.")
    return cube


def _problems(cubes: list[xr.Dataset]) -> dict[str, Problem]:
    """Each dataset's problem, from the first cube that holds its training data undamaged."""
    problems: dict[str, Problem] = {}
    damage = {}
    for cube in cubes:
        for name in set(cube["dataset"].values) - set(problems):
            try:
                problems[name] = read_problem(cube, name)
            except DamageError as error:
                damage[name] = error
    for name in damage.keys() - problems.keys():
        raise damage[name]
    return problems


def _joint_study(sources: list[Source], problems: dict[str, Problem]) -> Study:
    studies = [read_study(source.cube) for source in sources]
    _require_one_study(sources, studies)
    for number, source in enumerate(sources):
        if studies[number].stream is None:
            require_same_starts(source.cube, source.name, problems.__getitem__)
            studies[number] = replace(studies[number], stream=stream_digest())
    _require_one_study(sources, studies)
    return reduce(Study.union, studies)


def _require_one_study(sources: list[Source], studies: list[Study]) -> None:
    pairs = itertools.combinations(zip(sources, studies, strict=True), 2)
    for (first, study), (second, other) in pairs:
        if differences := "; ".join(study.differences(other)):
            raise InputError(
                f"{first.name} and {second.name} are not of one study: the first has {differences}."
            )


def _place(study: Study, cube: xr.Dataset) -> tuple[np.ndarray | slice, ...]:
    return outer([study.find(dim, cube[dim].values) for dim in CELL])


def _choose(study: Study, sources: list[Source]) -> np.ndarray:
    """For each cell, the number of the store whose run is kept, or −1."""
    shape = study.shape(CELL)
    winners = np.full(shape, -1, np.int32)
    best = {name: np.full(shape, VARIABLES[name].fill, VARIABLES[name].dtype) for name in COMPARED}
    for number, (store, cube) in enumerate(sources):
        place = _place(study, cube)
        kept = {name: values[place] for name, values in best.items()}
        offered = {name: cube[name].compute().values for name in COMPARED}
        if (conflicts := _conflicts(kept, offered, one_plan=len(study.plans) == 1)).any():
            first = np.unravel_index(conflicts.argmax(), conflicts.shape)
            cell = ", ".join(
                f"{dim} {cube[dim].values[i]}" for dim, i in zip(CELL, first, strict=True)
            )
            raise InputError(
                f"{sources[winners[place][first]].name} and {store} conflict in "
                f"{conflicts.sum():,} of their cells, the first at {cell}. "
                "`sweep replay` shows which is right; merge without the other."
            )
        better = _is_better(offered, kept, study.plan)
        winners[place] = np.where(better, number, winners[place])
        for name, values in best.items():
            values[place] = np.where(better, offered[name], kept[name])
    return winners


def _is_better(offered: Runs, kept: Runs, plan: RunOptions) -> Booleans:
    """Where the offered run ranks higher, by the first criterion on which the two differ."""
    better, tied = np.zeros(kept["verdict"].shape, bool), np.ones(kept["verdict"].shape, bool)
    for new, old in zip(_criteria(offered, plan), _criteria(kept, plan), strict=True):
        better |= tied & (new > old)
        tied &= new == old
    return better


def _criteria(runs: Runs, plan: RunOptions) -> Iterator[np.ndarray]:
    yield has_result(runs["verdict"])
    yield runs["verdict"] == Verdict.ERROR
    verdicts = (classify(runs["rate_low"], runs["rate_high"], rate) for rate in plan.rates)
    decided = np.sum([verdict != Verdict.UNDECIDED for verdict in verdicts], axis=0)
    for measure in (decided, runs["steps"], runs["rate_low"]):
        yield np.where(has_result(runs["verdict"]), measure, 0)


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
    seal = lay_out(read_study(cube), None)[group[-1].name]
    source = cube[[variable.name for variable in group]].transpose(*dims, ...)
    widened = group is RUNS and read_plan(cube) != plan
    new_rates = widened and read_plan(cube).rates != plan.rates
    for region in map(seal.region, seal.all_chunks()):
        if not chosen[region].any():
            continue
        block = source.isel(dict(zip(dims, region, strict=True)))
        if widened:
            block = block.reindex(step=plan.loss_steps, probe=plan.probe_steps)
        cells = np.nonzero(chosen[region])
        values = {str(name): variable.values[cells] for name, variable in block.items()}
        if new_rates:
            left_open = undecided(values["rate_low"], values["rate_high"], plan)
            values["rerun"] = has_result(values["verdict"]) & left_open
        labels = [block[dim].values[index] for dim, index in zip(dims, cells, strict=True)]
        writer.write(group, labels, values)
