"""Power laws: of the smallest width in the data and in ε, and of diagnostics in the width."""

from collections.abc import Iterable

import numpy as np
import xarray as xr

from sweep.analysis.counting import (
    BOUNDS,
    Rate,
    checked_rate,
    counted,
    finished,
    tally,
    verdicts_at,
)
from sweep.analysis.inference import Inference
from sweep.analysis.quantiles import diagnostic_quantiles
from sweep.analysis.selection import described, epsilon_of, inference_for, loaded, select
from sweep.analysis.slopes import Fit
from sweep.analysis.threshold import Counts, after_last, bracket
from sweep.core.arrays import Floats, Integers
from sweep.core.verdict import Verdict

#: The width of Corollary 4.4 (equation 141), up to a logarithm and with λ and μ alike.
PAPER_EXPONENTS = {"samples": 6.0, "dim": 0.0, "inverse_eigenvalue": 4.0, "inverse_epsilon": 3.0}
RESAMPLES = 1000
BLOCK = 2**21


def scaling_exponents(cube: xr.Dataset, rate: Rate = 1.0, confidence: float = 0.95) -> xr.Dataset:
    """Log-log slopes of the smallest width in m, dim, 1/(λ+μ) and 1/ε, over (eta, quantity).

    Each (dataset, ε) whose failure curve crosses ε inside the grid is a point. The intervals
    are bootstrap intervals over the seeds, or follow from the brackets in a searched cube.
    """
    inference = inference_for(cube, confidence)
    verdict = verdicts_at(cube, rate, along=("seed", "width"))
    names = ["samples", "dim", "lambda_min_g", "lambda_min_h", "log10_width_min", "epsilon"]
    table = loaded(select(cube, names, along=[]))
    fits, theorem = _fits(table), _theorem(table)
    epsilon, log_widths = epsilon_of(cube).values.reshape(-1, 1), np.log(verdict.width.values)
    grid = verdict.expand_dims([dim for dim in ("dataset", "eta") if dim not in verdict.dims])
    grid = grid.transpose("eta", "dataset", "width", "seed")

    meanings = {
        "estimate": "exponent of the smallest width",
        **BOUNDS,
        "points": "pairs of a dataset and an ε in the fit",
        "theorem": "the same fit to the width that Theorem 4.3 demands",
    }
    found = np.full((len(meanings), len(grid), len(fits)), np.nan)
    for index, runs in enumerate(grid if grid.size and epsilon.size else []):
        counts = Counts(*(count.values[:, None] for count in tally(runs).values()))
        crossing = _crossings(counts.not_holding, counts.runs, epsilon, log_widths).ravel()
        if inference.sequential:
            ends = _enclosures(counts, epsilon, log_widths, inference)
            bounds = [fit.enclosure(crossing, *ends) for fit in fits]
        else:
            resampled = _resampled(runs, epsilon, log_widths) + 0 * crossing
            bounds = [_percentiles(fit.slope(resampled), inference.error) for fit in fits]
        found[:, index] = np.transpose(
            [
                (
                    fit.slope(crossing),
                    *ends,
                    fit.points(crossing),
                    fit.slope(theorem + 0 * crossing),
                )
                for fit, ends in zip(fits, bounds, strict=True)
            ]
        )
    result = xr.Dataset(
        {name: (("eta", "quantity"), values) for name, values in zip(meanings, found, strict=True)},
        {"quantity": list(PAPER_EXPONENTS)},
    ).assign(paper=("quantity", list(PAPER_EXPONENTS.values())))
    result["points"] = result.points.fillna(0).astype(int)
    result = result if "eta" in verdict.dims else result.isel(eta=0)
    labels = {"eta": verdict.eta.variable} if "eta" in verdict.coords else {}
    attrs = inference.attrs | ({} if inference.sequential else {"interval": "bootstrap"})
    meanings |= {"paper": "exponent in Corollary 4.4, with the other quantities fixed"}
    return described(result.assign_coords(labels), meanings, rate=checked_rate(rate), **attrs)


def _points(values: xr.DataArray, table: xr.Dataset) -> Floats:
    """One value for each (dataset, ε)."""
    sizes = {dim: table.sizes.get(dim, 1) for dim in ("dataset", "epsilon")}
    return values.variable.set_dims(sizes).values.astype(float).ravel()


def _fits(table: xr.Dataset) -> list[Fit]:
    """For each quantity, a fit among points that agree in the others that can be chosen freely."""
    samples, dim, eigenvalues, epsilon = (
        np.log(_points(values, table))
        for values in (
            table.samples,
            table.dim,
            table.lambda_min_g + table.lambda_min_h,
            table.epsilon,
        )
    )
    dataset = np.arange(len(epsilon)) // max(table.sizes.get("epsilon", 1), 1)
    return [
        Fit.within(samples, dim, epsilon),
        Fit.within(dim, samples, epsilon),
        Fit.within(-eigenvalues, epsilon),
        Fit.within(-epsilon, dataset),
    ]


def _theorem(table: xr.Dataset) -> Floats:
    widths = select(table, ["log10_width_min"], along=["result"]).log10_width_min
    return np.log(10) * _points(widths.reindex(result=["theorem_4_3"]).isel(result=0), table)


def _crossings(
    failing: Floats | Integers, runs: Integers, epsilon: Floats, log_widths: Floats
) -> Floats:
    """The log width at which each curve last falls through ε; NaN if not inside the grid.

    Grid widths would give slopes in steps, and intervals of no length. So the curve is a power
    law between neighbours, and half a failure is added so that none is at 0.
    """
    excess = np.where(runs > 0, np.log((failing + 0.5) / (runs + 1) / epsilon), np.nan)
    position = np.arange(len(log_widths))
    left = after_last(excess > 0)[..., None] - 1
    beyond = (position > left) & (excess <= 0)
    right = beyond.argmax(axis=-1, keepdims=True)
    inside = (left >= 0) & beyond.any(axis=-1, keepdims=True)
    above, below = (np.take_along_axis(excess, side, axis=-1) for side in (left, right))
    share = above / np.where(inside, above - below, np.nan)
    return (log_widths[left] + share * (log_widths[right] - log_widths[left]))[..., 0]


def _resampled(verdict: xr.DataArray, epsilon: Floats, log_widths: Floats) -> Floats:
    """(resample, point): the crossings under a Bayesian bootstrap.

    A seed has one weight in all cells, because datasets share the starts.
    """
    prefix = counted(finished(verdict)).values
    failing = prefix & (verdict.values != Verdict.HOLDS)
    runs, seeds = prefix.sum(axis=-1), prefix.shape[-1]
    masks = np.array([failing, prefix], dtype=np.float32).reshape(-1, seeds).T
    block = np.clip(BLOCK // max(seeds, runs.size * epsilon.size), 1, RESAMPLES)
    rng, crossings = np.random.default_rng(0), []
    for start in range(0, RESAMPLES, block):
        weights = rng.standard_exponential((min(block, RESAMPLES - start), seeds), dtype=np.float32)
        failed, total = (weights @ masks).reshape(-1, 2, *runs.shape).swapaxes(0, 1)
        count = runs * failed / np.where(total > 0, total, 1)
        crossings.append(_crossings(count[:, :, None], runs[:, None], epsilon, log_widths))
    return np.concatenate(crossings).reshape(RESAMPLES, -1)


def _percentiles(slopes: Floats, error: float) -> tuple[float, float]:
    slopes = slopes[~np.isnan(slopes)]
    return tuple(np.quantile(slopes, [error, 1 - error])) if slopes.size else (np.nan, np.nan)


def _enclosures(
    counts: Counts, epsilon: Floats, log_widths: Floats, inference: Inference
) -> tuple[Floats, Floats]:
    """Log widths that enclose all the crossings at once."""
    lower, upper = bracket(counts, epsilon, inference.shared(len(counts.runs) * len(epsilon)))
    values = np.concatenate([[-np.inf], log_widths, [np.inf]])
    return values[lower].ravel(), values[upper + 1].ravel()


def width_slopes(
    cube: xr.Dataset, names: str | Iterable[str], confidence: float = 0.95
) -> xr.Dataset:
    """Log-log slopes of variables' medians against the width, over (dataset, eta, quantity).

    The interval holds every slope that the medians' simultaneous intervals allow. Widths with no
    positive median are left out.
    """
    inference = inference_for(cube, confidence)
    widths = select(cube, [], along=["width"]).width
    each = 1 - 2 * inference.shared(len(widths)).error
    medians = diagnostic_quantiles(cube, names, 0.5, each).isel(quantile=0, drop=True)
    medians = select(medians, ["estimate", "lower", "upper"], along=["width"]).clip(min=0)
    fit = Fit.within(np.log(widths.values), np.zeros(len(widths)))

    def slopes(*medians: Floats) -> tuple[Floats, ...]:
        with np.errstate(divide="ignore"):
            estimate, lower, upper = np.log(medians)
        return fit.slope(estimate), *fit.enclosure(estimate, lower, upper)

    found = xr.apply_ufunc(
        slopes, *medians.values(), input_core_dims=[["width"]] * 3, output_core_dims=[[]] * 3
    )
    meanings = {"estimate": "exponent of the median in the width", **BOUNDS}
    return described(
        xr.Dataset(dict(zip(meanings, found, strict=True))), meanings, **inference.attrs
    )
