"""The grid value from which every further one fails with probability at most ε."""

from functools import partial
from typing import NamedTuple

import numpy as np
import xarray as xr

from sweep.analysis.counting import (
    BOUNDS,
    Rate,
    checked_rate,
    rate_multiple,
    tally,
    unbroken,
    verdicts_at,
)
from sweep.analysis.inference import Inference, runs_until
from sweep.analysis.selection import described, epsilon_of, inference_for, loaded
from sweep.core.arrays import Booleans, Floats, Integers


class Counts(NamedTuple):
    """The runs of cells whose last axis goes from the value most likely to fail to the least."""

    runs: Integers
    failures: Integers
    undecided: Integers
    asked: Booleans = np.ones(1, bool)  #: a cell that no spec asked for is off its curve's grid

    @property
    def not_holding(self) -> Integers:
        return self.failures + self.undecided


def bracket(counts: Counts, epsilon: Floats, inference: Inference) -> tuple[Integers, Integers]:
    """The positions of the lower and upper bounds; one past the grid if it does not suffice.

    The upper bound is too low only if the last cell that exceeds ε passes its own test, so those
    tests need no correction and no monotonicity. Any cell can spoil the lower bound.
    """
    asked = np.broadcast_to(counts.asked, counts.runs.shape)
    cells = asked.sum(axis=-1, keepdims=True)
    exceeds = inference.shared(cells).shows_above(counts.failures, counts.runs, epsilon)
    passes = inference.shows_below(counts.not_holding, counts.runs, epsilon)
    return after_last(exceeds), first_from(after_last(asked & ~passes), asked)


def after_last(marked: Booleans) -> Integers:
    """The position after the last marked entry of the last axis, or 0 if there is none."""
    return marked.shape[-1] - unbroken(~marked[..., ::-1]).sum(axis=-1)


def first_from(start: Integers, marked: Booleans) -> Integers:
    """The position of the first marked entry from `start` on, or one past the last axis."""
    return unbroken((np.arange(marked.shape[-1]) < start[..., None]) | ~marked).sum(axis=-1)


def smallest_width(cube: xr.Dataset, rate: Rate = 1.0, confidence: float = 0.95) -> xr.Dataset:
    """The smallest grid width from which every wider one fails with probability at most ε.

    The result is over (dataset, eta, epsilon). A value is infinite where the grid or the seeds do
    not suffice, and `advice` then says what would.
    """
    inference = inference_for(cube, confidence)
    counts = tally(verdicts_at(cube, rate, along=("seed", "width")))
    counts = counts.assign_coords(epsilon=epsilon_of(cube).variable)
    result = _threshold(counts, "width", np.inf, inference)
    result = result.assign(_what_would_suffice(counts, result, _limit_fails(cube, rate), inference))
    meanings = {
        "estimate": "smallest width from which the failure probability is at most ε",
        **BOUNDS,
        "seeds_needed": "seeds at the widest width that would make the upper bound finite",
        "advice": "what would make the upper bound finite",
    }
    return described(result, meanings, rate=checked_rate(rate), **inference.attrs)


def largest_eta(cube: xr.Dataset, rate: Rate = 1.0, confidence: float = 0.95) -> xr.Dataset:
    """The largest grid η up to which every η fails with probability at most ε.

    The result is over (dataset, width, epsilon), and a value is 0 where no grid η will do.
    """
    inference = inference_for(cube, confidence)
    counts = tally(verdicts_at(cube, rate, along=("seed", "eta")))
    counts = counts.assign_coords(epsilon=epsilon_of(cube).variable)
    mirrored = _threshold(counts.isel(eta=slice(None, None, -1)), "eta", 0.0, inference)
    result = mirrored.rename(lower="upper", upper="lower")
    meanings = {"estimate": "largest η up to which the failure probability is at most ε", **BOUNDS}
    return described(result, meanings, rate=checked_rate(rate), **inference.attrs)


def _threshold(counts: xr.Dataset, dim: str, beyond: float, inference: Inference) -> xr.Dataset:
    values = np.append(counts[dim].values, beyond)

    def locate(*arrays: np.ndarray) -> tuple[Floats, ...]:
        cells, epsilon = Counts(*arrays[:-1]), np.expand_dims(arrays[-1], -1)
        # A cell with no runs says nothing against an estimate, and cannot be one.
        exceeding = cells.not_holding / np.maximum(cells.runs, 1) > epsilon
        estimate = first_from(after_last(exceeding), cells.runs > 0)
        lower, upper = bracket(cells, epsilon, inference)
        # Past a curve's last cell the bound stays put: nothing is known of the values beyond.
        lower = np.where(lower < after_last(cells.asked), first_from(lower, cells.asked), lower)
        return values[estimate], values[lower], values[upper]

    found = xr.apply_ufunc(
        locate,
        *(counts[name] for name in (*Counts._fields, "epsilon")),
        input_core_dims=[[dim]] * 4 + [[]],
        output_core_dims=[[]] * 3,
    )
    return xr.Dataset(dict(zip(("estimate", "lower", "upper"), found, strict=True)))


def _limit_fails(cube: xr.Dataset, rate: Rate) -> xr.DataArray:
    """Where the kernel of an infinitely wide network is too slow, or unstable."""
    if "rate_infinite_width" not in cube:
        return xr.DataArray(False)
    return loaded(cube[["rate_infinite_width"]]).rate_infinite_width < rate_multiple(cube, rate)


def _what_would_suffice(
    counts: xr.Dataset, result: xr.Dataset, limit_fails: xr.DataArray, inference: Inference
) -> dict[str, xr.DataArray]:
    """The upper bound is finite as soon as the widest width passes, so only that cell matters."""
    if counts.sizes["width"] == 0:
        advice = xr.full_like(result.upper, "needs at least one width", dtype=object)
        return {"seeds_needed": result.upper * np.nan, "advice": advice}
    last = xr.apply_ufunc(after_last, counts.asked, input_core_dims=[["width"]]) - 1
    widest = counts.isel(width=last).reset_coords("width")
    runs = widest.runs.clip(min=1)
    share, unbounded = (widest.failures + widest.undecided) / runs, result.upper == np.inf
    seeds = xr.apply_ufunc(partial(runs_until, inference.shows_below), share, counts.epsilon)
    seeds = seeds.where(unbounded & (seeds < np.inf))

    def advise(
        unbounded: bool, width: int, seeds: float, undecided: bool, limit_fails: bool
    ) -> str:
        if not unbounded:
            return ""
        if not np.isnan(seeds):
            return f"needs about {seeds:,.0f} seeds at width {width}"
        if limit_fails:
            return "needs a smaller η or rate: an infinitely wide network fails too"
        if undecided:
            return (
                f"needs the undecided runs at width {width} settled: "
                "raise max_steps, or list this rate in rates"
            )
        return f"needs networks wider than {width}"

    undecided = (widest.undecided > 0) & (widest.failures / runs < counts.epsilon)
    advice = xr.apply_ufunc(
        np.vectorize(advise, otypes=[object]),
        unbounded,
        widest.width,
        seeds,
        undecided,
        limit_fails,
    )
    return {"seeds_needed": seeds, "advice": advice}
