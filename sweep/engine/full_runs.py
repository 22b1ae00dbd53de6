"""A few runs of each width, trained to the end, for the figures that show all of training.

A study stops each run once its verdict is known, which is at another step for each width. So the
first seeds of each cell are replayed without that stop.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np
import xarray as xr

from sweep.analysis.counting import counted_runs, verdicts_at
from sweep.analysis.inputs import loaded
from sweep.core.deciding.verdict import StopReason, has_result
from sweep.core.descend import descend
from sweep.core.measuring.outcome import REPORTED, Outcome
from sweep.core.model.start import draw_start
from sweep.core.options import LEAST_FIT_TOLERANCE, RunOptions
from sweep.core.threads import one_blas_thread
from sweep.cube import read_manifest, read_shared
from sweep.cube.draws import of_each_run
from sweep.cube.provenance import ROUNDING
from sweep.cube.selection import with_axes, with_constants
from sweep.cube.variables import RUN_DIMS
from sweep.datasets import Shared, problem_at
from sweep.engine.replay_cost import affordable_seeds, last_step
from sweep.errors import InputError

#: The latest replays, by all that they depend on, as several figures draw the same ones.
_outcomes: dict[tuple[object, ...], Outcome] = {}
MOST_KEPT = 2000


class NoReplay(InputError):
    """The cube's runs cannot be trained to the end here. The message says why."""


@dataclass(frozen=True, eq=False)
class FullRuns:
    """Runs of one dataset at one η, none of which stopped for its verdict."""

    cube: xr.Dataset  #: these runs alone; any others are masked
    #: They ended here, or before at the floor or by diverging. NaN if it differs with the seed.
    last_step: float
    replayed: bool  #: false if the store holds them, as it does with `stop_early = false`


def full_runs(
    cube: xr.Dataset, eta: float, seeds: int | None = None, widths: Sequence[int] | None = None
) -> FullRuns:
    """The first `seeds` runs of these widths, by default as many as a tenth of the study pays for.

    The cube holds one dataset, with all the η whose runs count towards the study's cost.
    """
    study = with_axes(with_constants(cube))
    options = read_manifest(study).options
    cells = study.sel(eta=[eta], width=widths or slice(None))
    if not options.stop_early:
        return FullRuns(cells, options.max_steps, replayed=False)
    if seeds == 0:
        raise NoReplay("The runs stopped at their verdicts, and no replays were asked for.")
    if not {"x", "y", "loss_initial", "steps", "stop_reason"} <= set(study.variables):
        raise NoReplay("The runs stopped at their verdicts, and a replay needs the whole cube.")
    if not (seeds := seeds or affordable_seeds(study, eta)):
        raise NoReplay(
            "The runs stopped at their verdicts, and training one of each width to the end would "
            "cost more than a tenth of the study. Ask for that with --replays 1 (replays=1)."
        )
    chosen = first_runs(cells, seeds)
    last_steps = np.unique(last_step(chosen, options))
    step = last_steps.item() if len(last_steps) == 1 else math.nan
    return FullRuns(_replayed(chosen), step, replayed=True)


def first_runs(cube: xr.Dataset, seeds: int) -> xr.Dataset:
    """The cube with only the first so many counted runs of each cell, whatever their verdicts."""
    verdict = verdicts_at(cube, 1)
    counted = counted_runs(verdict)
    chosen = counted & (counted.cumsum("seed") <= seeds)
    kept = chosen.seed[chosen.any(set(chosen.dims) - {"seed"})].values
    return cube.sel(seed=kept).assign(verdict=verdict.where(chosen).sel(seed=kept))


def _replayed(runs: xr.Dataset) -> xr.Dataset:
    """The runs, with all that they report measured anew. One that never trained stays as it is."""
    manifest, name = read_manifest(runs), runs.dataset.item()
    if name not in manifest.datasets:
        raise NoReplay("The runs stopped at their verdicts, and a renamed dataset has no replay.")
    options = manifest.options
    stored = loaded(runs[["verdict", "stop_reason", "loss_initial"]]).assign(
        step_size=of_each_run(runs, "eta_absolute"), last_step=last_step(runs, options)
    )
    [stored] = xr.broadcast(stored.compute())
    stored = stored.transpose(*RUN_DIMS)
    trained = has_result(stored.verdict) & (stored.stop_reason != StopReason.DEGENERATE)

    ladders = {"step": options.loss_steps, "probe": options.probe_steps}
    values = {
        each.name: np.full(
            trained.shape + (ladders[each.along].shape if each.along else ()), np.nan
        )
        for each in REPORTED
    }
    values["verdict"][...] = stored.verdict
    shared = cache(partial(read_shared, runs, name))
    for run in map(tuple, np.argwhere(trained.values)):
        width, seed = int(stored.width[run[1]]), int(stored.seed[run[3]])
        eta, initial, steps = (
            stored[key].values[run].item() for key in ("step_size", "loss_initial", "last_step")
        )
        to_the_end = _to_the_end(options, int(steps))
        key = (
            manifest.datasets[name].hash,
            manifest.setting,
            width,
            eta,
            seed,
            initial,
            to_the_end,
        )
        if key not in _outcomes:
            _keep(key, _descend(shared, width, eta, seed, to_the_end, initial))
        for each, value in zip(REPORTED, _outcomes[key].values(), strict=True):
            values[each.name][(*run, slice(len(value))) if each.along else run] = value

    dims = {each.name: (*RUN_DIMS, each.along) if each.along else RUN_DIMS for each in REPORTED}
    rest = runs.drop_dims(list(ladders), errors="ignore").drop_vars(list(ladders), errors="ignore")
    return rest.assign_coords(ladders).assign({key: (dims[key], values[key]) for key in values})


def _to_the_end(options: RunOptions, steps: int) -> RunOptions:
    """The options of a run that stops only at the floor, by diverging or after `steps`."""
    if options.is_fit:
        return replace(options, fit_tolerance=LEAST_FIT_TOLERANCE, max_steps=steps)
    return replace(options, rates=(1.0,), stop_early=False, max_steps=steps)


@one_blas_thread()
def _descend(
    shared: Callable[[], Shared],
    width: int,
    eta: float,
    seed: int,
    options: RunOptions,
    stored_initial_loss: float,
) -> Outcome:
    try:
        problem = problem_at(shared(), seed)
    except InputError:
        raise NoReplay("A replay needs all of the training data, which the cube lacks.") from None
    start = draw_start(problem, width, seed)
    require_same_start(float(np.mean(start.residual**2)), stored_initial_loss)
    return descend(problem, start, eta, options)


def require_same_start(initial_loss: float, stored: float) -> None:
    """Refuse a replay that does not begin where the stored run did."""
    if not math.isclose(initial_loss, stored, rel_tol=ROUNDING):
        raise NoReplay(
            "A replay does not begin at the stored loss: either this NumPy draws other random "
            "starts than the one that made the store, or the cube's data were changed."
        )


def _keep(key: tuple[object, ...], outcome: Outcome) -> None:
    if len(_outcomes) >= MOST_KEPT:
        del _outcomes[next(iter(_outcomes))]
    _outcomes[key] = outcome
