"""How far the figures' replays go, and how many of them a study pays for.

Their number follows from a cost model, and never from the clock or from their own verdicts. So
equal stores give equal figures, and the choice cannot bias them.
"""

import math

import xarray as xr

from sweep.analysis.counting import counted_runs, verdicts_at
from sweep.analysis.inputs import loaded
from sweep.core.deciding.verdict import Verdict
from sweep.core.options import RunOptions
from sweep.core.stepping.costs import LEAPS_A_RUN, LOG_SHRINKAGE, costs_of
from sweep.cube import read_manifest
from sweep.cube.draws import of_each_run

#: By default the replays of a dataset cost this share of the study: its runs and its start.
SHARE_OF_STUDY, STARTING_CYCLES = 0.1, 2e9
#: One seed of each width is replayed whatever its share, if that takes no more than about 0.4 s.
FREE_CYCLES = 1.2e9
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


def affordable_seeds(study: xr.Dataset, eta: float, more_cycles: float = 0) -> int:
    """How many seeds of every width can be replayed at this η for a tenth of the study's cost.

    The cube holds one dataset, and `more_cycles` is its part of the cost of those that get no
    replays. The number is 0 or odd, so that their median is one of them.
    """
    options, cells = read_manifest(study).options, study.sel(eta=[eta])
    verdict = verdicts_at(cells, 1)
    converges_sooner = (verdict == Verdict.HOLDS) & (not options.is_fit)
    steps = last_step(cells, options) * xr.where(converges_sooner, SHARE_IF_HOLDS, 1)
    prefix = counted_runs(verdict)
    needed = (
        _cycles(cells, steps).where(prefix).sum("seed") / prefix.sum("seed").clip(min=1)
    ).sum()
    allowed = SHARE_OF_STUDY * (STARTING_CYCLES + cycles_spent(study) + more_cycles)
    seeds = min(max(int(allowed / needed), int(needed <= FREE_CYCLES)), MOST_SEEDS)
    return seeds if seeds % 2 else max(seeds - 1, 0)


def cycles_spent(cube: xr.Dataset) -> float:
    """Roughly what the cube's runs have cost."""
    cycles = _cycles(cube, loaded(cube[["steps"]]).steps.fillna(0))
    return float(cycles.where(counted_runs(verdicts_at(cube, 1))).sum())


def _cycles(cube: xr.Dataset, steps: xr.DataArray) -> xr.DataArray:
    """Roughly what the cube's runs cost, if they take so many steps."""

    def prices(width: int, samples: int, dim: int) -> tuple[float, float]:
        """Of a step, in which screening follows a few pairs for each sample, and of a leap."""
        costs = costs_of(width, samples, dim + 1)
        return min(costs.dense_step, 4.5 * samples * costs.stepping_pair), costs.leap

    sizes = loaded(cube[["samples", "dim"]]).astype(float)
    step, leap = xr.apply_ufunc(
        prices, cube.width, sizes.samples, sizes.dim, output_core_dims=[[], []], vectorize=True
    )
    most = LEAPS_A_RUN * leap if read_manifest(cube).options.method == "leap" else math.inf
    return LEAPS_OF_OVERHEAD * leap + (steps * step).clip(max=most)
