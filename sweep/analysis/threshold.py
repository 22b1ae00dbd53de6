"""The grid value from which every further one fails with probability at most ε."""

from functools import partial
from typing import NamedTuple

import numpy as np
import xarray as xr

from sweep.analysis.counting import (
    BOUNDS,
    Rate,
    checked_rate,
    counted,
    rate_multiple,
    tally,
    unbroken,
    verdicts_at,
)
from sweep.analysis.inference import Inference, Interval, runs_until
from sweep.analysis.selection import described, epsilon_of, inference_for, loaded, select
from sweep.analysis.undecided import undecided_by_cause
from sweep.core.arrays import Booleans, Floats, Integers
from sweep.wording.advice import NO_WIDTHS, Cause, Obstacles, advise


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


def smallest_width(
    cube: xr.Dataset, rate: Rate = 1.0, confidence: float = 0.95, *, interval: Interval = "anytime"
) -> xr.Dataset:
    """The smallest grid width from which every wider one fails with probability at most ε.

    The result is over (dataset, eta, epsilon). Between the grid's widths nothing was run, so the
    bracket reads "more than `above`, and at most `upper`". A value is infinite where the grid or
    the seeds do not suffice, and `advice` then says what would. `estimate` is NaN where the seeds
    are too few to resolve ε.
    """
    inference = inference_for(cube, confidence, interval)
    verdict = verdicts_at(cube, rate, along=("seed", "width"))
    counts = tally(verdict).assign_coords(epsilon=epsilon_of(cube).variable)
    result = _threshold(counts, "width", (0.0, np.inf), inference).rename(exceeding="above")
    causes = (undecided_by_cause(cube, verdict, rate) & counted(verdict)).sum("seed")
    result = result.assign(
        _what_would_suffice(cube, rate, counts.assign(causes), result.upper, inference)
    )
    meanings = {
        "estimate": "smallest width from which the failure probability is at most ε",
        **BOUNDS,
        "above": "widest width shown to fail more often than ε, or 0",
        "seeds_needed": "seeds at the widest width that would make the upper bound finite",
        "advice": "what would make the upper bound finite",
    }
    return described(result, meanings, rate=checked_rate(rate), **inference.attrs)


def largest_eta(
    cube: xr.Dataset, rate: Rate = 1.0, confidence: float = 0.95, *, interval: Interval = "anytime"
) -> xr.Dataset:
    """The largest grid η up to which every η fails with probability at most ε.

    The result is over (dataset, width, epsilon), and a value is 0 where no grid η will do. The
    bracket reads "at least `lower`, and less than `below`". `estimate` is NaN where the seeds are
    too few to resolve ε.
    """
    inference = inference_for(cube, confidence, interval)
    counts = tally(verdicts_at(cube, rate, along=("seed", "eta")))
    counts = counts.assign_coords(epsilon=epsilon_of(cube).variable)
    mirrored = _threshold(counts.isel(eta=slice(None, None, -1)), "eta", (np.inf, 0.0), inference)
    result = mirrored.rename(lower="upper", upper="lower", exceeding="below")
    meanings = {
        "estimate": "largest η up to which the failure probability is at most ε",
        **BOUNDS,
        "below": "smallest η shown to fail more often than ε, or ∞",
    }
    return described(result, meanings, rate=checked_rate(rate), **inference.attrs)


def _threshold(
    counts: xr.Dataset, dim: str, ends: tuple[float, float], inference: Inference
) -> xr.Dataset:
    """The estimate and its bracket along `dim`. `ends` stand for "before" and "beyond" the grid."""
    grid = counts[dim].values
    values, previous = np.append(grid, ends[1]), np.append(ends[0], grid)

    def locate(*arrays: np.ndarray) -> tuple[Floats, ...]:
        cells, epsilon = Counts(*arrays[:-1]), np.expand_dims(arrays[-1], -1)
        # A cell with too few runs to resolve ε can speak against an estimate, but cannot be one.
        start = after_last(cells.not_holding / np.maximum(cells.runs, 1) > epsilon)
        estimate = first_from(start, inference.resolves(cells.runs, epsilon))
        unresolved = (estimate == len(grid)) & (first_from(start, cells.runs > 0) < len(grid))
        shown, upper = bracket(cells, epsilon, inference)
        # Past a curve's last cell the bound stays put: nothing is known of the values beyond.
        lower = np.where(shown < after_last(cells.asked), first_from(shown, cells.asked), shown)
        found = np.where(unresolved, np.nan, values[estimate])
        return found, values[lower], values[upper], previous[shown]

    names = ("estimate", "lower", "upper", "exceeding")
    found = xr.apply_ufunc(
        locate,
        *(counts[name] for name in (*Counts._fields, "epsilon")),
        input_core_dims=[[dim]] * 4 + [[]],
        output_core_dims=[[]] * len(names),
    )
    return xr.Dataset(dict(zip(names, found, strict=True)))


def _infinite_width_fails(cube: xr.Dataset, rate: Rate) -> xr.DataArray:
    """Where the kernel of an infinitely wide network is too slow, or unstable."""
    if "rate_infinite_width" not in cube:
        return xr.DataArray(False)
    limit = loaded(select(cube, ["rate_infinite_width"], along=[])).rate_infinite_width
    return limit < rate_multiple(cube, rate)


def _what_would_suffice(
    cube: xr.Dataset, rate: Rate, counts: xr.Dataset, upper: xr.DataArray, inference: Inference
) -> dict[str, xr.DataArray]:
    """The upper bound is finite as soon as the widest width passes, so only that cell matters."""
    if counts.sizes["width"] == 0:
        advice = xr.full_like(upper, NO_WIDTHS, dtype=object)
        return {"seeds_needed": upper * np.nan, "advice": advice}
    last = xr.apply_ufunc(after_last, counts.asked, input_core_dims=[["width"]]) - 1
    widest = counts.isel(width=last).reset_coords("width")
    runs, epsilon = widest.runs.clip(min=1), counts.epsilon
    share = (widest.failures + widest.undecided) / runs
    seeds = xr.apply_ufunc(partial(runs_until, inference.shows_below), share, epsilon)
    seeds = seeds.where((upper == np.inf) & (seeds < np.inf))
    passes_if_settled = xr.apply_ufunc(inference.shows_below, widest.failures, runs, epsilon)
    undecided_matter = passes_if_settled | (share >= epsilon)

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
        obstacles = Obstacles(width, multiple, often, limit, seeds, undecided)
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
