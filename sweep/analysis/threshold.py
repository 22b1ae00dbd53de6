"""The grid value from which every further one fails with probability at most ε."""

from typing import NamedTuple

import numpy as np
import xarray as xr

from sweep.analysis.arguments import Rate, checked_rate, epsilon_of, inference_for
from sweep.analysis.counting import after_last, first_from, tally, verdicts_at
from sweep.analysis.inference import Inference, Interval
from sweep.analysis.labelling import BOUNDS, described
from sweep.analysis.obstacles import what_would_suffice
from sweep.core.arrays import Booleans, Floats, Integers


class Counts(NamedTuple):
    """The runs in each cell. The last axis is the grid, from the value most likely to fail."""

    runs: Integers
    failures: Integers
    undecided: Integers
    #: False for a cell with no run in the sample, which is skipped.
    asked: Booleans = np.ones(1, bool)

    @property
    def not_holding(self) -> Integers:
        return self.failures + self.undecided


def bracket(counts: Counts, epsilon: Floats, inference: Inference) -> tuple[Integers, Integers]:
    """The positions of the lower and upper bounds; one past the grid if it does not suffice.

    The upper bound is too low only if the last cell that truly exceeds ε passes its own test. So
    those tests need no correction for their number, and the curve need not be monotone. The lower
    bound is too high if any later cell is wrongly shown to exceed ε, so those tests share a level.
    """
    asked = np.broadcast_to(counts.asked, counts.runs.shape)
    cells = asked.sum(axis=-1, keepdims=True)
    exceeds = inference.shared(cells).shows_above(counts.failures, counts.runs, epsilon)
    passes = inference.shows_below(counts.not_holding, counts.runs, epsilon)
    return after_last(exceeds), first_from(after_last(asked & ~passes), asked)


def smallest_width(
    cube: xr.Dataset, rate: Rate = 1.0, confidence: float = 0.95, *, interval: Interval = "anytime"
) -> xr.Dataset:
    """The smallest grid width from which every wider one fails with probability at most ε.

    The result is over (dataset, eta, epsilon). Between the grid's widths nothing was run, so the
    bracket reads "more than `above`, and at most `upper`". A value is infinite where the grid or
    the seeds do not suffice, and `advice` then says what would. `estimate` is NaN where the seeds
    are too few to resolve ε.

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
        `estimate`, the bracket's ends `above` and `upper`, and `lower`, the grid width after
        `above`. Where `upper` is infinite, also `seeds_needed` and `advice`.
    """
    inference = inference_for(cube, confidence, interval)
    verdict = verdicts_at(cube, rate, along=("seed", "width"))
    counts = tally(verdict).assign_coords(epsilon=epsilon_of(cube).variable)
    result = _threshold(counts, "width", (0.0, np.inf), inference).rename(exceeding="above")
    result = result.assign(what_would_suffice(cube, rate, verdict, counts, result.upper, inference))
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
        `estimate`, the bracket's ends `lower` and `below`, and `upper`, the grid η before `below`.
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
        # The lower bound skips cells that were not asked for, but not those after the last one.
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
