"""Power laws of the smallest width in the data and in ε."""

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from sweep.analysis.arguments import Rate, checked_rate, epsilon_of, inference_for
from sweep.analysis.counting import tally, verdicts_at
from sweep.analysis.crossing import crossings, padded_share, resampled_crossings
from sweep.analysis.inference import Inference, Interval
from sweep.analysis.inputs import loaded, select
from sweep.analysis.labelling import BOUNDS, described
from sweep.analysis.points import Points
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
    verdict, table = verdicts_and_constants(cube, rate)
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


def verdicts_and_constants(cube: xr.Dataset, rate: Rate) -> tuple[xr.DataArray, xr.Dataset]:
    """What the fits read of a cube, with the datasets in the order of their names."""
    verdict = verdicts_at(cube, rate, along=("seed", "width"))
    names = ["samples", "dim", "lambda_min_g", "lambda_min_h", "log10_width_min", "epsilon"]
    table = loaded(select(cube, [*names, *{"family"} & set(cube.variables)], along=[]))
    if "dataset" in verdict.indexes:  # The random resamples follow the order of the cells.
        order = {"dataset": verdict.indexes["dataset"].argsort()}
        verdict, table = verdict.isel(order), table.isel(order)
    return verdict, table


def _exponents(verdict: xr.DataArray, table: xr.Dataset, inference: Inference) -> list[ArrayLike]:
    """For one η, each quantity's estimate, its bounds, its points and the theorem's slope."""
    epsilon, log_widths = table.epsilon.values.reshape(-1, 1), np.log(verdict.width.values)
    counts = Counts(*(count.values[:, None] for count in tally(verdict).values()))
    share = padded_share(counts.not_holding, counts.runs)
    crossing = crossings(share, counts.runs, epsilon, log_widths, inference)
    if not inference.sequential:
        resampled = resampled_crossings(verdict, epsilon, log_widths, inference)
    rows: list[ArrayLike] = []
    for points, fit in fits_of(table).values():
        measured = points.medians(crossing)
        used = fit.used(measured)
        if inference.sequential:
            together = inference.shared(len(points.group))
            ends = points.brackets(counts, epsilon, log_widths, together)
            bounds = fit.enclosure(measured, *ends)
        else:
            medians = np.where(np.isfinite(measured), points.resampled_medians(resampled), np.nan)
            lost = (used & points.drawn & ~np.isfinite(medians)).any(axis=-1)
            bounds = _percentiles(np.where(lost, np.nan, fit.slope(medians)), inference.error)
        theorem = np.where(np.isfinite(measured), points.medians(log_theorem(table)), np.nan)
        rows.append([fit.slope(measured), *bounds, used @ points.sizes, fit.slope(theorem)])
    return rows


def on_axes(values: xr.DataArray, table: xr.Dataset) -> Floats:
    """The values over (dataset, epsilon)."""
    sizes = {dim: table.sizes.get(dim, 1) for dim in ("dataset", "epsilon")}
    return values.variable.set_dims(sizes).values.astype(float)


def fits_of(table: xr.Dataset) -> dict[str, tuple[Points, Fit]]:
    """One fit for each of `PAPER_EXPONENTS`, which holds the other quantities of a spec fixed."""
    eigenvalues = np.log(on_axes(table.lambda_min_g + table.lambda_min_h, table))
    whole = Points.of(table)
    halves = whole.halved(eigenvalues[:, 0])

    def logs(points: Points, name: str) -> Floats:
        return points.medians(np.log(on_axes(table[name], table)))

    samples, dim, epsilon = (logs(whole, name) for name in ("samples", "dim", "epsilon"))
    inverse = -halves.medians(eigenvalues)
    return {
        "samples": (whole, Fit.within(samples, dim, epsilon)),
        "dim": (whole, Fit.within(dim, samples, epsilon)),
        "inverse_eigenvalue": (halves, Fit.within(inverse, logs(halves, "epsilon"))),
        "inverse_epsilon": (whole, Fit.within(-epsilon, whole.group)),
    }


def log_theorem(table: xr.Dataset) -> Floats:
    """(dataset, epsilon): the natural logarithm of the width that Theorem 4.3 demands."""
    widths = select(table, ["log10_width_min"], along=["result"]).log10_width_min
    return np.log(10) * on_axes(widths.reindex(result=["theorem_4_3"]).isel(result=0), table)


def _percentiles(slopes: Floats, error: float) -> tuple[Floats, Floats]:
    """A resample with no slope, because its crossings left the grid, could lie on either side."""
    lower, upper = (
        np.quantile(np.where(np.isnan(slopes), end, slopes), level, method="inverted_cdf")
        for end, level in ((-np.inf, error), (np.inf, 1 - error))
    )
    return lower, upper
