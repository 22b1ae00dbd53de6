"""Where a failure curve crosses ε, between the grid's widths, and how uncertain that is."""

import numpy as np
import xarray as xr

from sweep.analysis.arguments import Rate, checked_rate, epsilon_of, inference_for
from sweep.analysis.counting import after_last, counted_runs, tally, verdicts_at
from sweep.analysis.inference import Inference, Interval
from sweep.analysis.labelling import described
from sweep.core.arrays import Floats, Integers
from sweep.core.deciding.verdict import Verdict

RESAMPLES = 1000
#: Runs of each outcome added to a cell, so that one with no failure is neither 0 nor certain.
PSEUDO_COUNT = 0.5
#: The most array entries that one block of resamples may take.
BLOCK = 2**21


def crossing_widths(
    cube: xr.Dataset, rate: Rate = 1.0, confidence: float = 0.95, *, interval: Interval = "anytime"
) -> xr.Dataset:
    """The width at which each failure curve last falls through ε, over (dataset, eta, epsilon).

    It is interpolated between the grid's widths, and is what `scaling_exponents` fits.

    Parameters
    ----------
    cube
        A cube, or any selection of one.
    rate, confidence, interval
        As for `sweep.smallest_width`.

    Returns
    -------
    xarray.Dataset
        `estimate` is 0 below the grid, infinite beyond it, and NaN where the seeds are too few.
    """
    inference = inference_for(cube, confidence, interval)
    counts = tally(verdicts_at(cube, rate, along=("seed", "width")))
    counts = counts.assign_coords(epsilon=epsilon_of(cube).variable)

    def locate(not_holding: Integers, runs: Integers, epsilon: Floats) -> Floats:
        share, log_widths = padded_share(not_holding, runs), np.log(counts.width.values)
        return np.exp(crossings(share, runs, np.expand_dims(epsilon, -1), log_widths, inference))

    found = xr.apply_ufunc(
        locate,
        counts.failures + counts.undecided,
        counts.runs,
        counts.epsilon,
        input_core_dims=[["width"], ["width"], []],
    )
    meanings = {"estimate": "width at which the failure curve crosses ε"}
    return described(xr.Dataset({"estimate": found}), meanings, rate=checked_rate(rate))


def padded_share(not_holding: Integers | Floats, runs: Integers) -> Floats:
    """The share of the runs that do not hold, with `PSEUDO_COUNT` more of each outcome."""
    return (not_holding + PSEUDO_COUNT) / (runs + 2 * PSEUDO_COUNT)


def crossings(
    share: Floats, runs: Integers, epsilon: Floats, log_widths: Floats, inference: Inference
) -> Floats:
    """The log width at which each curve of positive shares last falls through ε.

    The curve is interpolated as a power law between neighbouring widths, as slopes fitted to grid
    widths would move in jumps. A width with too few runs to resolve ε is not taken to be under it.
    A crossing is −∞ below the grid, ∞ beyond it, and NaN where the runs are too few to tell.
    """
    excess = np.where(runs > 0, np.log(share / epsilon), np.nan)
    position = np.arange(len(log_widths))
    left = after_last(excess > 0)[..., None] - 1
    beyond = (position > left) & (excess <= 0) & inference.resolves(runs, epsilon)
    right = beyond.argmax(axis=-1, keepdims=True)
    inside = (left >= 0) & beyond.any(axis=-1, keepdims=True)
    above, below = (np.take_along_axis(excess, side, axis=-1) for side in (left, right))
    part = above / np.where(inside, above - below, np.nan)
    between = log_widths[left] + part * (log_widths[right] - log_widths[left])
    before = (left < 0) & beyond.any(axis=-1, keepdims=True)
    # With too few runs to resolve ε, the pseudo-count alone can put the widest width above it.
    telling = inference.resolves(runs, epsilon) | (share > padded_share(epsilon * runs, runs))
    after = (left >= 0) & (left == after_last(runs > 0)[..., None] - 1)
    after &= np.take_along_axis(np.broadcast_to(telling, excess.shape), left, axis=-1)
    return np.select([before, after], [-np.inf, np.inf], between)[..., 0]


def resampled_crossings(
    verdict: xr.DataArray, epsilon: Floats, log_widths: Floats, inference: Inference
) -> Floats:
    """(resample, dataset, epsilon): the crossings under a Bayesian bootstrap.

    A seed has one weight in all cells, because datasets share the starts.
    """
    prefix = counted_runs(verdict).values
    failing = prefix & (verdict.values != Verdict.HOLDS)
    runs, seeds = prefix.sum(axis=-1), prefix.shape[-1]
    masks = np.array([failing, prefix], dtype=np.float32).reshape(-1, seeds).T
    block = np.clip(BLOCK // max(seeds, runs.size * epsilon.size), 1, RESAMPLES)
    rng, found = np.random.default_rng(0), []
    for start in range(0, RESAMPLES, block):
        weights = rng.standard_exponential((min(block, RESAMPLES - start), seeds), dtype=np.float32)
        failed, total = (weights @ masks).reshape(-1, 2, *runs.shape).swapaxes(0, 1)
        extra = rng.standard_gamma(PSEUDO_COUNT, (2, *failed.shape))
        share = (failed + extra[0]) / (total + extra.sum(axis=0))
        found.append(crossings(share[:, :, None], runs[:, None], epsilon, log_widths, inference))
    return np.concatenate(found)
