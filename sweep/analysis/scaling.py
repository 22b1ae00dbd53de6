"""Power laws: of the smallest width in the data and in ε, and of diagnostics in the width."""

from collections.abc import Iterable

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from sweep.analysis.arguments import Rate, checked_rate, epsilon_of, inference_for
from sweep.analysis.counting import tally, verdicts_at
from sweep.analysis.crossing import PSEUDO_COUNT, crossings, resampled_crossings
from sweep.analysis.inference import Inference, Interval
from sweep.analysis.inputs import loaded, select
from sweep.analysis.labelling import BOUNDS, described
from sweep.analysis.points import Points
from sweep.analysis.quantiles import diagnostic_quantiles
from sweep.analysis.slopes import Fit
from sweep.analysis.threshold import Counts
from sweep.core.arrays import Floats

#: The width of Corollary 4.4 (equation 141), up to a logarithm and with λ and μ alike.
PAPER_EXPONENTS = {"samples": 6.0, "dim": 0.0, "inverse_eigenvalue": 4.0, "inverse_epsilon": 3.0}


def scaling_exponents(
    cube: xr.Dataset, rate: Rate = 1.0, confidence: float = 0.95, *, interval: Interval = "anytime"
) -> xr.Dataset:
    """Log-log slopes of the smallest width in m, dim, 1/(λ+μ) and 1/ε, over (eta, quantity).

    Each (dataset, ε) whose failure curve crosses ε inside the grid is a point. A family over `seed`
    enters with the median of its draws, and the interval then covers the draw of its data too.
    Anytime intervals follow from the points' brackets, and fixed ones from a bootstrap.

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
        `estimate`, `lower` and `upper`, the number of `points`, and the exponents `theorem` and
        `paper` to compare with.
    """
    inference = inference_for(cube, confidence, interval)
    verdict = verdicts_at(cube, rate, along=("seed", "width"))
    names = ["samples", "dim", "lambda_min_g", "lambda_min_h", "log10_width_min", "epsilon"]
    table = loaded(select(cube, [*names, *{"family"} & set(cube.variables)], along=[]))
    if "dataset" in verdict.indexes:  # The random resamples follow the order of the cells.
        order = {"dataset": verdict.indexes["dataset"].argsort()}
        verdict, table = verdict.isel(order), table.isel(order)
    grid = verdict.expand_dims([dim for dim in ("dataset", "eta") if dim not in verdict.dims])
    grid = grid.transpose("eta", "dataset", "width", "seed")
    meanings = {
        "estimate": "exponent of the smallest width",
        **BOUNDS,
        "points": "pairs of a dataset and an ε behind the fit",
        "theorem": "the same fit to the width that Theorem 4.3 demands",
    }
    found = np.full((len(meanings), len(grid), len(PAPER_EXPONENTS)), np.nan)
    if grid.size and epsilon_of(cube).size:
        found = np.transpose([_exponents(runs, table, inference) for runs in grid], (2, 0, 1))
    result = xr.Dataset(
        {name: (("eta", "quantity"), values) for name, values in zip(meanings, found, strict=True)},
        {"quantity": list(PAPER_EXPONENTS)},
    )
    result = result.where(result.estimate.notnull())
    result["points"] = result.points.fillna(0).astype(int)
    result["paper"] = "quantity", list(PAPER_EXPONENTS.values())
    result = result if "eta" in verdict.dims else result.isel(eta=0)
    labels = {"eta": verdict.eta.variable} if "eta" in verdict.coords else {}
    attrs = inference.attrs | ({} if inference.sequential else {"interval": "bootstrap"})
    meanings |= {"paper": "exponent in Corollary 4.4, with the other quantities fixed"}
    return described(result.assign_coords(labels), meanings, rate=checked_rate(rate), **attrs)


def _exponents(verdict: xr.DataArray, table: xr.Dataset, inference: Inference) -> list[ArrayLike]:
    """For one η, each quantity's estimate, its bounds, its points and the theorem's slope."""
    epsilon, log_widths = table.epsilon.values.reshape(-1, 1), np.log(verdict.width.values)
    counts = Counts(*(count.values[:, None] for count in tally(verdict).values()))
    share = (counts.not_holding + PSEUDO_COUNT) / (counts.runs + 2 * PSEUDO_COUNT)
    crossing = crossings(share, counts.runs, epsilon, log_widths, inference)
    if not inference.sequential:
        resampled = resampled_crossings(verdict, epsilon, log_widths, inference)
    rows: list[ArrayLike] = []
    for points, fit in _fits(table):
        measured = points.medians(crossing)
        used = fit.used(measured)
        if inference.sequential:
            ends = points.enclosures(counts, epsilon, log_widths, inference)
            bounds = fit.enclosure(measured, *ends)
        else:
            medians = np.where(np.isfinite(measured), points.resampled_medians(resampled), np.nan)
            lost = (used & points.drawn & ~np.isfinite(medians)).any(axis=-1)
            bounds = _percentiles(np.where(lost, np.nan, fit.slope(medians)), inference.error)
        theorem = np.where(np.isfinite(measured), points.medians(_theorem(table)), np.nan)
        rows.append([fit.slope(measured), *bounds, used @ points.sizes, fit.slope(theorem)])
    return rows


def _on_axes(values: xr.DataArray, table: xr.Dataset) -> Floats:
    """The values over (dataset, epsilon)."""
    sizes = {dim: table.sizes.get(dim, 1) for dim in ("dataset", "epsilon")}
    return values.variable.set_dims(sizes).values.astype(float)


def _fits(table: xr.Dataset) -> list[tuple[Points, Fit]]:
    """One fit for each of `PAPER_EXPONENTS`, which holds the other quantities of a spec fixed."""
    eigenvalues = np.log(_on_axes(table.lambda_min_g + table.lambda_min_h, table))
    whole = Points.of(table)
    halves = whole.halved(eigenvalues[:, 0])

    def logs(points: Points, name: str) -> Floats:
        return points.medians(np.log(_on_axes(table[name], table)))

    samples, dim, epsilon = (logs(whole, name) for name in ("samples", "dim", "epsilon"))
    return [
        (whole, Fit.within(samples, dim, epsilon)),
        (whole, Fit.within(dim, samples, epsilon)),
        (halves, Fit.within(-halves.medians(eigenvalues), logs(halves, "epsilon"))),
        (whole, Fit.within(-epsilon, whole.group)),
    ]


def _theorem(table: xr.Dataset) -> Floats:
    widths = select(table, ["log10_width_min"], along=["result"]).log10_width_min
    return np.log(10) * _on_axes(widths.reindex(result=["theorem_4_3"]).isel(result=0), table)


def _percentiles(slopes: Floats, error: float) -> tuple[Floats, Floats]:
    """A resample with no slope, because its crossings left the grid, could lie on either side."""
    lower, upper = (
        np.quantile(np.where(np.isnan(slopes), end, slopes), level, method="inverted_cdf")
        for end, level in ((-np.inf, error), (np.inf, 1 - error))
    )
    return lower, upper


def width_slopes(
    cube: xr.Dataset,
    names: str | Iterable[str],
    confidence: float = 0.95,
    *,
    interval: Interval = "anytime",
) -> xr.Dataset:
    """Log-log slopes of variables' medians against the width, over (dataset, eta, quantity).

    The interval holds every slope that the medians' simultaneous intervals allow. Widths with no
    positive median are left out.

    Parameters
    ----------
    cube
        A cube, or any selection of one.
    names
        One variable of the runs or several, such as "drift_g_final".
    confidence, interval
        As for `sweep.failure_probability`.

    Returns
    -------
    xarray.Dataset
        `estimate`, `lower` and `upper`.
    """
    inference = inference_for(cube, confidence, interval)
    widths = select(cube, [], along=["width"]).width
    each = 1 - 2 * inference.shared(len(widths)).error
    medians = diagnostic_quantiles(cube, names, 0.5, each, interval=interval)
    medians = medians.isel(quantile=0, drop=True)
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
