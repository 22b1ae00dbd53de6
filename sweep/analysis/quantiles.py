"""Quantiles over the seeds, of values that a run which stopped early only encloses."""

import re
from collections.abc import Callable, Iterable
from functools import partial

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike
from scipy.special import xlog1py

from sweep.analysis.counting import counted_runs
from sweep.analysis.failure import violation_range
from sweep.analysis.inference import Interval
from sweep.analysis.inputs import check_is_cube, in_blocks, require_envelope, select
from sweep.analysis.labelling import BOUNDS, COUNTS, described
from sweep.analysis.order_statistics import QuantileEstimator
from sweep.cube.draws import has_redrawn, of_each_run
from sweep.cube.selection import options_of
from sweep.errors import InputError

QUANTILES = (0.1, 0.5, 0.9)

MEANINGS = {
    **COUNTS,
    "estimate": "sample quantile, where its two ends agree",
    "estimate_low": "least that the sample quantile can be",
    "estimate_high": "most that the sample quantile can be",
    **BOUNDS,
}


def rate_quantiles(
    cube: xr.Dataset,
    quantiles: ArrayLike = QUANTILES,
    confidence: float = 0.95,
    *,
    interval: Interval = "anytime",
) -> xr.Dataset:
    """Quantiles of the largest rate at which a run holds, over (dataset, width, eta, quantile).

    A run stops once its `rates` are decided, so its rate may be known only loosely. With
    `stop_early = false` the two ends come together.

    Parameters
    ----------
    cube
        A cube, or any selection of one.
    quantiles
        One or more levels, each between 0 and 1.
    confidence, interval
        As for `sweep.failure_probability`.

    Returns
    -------
    xarray.Dataset
        `estimate_low` and `estimate_high` enclose the sample quantile of the `runs`, and `estimate`
        is their mean where they agree. `lower` and `upper` bound the true quantile.
    """
    require_envelope(cube, "A rate")
    runs = select(cube, ["verdict", "rate_low", "rate_high"])
    return _analyse(
        _rates, runs, MEANINGS, QuantileEstimator.of(cube, quantiles, confidence, interval)
    )


def _rates(cube: xr.Dataset, estimator: QuantileEstimator) -> xr.Dataset:
    return estimator.between(cube.rate_low, cube.rate_high, cube.verdict, least=-np.inf)


def violation_quantiles(
    cube: xr.Dataset,
    quantiles: ArrayLike = QUANTILES,
    confidence: float = 0.95,
    *,
    interval: Interval = "anytime",
) -> xr.Dataset:
    """Quantiles of the first step above the envelope at rate 1, over all runs of a cell.

    The step is infinite for a run that holds, and later than its last for one that was not seen
    to cross.

    Parameters
    ----------
    cube
        A cube, or any selection of one.
    quantiles
        One or more levels, each between 0 and 1.
    confidence, interval
        As for `sweep.failure_probability`.

    Returns
    -------
    xarray.Dataset
        `estimate_low` and `estimate_high` enclose the sample quantile of the `runs`, and `estimate`
        is their mean where they agree. `lower` and `upper` bound the true quantile.
    """
    require_envelope(cube, "A violation")
    runs = select(cube, ["verdict", "first_violation", "steps"])
    return _analyse(
        _violations, runs, MEANINGS, QuantileEstimator.of(cube, quantiles, confidence, interval)
    )


def _violations(cube: xr.Dataset, estimator: QuantileEstimator) -> xr.Dataset:
    return estimator.between(*violation_range(cube), cube.verdict, least=1)


def loss_quantiles(
    cube: xr.Dataset,
    quantiles: ArrayLike = QUANTILES,
    confidence: float = 0.95,
    *,
    interval: Interval = "anytime",
) -> xr.Dataset:
    """Quantiles of E(n)/E(0), over (dataset, width, eta, step, quantile).

    A run that has stopped stays in the sample, with a loss between 0 and the envelope of its
    `rate_low`. The quantiles of the runs still going would be those of the slowest.

    Parameters
    ----------
    cube
        A cube, or any selection of one.
    quantiles
        One or more levels, each between 0 and 1.
    confidence, interval
        As for `sweep.failure_probability`.

    Returns
    -------
    xarray.Dataset
        `estimate_low` and `estimate_high` enclose the sample quantile of the `runs`, and `estimate`
        is their mean where they agree. `lower` and `upper` bound the true quantile. `running`
        counts the runs that reached the step, and `kernel` and `envelope` are curves to compare
        with. A redrawn dataset has no one `envelope`.
    """
    names = ["verdict", "loss", "loss_kernel", "loss_initial", "rate_low", "eta_absolute", "decay"]
    meanings = MEANINGS | {
        "running": "counted runs that reached this step",
        "kernel": "the same quantile of the loss predicted by the kernel at the start",
        "envelope": "the envelope at rate 1",
    }
    check_is_cube(cube)
    if has_redrawn(cube):
        names += ["redraw", "draw_eta_absolute", "draw_decay"]
    runs = select(cube, [*names, "step"])
    if options_of(cube).is_fit:  # a fit says nothing of the loss after its last step
        runs["rate_low"] = xr.full_like(runs.rate_low, np.nan)
    return _analyse(
        _losses, runs, meanings, QuantileEstimator.of(cube, quantiles, confidence, interval)
    )


def _losses(cube: xr.Dataset, estimator: QuantileEstimator) -> xr.Dataset:
    def envelope(shrinkage: xr.DataArray) -> xr.DataArray:
        return np.exp(xr.apply_ufunc(xlog1py, cube.step, -shrinkage.clip(max=1)))

    initial = cube.loss_initial.where(cube.loss_initial > 0)
    loss, kernel = cube.loss / initial, cube.loss_kernel / initial
    rate = cube.rate_low.where(cube.rate_low >= 0)
    ceiling = envelope(rate * of_each_run(cube, "eta_absolute") * of_each_run(cube, "decay"))
    return estimator.between(loss, loss.fillna(ceiling), cube.verdict).assign(
        running=(counted_runs(cube.verdict) & loss.notnull()).sum("seed"),
        kernel=estimator.between(kernel, kernel, cube.verdict).estimate,
        envelope=envelope(cube.eta_absolute * cube.decay),
    )


def diagnostic_quantiles(
    cube: xr.Dataset,
    names: str | Iterable[str],
    quantiles: ArrayLike = QUANTILES,
    confidence: float = 0.95,
    *,
    interval: Interval = "anytime",
) -> xr.Dataset:
    """Quantiles of variables of the runs, over (dataset, width, eta, quantity, quantile).

    A variable measured at the probes adds that dimension, and a run that has stopped keeps the
    value that it ended with.

    Parameters
    ----------
    cube
        A cube, or any selection of one.
    names
        One variable of the runs or several, such as "drift_g_final".
    quantiles
        One or more levels, each between 0 and 1.
    confidence, interval
        As for `sweep.failure_probability`.

    Returns
    -------
    xarray.Dataset
        `estimate_low` and `estimate_high` enclose the sample quantile of the `runs`, and `estimate`
        is their mean where they agree. `lower` and `upper` bound the true quantile.
    """
    names = list(dict.fromkeys([names] if isinstance(names, str) else names))
    finals = [_final_name(name) for name in names]
    runs = select(cube, ["verdict", *names, *finals])
    if not names or any("seed" not in runs[n].dims or runs[n].dtype.kind != "f" for n in names):
        raise InputError(f"Name one or more measurements of a run, such as 'steps', not {names}.")
    estimator = QuantileEstimator.of(cube, quantiles, confidence, interval)
    return _analyse(partial(_diagnostics, names=names), runs, MEANINGS, estimator)


def _final_name(name: str) -> str:
    return re.sub("_probe$", "_final", name)


def _diagnostics(cube: xr.Dataset, estimator: QuantileEstimator, names: list[str]) -> xr.Dataset:
    values = (cube[name].fillna(cube[_final_name(name)]) for name in names)
    parts = [estimator.between(value, value, cube.verdict, least=-np.inf) for value in values]
    quantity = xr.DataArray(np.array(names, dtype=object), dims="quantity")
    measured = [part.drop_vars("runs") for part in parts]
    joined = xr.concat(measured, quantity, "all", "minimal", compat="override", join="exact")
    return joined.assign(runs=parts[0].runs)


def _analyse(
    analysis: Callable[..., xr.Dataset],
    cube: xr.Dataset,
    meanings: dict[str, str],
    estimator: QuantileEstimator,
) -> xr.Dataset:
    result = in_blocks(partial(analysis, estimator=estimator), cube)
    return described(result, meanings, **estimator.inference.attrs).transpose(..., "quantile")
