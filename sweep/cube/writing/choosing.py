"""Which result a merge keeps where several stores hold a run, and when they conflict."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import xarray as xr

from sweep.core.arrays import Booleans
from sweep.core.deciding.verdict import Verdict, classify, has_result
from sweep.core.options import RunOptions
from sweep.cube.format.chunks import outer
from sweep.cube.manifest import Manifest
from sweep.cube.variables import RUN_DIMS, VARIABLES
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


def place_of(manifest: Manifest, cube: xr.Dataset) -> tuple[np.ndarray | slice, ...]:
    """The index of the cube's runs on the manifest's grid."""
    return outer([manifest.find(dim, cube[dim].values) for dim in RUN_DIMS])


def choose_results(manifest: Manifest, sources: list[Source]) -> np.ndarray:
    """For each run, the number of the source whose result is kept, or −1."""
    shape = manifest.shape(RUN_DIMS)
    winners = np.full(shape, -1, np.int32)
    best = {name: np.full(shape, VARIABLES[name].fill, VARIABLES[name].dtype) for name in COMPARED}
    for number, (store, cube) in enumerate(sources):
        place = place_of(manifest, cube)
        kept = {name: values[place] for name, values in best.items()}
        offered = {name: cube[name].compute().values for name in COMPARED}
        if (
            conflicts := _conflicts(kept, offered, same_options=len(manifest.all_options) == 1)
        ).any():
            first = np.unravel_index(conflicts.argmax(), conflicts.shape)
            run = ", ".join(
                f"{dim} {cube[dim].values[i]}" for dim, i in zip(RUN_DIMS, first, strict=True)
            )
            raise InputError(
                f"{sources[winners[place][first]].name} and {store} conflict in "
                f"{conflicts.sum():,} of their runs, the first at {run}. "
                "`sweep replay` shows which is right; merge without the other."
            )
        better = _is_better(offered, kept, manifest.options)
        winners[place] = np.where(better, number, winners[place])
        for name, values in best.items():
            values[place] = np.where(better, offered[name], kept[name])
    return winners


def _is_better(offered: Runs, kept: Runs, options: RunOptions) -> Booleans:
    """Where the offered run ranks higher, by the first criterion on which the two differ."""
    better, tied = np.zeros(kept["verdict"].shape, bool), np.ones(kept["verdict"].shape, bool)
    for new, old in zip(_criteria(offered, options), _criteria(kept, options), strict=True):
        better |= tied & (new > old)
        tied &= new == old
    return better


def _criteria(runs: Runs, options: RunOptions) -> Iterator[np.ndarray]:
    yield has_result(runs["verdict"])
    yield runs["verdict"] == Verdict.ERROR
    verdicts = (classify(runs["rate_low"], runs["rate_high"], rate) for rate in options.rates)
    decided = np.sum([verdict != Verdict.UNDECIDED for verdict in verdicts], axis=0)
    for measure in (decided, runs["steps"], runs["rate_low"]):
        yield np.where(has_result(runs["verdict"]), measure, 0)


def _conflicts(first: Runs, second: Runs, same_options: bool) -> Booleans:
    """Under the same options, two results must be equal. Otherwise one may have stopped sooner."""
    differ = {
        name: ~np.isclose(first[name], second[name], TOLERANCE, 0, equal_nan=True)
        for name in COMPARED
    }
    if same_options:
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
