"""How often runs fail: for all steps, by a given step, and as a smooth curve."""

from functools import partial

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import ArrayLike

from sweep.analysis.arguments import Rate, checked_rate, inference_for, numbers
from sweep.analysis.counting import (
    as_words,
    counted_runs,
    finished,
    proportion,
    tally,
    verdicts_at,
)
from sweep.analysis.inference import Inference, Interval
from sweep.analysis.inputs import in_blocks, loaded, require_envelope, select
from sweep.analysis.labelling import BOUNDS, COUNTS, described
from sweep.core.arrays import Floats, Integers
from sweep.core.deciding.verdict import StopReason, Verdict, has_result
from sweep.core.options import MOST_STEPS
from sweep.cube.variables import RUN_DIMS
from sweep.errors import InputError


def failure_probability(
    cube: xr.Dataset, rate: Rate = 1.0, confidence: float = 0.95, *, interval: Interval = "anytime"
) -> xr.Dataset:
    """The probability that a run fails, by default by leaving the envelope, over each cell.

    `estimate` and `upper` count undecided and errored runs as failures, and `lower` counts them
    as holding.

    Parameters
    ----------
    cube
        A cube, or any selection of one.
    rate
        A multiple of Theorem 4.3's rate, or "corollary_4_8" for each dataset's Λ.
    confidence
        The confidence level of the intervals, between 0 and 1.
    interval
        "anytime" stays valid if seeds are added after a look at the results. "fixed" is narrower,
        needs a number of seeds that was chosen beforehand, and is refused on a searched cube.

    Returns
    -------
    xarray.Dataset
        `estimate`, `lower` and `upper`, and the counts `runs`, `failures`, `undecided` and
        `uncounted`.
    """
    inference = inference_for(cube, confidence, interval)
    verdict = verdicts_at(cube, rate)
    counts = tally(verdict)
    result = proportion(counts.failures, counts.failures + counts.undecided, counts.runs, inference)
    meanings = {
        **COUNTS,
        "failures": "runs that fail",
        "undecided": "runs that are undecided or ended in an error",
        "estimate": "failure probability",
        **BOUNDS,
        "uncounted": "finished runs that follow a pending seed, and do not count yet",
    }
    result = result.assign(counts).assign(uncounted=finished(verdict).sum("seed") - counts.runs)
    return described(result, meanings, rate=checked_rate(rate), **inference.attrs)


def failure_by_step(
    cube: xr.Dataset,
    steps: ArrayLike | None = None,
    confidence: float = 0.95,
    *,
    interval: Interval = "anytime",
) -> xr.Dataset:
    """The probability of a violation at rate 1 by each step: what a fixed horizon would report.

    A run that stopped earlier, with no violation and without holding, is undecided at that step,
    and only `upper` counts it.

    Parameters
    ----------
    cube
        A cube, or any selection of one.
    steps
        One or more numbers of steps. By default, those at which the cube keeps the loss.
    confidence, interval
        As for `sweep.failure_probability`.

    Returns
    -------
    xarray.Dataset
        `estimate`, `lower` and `upper` over (dataset, width, eta, step), and the counts `runs`,
        `failures` and `undecided`.
    """
    inference = inference_for(cube, confidence, interval)
    require_envelope(cube, "A violation by a given step")
    if steps is None:
        steps = select(cube, ["step"], along=[]).step.values
    horizon = numbers(
        steps,
        "steps",
        f"whole numbers from 0 to {MOST_STEPS:.0e}",
        lambda n: (n >= 0) & (n == n.round()) & (n <= MOST_STEPS),
    )
    runs = select(cube, ["verdict", "first_violation", "steps"]).drop_vars("step", errors="ignore")
    result = in_blocks(partial(_seen, horizon=horizon.astype(np.int64), inference=inference), runs)
    meanings = {
        **COUNTS,
        "failures": "runs seen above the envelope by this step",
        "undecided": "runs that stopped before this step, and may have crossed by it",
        "estimate": "probability of a violation seen by this step",
        **BOUNDS,
    }
    result = result if np.ndim(steps) else result.isel(step=0)
    return described(result, meanings, rate=1.0, **inference.attrs)


def _seen(cube: xr.Dataset, horizon: Integers, inference: Inference) -> xr.Dataset:
    earliest, latest = violation_range(cube)
    prefix = counted_runs(cube.verdict)
    seen, possible = (
        xr.apply_ufunc(
            partial(_count_up_to, horizon),
            end.where(prefix, np.inf),
            input_core_dims=[["seed"]],
            output_core_dims=[["step"]],
        ).assign_coords(step=horizon)
        for end in (latest, earliest)
    )
    result = proportion(seen, possible, prefix.sum("seed"), inference)
    estimate = seen / result.runs.where(result.runs > 0)
    return result.assign(failures=seen, undecided=possible - seen, estimate=estimate)


def _count_up_to(horizon: Integers, steps: Floats) -> Integers:
    """(..., horizon): how many of `steps` (..., seed) are no later than each horizon."""
    counts = np.zeros((*steps.shape[:-1], len(horizon) + 1), dtype=np.int64)
    cells = np.indices(steps.shape, sparse=True)[:-1]
    np.add.at(counts, (*cells, np.searchsorted(horizon, steps)), 1)
    return counts.cumsum(axis=-1)[..., :-1]


def violation_range(cube: xr.Dataset) -> tuple[xr.DataArray, xr.DataArray]:
    """The earliest and the latest step at which each run can first violate rate 1."""
    seen = cube.first_violation.astype(float).where(has_result(cube.verdict))
    unwatched = (cube.steps + 1.0).where(has_result(cube.verdict), 1.0)
    return seen.fillna(unwatched.where(cube.verdict != Verdict.HOLDS, np.inf)), seen.fillna(np.inf)


def inferred_failures(cube: xr.Dataset, rate: Rate = 1.0) -> xr.DataArray:
    """How many runs of each cell fail by their tail alone, with no crossing seen.

    The store records a crossing only at rate 1. At another rate this is an upper bound: all the
    failures that reached the floor.
    """
    verdict = verdicts_at(cube, rate)
    runs = loaded(select(cube, ["stop_reason", "first_violation"]))
    inferred = (verdict == Verdict.FAILS) & (runs.stop_reason == StopReason.CONVERGED)
    if checked_rate(rate) == 1:
        inferred = inferred & runs.first_violation.isnull()
    return (inferred & counted_runs(verdict)).sum("seed")


def smoothed_failure(
    cube: xr.Dataset, rate: Rate = 1.0, confidence: float = 0.95, *, interval: Interval = "anytime"
) -> xr.Dataset:
    """The failure curve that fits best among those that never rise with the width.

    It is descriptive: nothing says that the true curve falls, and the band, which covers all
    widths at once, is valid only if it does.

    Parameters
    ----------
    cube
        A cube, or any selection of one.
    rate
        A multiple of Theorem 4.3's rate, or "corollary_4_8" for each dataset's Λ.
    confidence, interval
        As for `sweep.failure_probability`.

    Returns
    -------
    xarray.Dataset
        `estimate`, `lower`, `upper` and `runs`, over (dataset, width, eta).
    """
    inference = inference_for(cube, confidence, interval)
    counts = tally(verdicts_at(cube, rate, along=("seed", "width")))
    raw = proportion(
        counts.failures,
        counts.failures + counts.undecided,
        counts.runs,
        inference.shared(counts.sizes["width"]),
    ).transpose(..., "width")
    estimate = np.full(raw.estimate.shape, np.nan)
    for curve in np.ndindex(estimate.shape[:-1]):
        estimate[curve] = _falling(raw.estimate.values[curve], raw.runs.values[curve])
    lower = np.maximum.accumulate(raw.lower.values[..., ::-1], axis=-1)[..., ::-1]
    upper = np.minimum.accumulate(raw.upper.values, axis=-1)
    # Runs that contradict the assumption make the ends cross: open the band around the fit.
    lower = np.minimum.accumulate(np.fmin(lower, estimate), axis=-1)
    upper = np.maximum.accumulate(np.fmax(upper, estimate)[..., ::-1], axis=-1)[..., ::-1]
    smooth = {"runs": raw.runs.values, "estimate": estimate, "lower": lower, "upper": upper}
    meanings = {**COUNTS, "estimate": "monotone failure probability (descriptive)", **BOUNDS}
    note = "descriptive: assumes that the failure probability never rises with the width"
    return described(
        raw.copy(data=smooth), meanings, rate=checked_rate(rate), note=note, **inference.attrs
    )


def _falling(share: Floats, runs: Integers) -> Floats:
    from scipy.optimize import isotonic_regression  # slow to import, and no other analysis needs it

    fit, known = share.copy(), runs > 0
    if known.any():
        fit[known] = isotonic_regression(share[known], weights=runs[known], increasing=False).x
    return fit


def failed_seeds(cube: xr.Dataset, rate: Rate = 1.0) -> pd.DataFrame:
    """One row for each run that fails at `rate`, with the labels that `replay` takes.

    Parameters
    ----------
    cube
        A cube, or any selection of one.
    rate
        A multiple of Theorem 4.3's rate, or "corollary_4_8" for each dataset's Λ.

    Returns
    -------
    pandas.DataFrame
        `dataset`, `width`, `eta` and `seed`, then `stop_reason`, `steps`, `first_violation` and
        `rate_high`.
    """
    verdict = verdicts_at(cube, rate)
    if missing := [label for label in RUN_DIMS if label not in cube.coords]:
        raise InputError(f"The selection has no {missing[0]}: select without drop=True.")
    steps = ["steps", "first_violation"]
    details = ["stop_reason", *steps, "rate_high"]
    runs = loaded(select(cube, details))
    verdict = verdict.transpose(*RUN_DIMS, ..., missing_dims="ignore")
    rows = np.nonzero(verdict.values == Verdict.FAILS)
    columns = {
        name: runs[name].variable.set_dims(verdict.sizes).values[rows]
        for name in (*RUN_DIMS, *details)
    }
    columns["stop_reason"] = as_words(columns["stop_reason"], StopReason)
    whole = {name: pd.Series(columns[name]).round().astype("Int64") for name in steps}
    return pd.DataFrame(columns | whole)
