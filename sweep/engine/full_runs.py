"""A few runs of each width, trained to the end, for the figures that show all of training.

A study stops each run once its verdict is known, which is at another step for each width. So the
first seeds of each cell are replayed without that stop.
"""

import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import xarray as xr

from sweep.analysis.counting import counted_runs, verdicts_at
from sweep.analysis.inputs import loaded
from sweep.core.deciding.verdict import StopReason, has_result
from sweep.core.descend import descend
from sweep.core.measuring.outcome import REPORTED, Outcome
from sweep.core.model.setting import Setting
from sweep.core.model.start import draw_start
from sweep.core.options import LEAST_FIT_TOLERANCE, RunOptions
from sweep.core.threads import one_blas_thread
from sweep.cube import read_manifest, read_shared
from sweep.cube.draws import of_each_run
from sweep.cube.provenance import ROUNDING
from sweep.cube.selection import with_axes, with_constants
from sweep.cube.variables import RUN_DIMS
from sweep.datasets import problem_at
from sweep.engine.replay_cost import affordable_seeds, last_step
from sweep.errors import InputError
from sweep.wording.numbers import counted

logger = logging.getLogger("sweep")


class _Run(NamedTuple):
    """All that a replay depends on, with the loss at which it must begin."""

    data_hash: str
    setting: Setting
    width: int
    eta: float
    seed: int
    options: RunOptions
    loss_initial: float


#: The latest replays, as several figures draw the same ones.
_outcomes: dict[_Run, Outcome] = {}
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
    cube: xr.Dataset,
    eta: float,
    seeds: int | None = None,
    widths: Sequence[int] | None = None,
    most: int | None = None,
) -> FullRuns:
    """The first `seeds` runs of these widths, by default as many as a tenth of the study pays for.

    The cube holds one dataset, with all the η whose runs count towards the study's cost. A caller
    that draws no more than `most` runs of a width gets no more replays.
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
    chosen = first_runs(cells, min(seeds, most or seeds))
    last_steps = np.unique(last_step(chosen, options))
    step = last_steps.item() if len(last_steps) == 1 else math.nan
    return FullRuns(_replayed(chosen), step, replayed=True)


def first_runs(cube: xr.Dataset, seeds: int) -> xr.Dataset:
    """The cube with only the first so many counted runs of each cell, whatever their verdicts."""
    verdict = verdicts_at(cube, 1)
    prefix = counted_runs(verdict)
    chosen = prefix & (prefix.cumsum("seed") <= seeds)
    kept = chosen.seed[chosen.any(set(chosen.dims) - {"seed"})].values
    return cube.sel(seed=kept).assign(verdict=verdict.where(chosen).sel(seed=kept))


def _replayed(cube: xr.Dataset) -> xr.Dataset:
    """The runs, with all that they report measured anew. One that never trained has NaN."""
    options, verdict = read_manifest(cube).options, cube.verdict.transpose(*RUN_DIMS)
    ladders = {"step": options.loss_steps, "probe": options.probe_steps}
    measured = {}
    for each in REPORTED:
        further = {each.along: len(ladders[each.along])} if each.along else {}
        sizes = {**verdict.sizes, **further}
        measured[each.name] = xr.Variable(sizes, np.full(tuple(sizes.values()), np.nan))
    measured["verdict"].values[...] = verdict

    runs = _trained_runs(cube)
    for place, outcome in zip(runs, _outcomes_of(cube, list(runs.values())), strict=True):
        for each, value in zip(REPORTED, outcome.values(), strict=True):
            if each.along:  # A replay's ladder is the start of the study's.
                measured[each.name].values[place][: len(value)] = value
            else:
                measured[each.name].values[place] = value
    rest = cube.drop_dims(list(ladders), errors="ignore").drop_vars(list(ladders), errors="ignore")
    return rest.assign_coords(ladders).assign(measured)


def _trained_runs(cube: xr.Dataset) -> dict[tuple[int, ...], _Run]:
    """By their places in the cube. Runs in error and degenerate draws are left out."""
    manifest = read_manifest(cube)
    if (entry := manifest.datasets.get(cube.dataset.item())) is None:
        raise NoReplay("The runs stopped at their verdicts, and a renamed dataset has no replay.")
    stored = cube[["verdict", "stop_reason", "loss_initial"]].assign(
        step_size=of_each_run(cube, "eta_absolute"), last_step=last_step(cube, manifest.options)
    )
    stored = xr.broadcast(loaded(stored))[0].transpose(*RUN_DIMS)
    trained = has_result(stored.verdict) & (stored.stop_reason != StopReason.DEGENERATE)
    widths, seeds = stored.width.values.tolist(), stored.seed.values.tolist()
    return {
        place: _Run(
            entry.hash,
            manifest.setting,
            width=widths[place[1]],
            eta=float(stored.step_size.values[place]),
            seed=seeds[place[3]],
            options=_to_the_end(manifest.options, int(stored.last_step.values[place])),
            loss_initial=float(stored.loss_initial.values[place]),
        )
        for place in map(tuple, np.argwhere(trained.values))
    }


def _to_the_end(options: RunOptions, steps: int) -> RunOptions:
    """The options of a run that stops only at the floor, by diverging or after `steps`."""
    if options.is_fit:
        return replace(options, fit_tolerance=LEAST_FIT_TOLERANCE, max_steps=steps)
    return replace(options, rates=(1.0,), stop_early=False, max_steps=steps)


@one_blas_thread()
def _outcomes_of(cube: xr.Dataset, runs: list[_Run]) -> list[Outcome]:
    found = {run: _outcomes[run] for run in runs if run in _outcomes}
    if missing := [run for run in runs if run not in found]:
        name = cube.dataset.item()
        try:
            shared = read_shared(cube, name)
        except InputError:
            raise NoReplay("A replay needs all the training data, which the cube lacks.") from None
        logger.info(f"Replaying {counted(len(missing), 'run')} of {name!r} to the end.")
        for run in missing:
            problem = problem_at(shared, run.seed)
            start = draw_start(problem, run.width, run.seed)
            require_same_start(float(np.mean(start.residual**2)), run.loss_initial)
            found[run] = _outcomes[run] = descend(problem, start, run.eta, run.options)
    for oldest in list(_outcomes)[:-MOST_KEPT]:
        del _outcomes[oldest]
    return [found[run] for run in runs]


def require_same_start(initial_loss: float, stored: float) -> None:
    """Refuse a replay that does not begin where the stored run did."""
    if not math.isclose(initial_loss, stored, rel_tol=ROUNDING):
        raise NoReplay(
            "A replay does not begin at the stored loss: either this NumPy draws other random "
            "starts than the one that made the store, or the cube's data were changed."
        )
