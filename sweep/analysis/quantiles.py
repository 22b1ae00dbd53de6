"""Quantiles over the seeds, of values that a run which stopped early only encloses."""

import re
from collections.abc import Callable, Iterable
from functools import partial

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike
from scipy.special import xlog1py

from sweep.analysis.failure import violation_range
from sweep.analysis.inference import Interval
from sweep.analysis.inputs import check_is_cube, in_blocks, require_envelope, select
from sweep.analysis.labelling import BOUNDS, COUNTS, described
from sweep.analysis.order_statistics import QuantileEstimator, Sample
from sweep.cube.draws import has_redrawn, of_each_run
from sweep.cube.selection import options_of
from sweep.errors import InputError

QUANTILES = (0.1, 0.5, 0.9)
#: Its exponential is 0, but unlike −∞ it can be multiplied by the step 0.
LOG_OF_ZERO = -1000.0

Variables = dict[str, xr.Variable]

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


def _rates(cube: xr.Dataset, sample: Sample) -> Variables:
    return sample.between(cube.rate_low.variable, cube.rate_high.variable, least=-np.inf)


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


def _violations(cube: xr.Dataset, sample: Sample) -> Variables:
    earliest, latest = violation_range(cube)
    return sample.between(earliest.variable, latest.variable, least=1)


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


def _losses(cube: xr.Dataset, sample: Sample) -> Variables:
    step, initial, rate = (cube.variables[name] for name in ("step", "loss_initial", "rate_low"))
    initial, rate = initial.where(initial > 0), rate.where(rate >= 0)
    loss, kernel = (_relative(cube.variables[name], initial) for name in ("loss", "loss_kernel"))
    eta, decay = (of_each_run(cube, name).variable for name in ("eta_absolute", "decay"))
    running = loss.notnull()
    ceiling = loss.where(running, _envelope(rate * eta * decay, step))
    return sample.between(loss, ceiling) | {
        "running": (running & sample.counted).sum("seed"),
        "kernel": sample.between(kernel)["estimate"],
        "envelope": _envelope(cube.variables["eta_absolute"] * cube.variables["decay"], step),
    }


def _relative(curves: xr.Variable, initial: xr.Variable) -> xr.Variable:
    """The curves over the initial loss, with the seeds side by side in memory, which is faster."""
    curves = curves.transpose(..., "seed")
    relative = xr.Variable(curves.dims, np.array(curves.values, dtype=float, order="C"))
    relative /= initial
    return relative


def _envelope(shrinkage: xr.Variable, step: xr.Variable) -> xr.Variable:
    """(1 − shrinkage)ⁿ at each step n, with one logarithm for all the steps."""
    logarithm = xr.apply_ufunc(xlog1py, 1, -shrinkage.clip(max=1)).clip(min=LOG_OF_ZERO)
    curves = step * logarithm
    np.exp(curves.values, out=curves.values)
    return curves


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


def _diagnostics(cube: xr.Dataset, sample: Sample, names: list[str]) -> Variables:
    values = (cube.variables[name].fillna(cube.variables[_final_name(name)]) for name in names)
    parts = [sample.between(value, least=-np.inf) for value in values]
    joined = {
        name: xr.Variable.concat(_alike([part[name] for part in parts]), "quantity")
        for name in parts[0]
        if name != "runs"
    }
    quantity = xr.Variable("quantity", np.array(names, dtype=object))
    return joined | {"runs": sample.runs, "quantity": quantity}


def _alike(variables: list[xr.Variable]) -> list[xr.Variable]:
    """The variables, each repeated along the dimensions that only others have."""
    sizes = {dim: size for variable in variables for dim, size in variable.sizes.items()}
    return [variable.set_dims(sizes) for variable in variables]


def _analyse(
    analysis: Callable[[xr.Dataset, Sample], Variables],
    cube: xr.Dataset,
    meanings: dict[str, str],
    estimator: QuantileEstimator,
) -> xr.Dataset:
    def of_block(block: xr.Dataset) -> xr.Dataset:
        labels = {
            name: each.variable for name, each in block.coords.items() if "seed" not in each.dims
        }
        found = analysis(block, estimator.sample(block.verdict))
        return xr.Dataset(found, labels | {"quantile": estimator.quantiles})

    result = in_blocks(of_block, cube)
    return described(result, meanings, **estimator.inference.attrs).transpose(..., "quantile")
