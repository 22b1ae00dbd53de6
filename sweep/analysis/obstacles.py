"""Why a bracket has no upper end, and why runs are undecided. `sweep.wording.advice` words it."""

from functools import partial

import numpy as np
import xarray as xr

from sweep.analysis.arguments import Rate
from sweep.analysis.counting import after_last, counted_runs, rate_multiple
from sweep.analysis.inference import Inference, runs_until
from sweep.analysis.inputs import loaded, select
from sweep.core.deciding.verdict import StopReason, Verdict
from sweep.cube.selection import options_of
from sweep.spec import canonical
from sweep.wording.advice import NO_WIDTHS, Cause, Obstacles, advise


def what_would_suffice(
    cube: xr.Dataset,
    rate: Rate,
    verdict: xr.DataArray,
    counts: xr.Dataset,
    upper: xr.DataArray,
    inference: Inference,
) -> dict[str, xr.DataArray]:
    """`seeds_needed` and `advice`, for the brackets whose `upper` end is infinite.

    `verdict` holds the cube's verdicts at `rate`, and `counts` is their `tally`. The upper end is
    finite as soon as the widest width passes, so only that cell matters.
    """
    if counts.sizes["width"] == 0:
        advice = xr.full_like(upper, NO_WIDTHS, dtype=object)
        return {"seeds_needed": upper * np.nan, "advice": advice}
    last = xr.apply_ufunc(after_last, counts.asked, input_core_dims=[["width"]]) - 1
    causes = (undecided_by_cause(cube, verdict, rate) & counted_runs(verdict)).sum("seed")
    widest = counts.assign(causes).isel(width=last).reset_coords("width")
    runs, epsilon = widest.runs.clip(min=1), counts.epsilon
    share = (widest.failures + widest.undecided) / runs
    seeds = xr.apply_ufunc(partial(runs_until, inference.shows_below), share, epsilon)
    seeds = seeds.where((upper == np.inf) & (seeds < np.inf))
    passes_if_settled = xr.apply_ufunc(inference.shows_below, widest.failures, runs, epsilon)
    undecided_matter = passes_if_settled | (share >= epsilon)
    is_fit = options_of(cube).is_fit

    def advice_for(
        upper: float,
        width: int,
        multiple: float,
        often: bool,
        limit: bool,
        seeds: float,
        *by_cause: int,
    ) -> str:
        undecided = dict(zip(Cause, by_cause, strict=True))
        obstacles = Obstacles(width, multiple, often, limit, seeds, undecided, is_fit)
        return advise(obstacles) if upper == np.inf else ""

    advice = xr.apply_ufunc(
        np.vectorize(advice_for, otypes=[object]),
        upper,
        widest.width,
        rate_multiple(cube, rate),
        widest.failures / runs >= epsilon,
        _infinite_width_fails(cube, rate),
        seeds,
        *(widest[cause] * undecided_matter for cause in Cause),
    )
    return {"seeds_needed": seeds, "advice": advice}


def undecided_by_cause(cube: xr.Dataset, verdict: xr.DataArray, rate: Rate) -> xr.Dataset:
    """For each `Cause`, which runs have it. `verdict` holds the cube's verdicts at `rate`.

    A run that reached the step limit at a rate that the spec did not list has both causes.
    """
    undecided = verdict == Verdict.UNDECIDED
    causes = dict.fromkeys(Cause, xr.zeros_like(undecided))
    causes[Cause.ERROR] = verdict == Verdict.ERROR
    if "stop_reason" not in cube:
        causes[Cause.UNKNOWN] = undecided
    elif undecided.any():
        reason = loaded(select(cube, ["stop_reason"], along=[])).stop_reason
        listed = _is_listed(cube, rate)
        causes[Cause.DEGENERATE] = undecided & (reason == StopReason.DEGENERATE)
        undecided = undecided & ~causes[Cause.DEGENERATE]
        at_limit = undecided & (reason == StopReason.STEP_LIMIT)
        converged = undecided & (reason == StopReason.CONVERGED)
        # Any other run ended because the rates that it aimed at were decided. If this rate is
        # listed now, the run dates from an earlier spec.
        stopped_early = undecided & ~at_limit & ~converged
        causes[Cause.UNLISTED_RATE] = stopped_early | (undecided & ~listed)
        causes[Cause.STEP_LIMIT] = at_limit
        causes[Cause.TAIL] = converged & listed
    return xr.Dataset(causes)


def _infinite_width_fails(cube: xr.Dataset, rate: Rate) -> xr.DataArray:
    """Where the kernel of an infinitely wide network is too slow, or unstable."""
    if "rate_infinite_width" not in cube or options_of(cube).is_fit:
        return xr.DataArray(False)
    limit = loaded(select(cube, ["rate_infinite_width"], along=[])).rate_infinite_width
    return limit < rate_multiple(cube, rate)


def _is_listed(cube: xr.Dataset, rate: Rate) -> xr.DataArray:
    """Whether the rate is among the store's `rates`. Λ differs between the datasets."""
    rates = options_of(cube).rates
    is_listed = np.vectorize(lambda multiple: canonical(multiple) in rates, otypes=[bool])
    return xr.apply_ufunc(is_listed, rate_multiple(cube, rate))
