"""How far the figures' replays go, and how many of them a study pays for.

Their number follows from a cost model, and never from the clock or from their own verdicts. So
equal stores give equal figures, and the choice cannot bias them.
"""

import math
from functools import partial

import numpy as np
import xarray as xr

from sweep.analysis.counting import counted_runs, verdicts_at
from sweep.analysis.inputs import loaded
from sweep.core.arrays import Floats
from sweep.core.deciding.verdict import Verdict
from sweep.core.options import RunOptions
from sweep.core.stepping.costs import LEAPS_A_RUN, LOG_SHRINKAGE, costs_of
from sweep.cube import read_manifest
from sweep.cube.draws import of_each_run

#: By default the replays of a dataset cost this share of its runs, or about 0.4 s if that is more.
SHARE_OF_STUDY, FREE_CYCLES = 0.1, 1.2e9
MOST_SEEDS = 21
#: A run that holds converges in about this share of the steps that the envelope takes.
SHARE_IF_HOLDS = 0.5
#: A run's start, proofs and diagnostics cost about as much as this many leaps.
LEAPS_OF_OVERHEAD = 25
#: Beyond the stability limit the envelope vanishes at once, and divergence takes a few steps.
LEAST_STEPS = 100


def last_step(cube: xr.Dataset, options: RunOptions) -> xr.DataArray:
    """The step at which the envelope reaches the floor, and so has every run that holds."""
    if options.is_fit:
        return xr.DataArray(options.max_steps)
    shrink = (of_each_run(cube, "eta_absolute") * of_each_run(cube, "decay")).compute()
    steps = 1 + LOG_SHRINKAGE // shrink.fillna(1)  # A degenerate draw has no envelope.
    return steps.clip(min=LEAST_STEPS).clip(max=options.max_steps)


def affordable_seeds(study: xr.Dataset, eta: float) -> int:
    """How many seeds of every width can be replayed at this η for a tenth of the study's cost.

    The number is 0 or odd, so that their median is one of them.
    """
    options, verdict = read_manifest(study).options, verdicts_at(study, 1)
    counted, steps = counted_runs(verdict), loaded(study[["steps"]]).steps.fillna(0)
    converges_sooner = (verdict.sel(eta=eta) == Verdict.HOLDS) & (not options.is_fit)
    full_steps = last_step(study.sel(eta=eta), options) * xr.where(
        converges_sooner, SHARE_IF_HOLDS, 1
    )
    size = int(study.samples.item()), int(study.dim.item())
    spent = needed = 0.0
    for width in study.width.values.tolist():
        cycles, runs = partial(_cycles, width, *size, options), counted.sel(width=width)
        spent += float(xr.apply_ufunc(cycles, steps.sel(width=width)).where(runs).sum())
        if (drawn := runs.sel(eta=eta)).any():
            needed += float(xr.apply_ufunc(cycles, full_steps.sel(width=width)).where(drawn).mean())
    seeds = min(int(max(SHARE_OF_STUDY * spent, FREE_CYCLES) / needed), MOST_SEEDS)
    return seeds if seeds % 2 else max(seeds - 1, 0)


def _cycles(width: int, samples: int, dim: int, options: RunOptions, steps: Floats) -> Floats:
    """Roughly what runs of so many steps cost. A screened step follows a few pairs a sample."""
    costs = costs_of(width, samples, dim + 1)
    stepping = steps * min(costs.dense_step, 4.5 * samples * costs.stepping_pair)
    most = LEAPS_A_RUN * costs.leap if options.method == "leap" else math.inf
    return LEAPS_OF_OVERHEAD * costs.leap + np.minimum(stepping, most)
