"""Does the width grow like a power of 1/ε, as the theorem's does, or like its logarithm?"""

from typing import NamedTuple

import numpy as np
import xarray as xr
from scipy.special import ndtri

from sweep.analysis.arguments import Rate
from sweep.analysis.labelling import described
from sweep.analysis.rare import rare_failure
from sweep.core.arrays import Floats
from sweep.cube.selection import with_axes
from sweep.splitting.interval import CONFIDENCE

LAWS = ("power", "logarithm")
#: A cell is a point if it fails at most this often, and its interval spans at most this factor.
MOST_FAILING, WIDEST_INTERVAL = 0.5, 30.0
#: Both laws have two parameters, so fewer points can hardly tell them apart.
LEAST_POINTS = 4
REDRAWS = 2000


class Fit(NamedTuple):
    offset: Floats
    slope: Floats
    misfit: Floats


def width_laws(cube: xr.Dataset, rate: Rate = 1.0) -> xr.Dataset:
    """Two laws for the width at which runs fail with probability ε, and which fits better.

    Each cell of `rare_failure` with a narrow interval and an estimate of at most 0.5 is a point: at
    its width, ε is its estimate. The laws are fitted to the width's relative error:

    - "power": ln(width) = offset + slope · ln(1/ε). Theorem 4.3 has slope 3.
    - "logarithm": width = offset + slope · ln(1/ε).

    Parameters
    ----------
    cube, rate
        As for `sweep.rare_failure`.

    Returns
    -------
    xarray.Dataset
        Over (dataset, eta, law): `offset`, the slope's `estimate`, `lower` and `upper`, `misfit`
        (the root mean square of the relative errors), and `points`. A law is `supported` if it has
        the smaller misfit in 95% of the redraws of the points within their intervals. With under
        four points, the fits are NaN.
    """
    curve = with_axes(rare_failure(cube, rate), ["width"])
    meanings = {
        "offset": "the law's constant",
        "estimate": "the law's slope against ln(1/ε)",
        "lower": "approximate lower bound on the slope",
        "upper": "approximate upper bound on the slope",
        "misfit": "root mean square of the law's relative error in the width",
        "supported": "whether it fits better than the other law, beyond the points' errors",
    }
    found = xr.apply_ufunc(
        _compare_each,
        curve.width,
        curve.estimate.where(is_point(curve)),
        curve.lower,
        curve.upper,
        input_core_dims=[["width"]] * 4,
        output_core_dims=[["law"]] * len(meanings),
    )
    result = xr.Dataset(dict(zip(meanings, found, strict=True)), {"law": list(LAWS)})
    result["points"] = is_point(curve).sum("width")
    return described(result, meanings | {"points": "cells that were fitted"}, **curve.attrs)


def is_point(curve: xr.Dataset) -> xr.DataArray:
    """The cells of a `rare_failure` that the laws are fitted to."""
    return (curve.estimate <= MOST_FAILING) & (curve.upper <= WIDEST_INTERVAL * curve.lower)


def law_width(law: str, offset: float, slope: float, epsilon: Floats) -> Floats:
    """The width that a fitted law gives."""
    line = offset - slope * np.log(epsilon)
    return np.exp(line) if law == "power" else line


def _compare_each(width: Floats, *curves: Floats) -> tuple[np.ndarray, ...]:
    """`_compare` along the last axis. Unlike `np.vectorize`, it takes an empty selection."""
    shape = curves[0].shape[:-1]
    found = [_compare(width, *(each[at] for each in curves)) for at in np.ndindex(shape)]
    *numbers, supported = np.moveaxis(np.reshape(found, (*shape, 6, len(LAWS))), -2, 0)
    return (*numbers, supported.astype(bool))


def _compare(width: Floats, estimate: Floats, lower: Floats, upper: Floats) -> tuple[Floats, ...]:
    used = np.isfinite(estimate)
    if len(np.unique(estimate[used])) < LEAST_POINTS:
        return (*[np.full(len(LAWS), np.nan)] * 5, np.zeros(len(LAWS), bool))
    tail = (1 - CONFIDENCE) / 2
    errors = np.log(upper[used] / lower[used]) / (2 * ndtri(1 - tail))
    noise = np.random.default_rng(0).standard_normal((1 + REDRAWS, used.sum()))
    noise[0] = 0  # The first row is the points themselves.
    depths, width = errors * noise - np.log(estimate[used]), width[used].astype(float)
    fits = [_power(depths, width), _logarithm(depths, width)]
    offset, slope, misfit = np.swapaxes(fits, 0, 1)  # each (law, row)
    low, high = np.quantile(slope[:, 1:], [tail, 1 - tail], axis=1)
    supported = np.mean(misfit < misfit[::-1], axis=1) >= CONFIDENCE
    return offset[:, 0], slope[:, 0], low, high, misfit[:, 0], supported


def _power(depths: Floats, width: Floats) -> Fit:
    return _line(depths, np.log(width), np.ones_like(width))


def _logarithm(depths: Floats, width: Floats) -> Fit:
    return _line(depths, width, width)


def _line(x: Floats, y: Floats, unit: Floats) -> Fit:
    """A least-squares line through (x, y) for each row of x, with y's errors measured in `unit`."""
    weights = unit**-2 / np.sum(unit**-2)
    mean_x, mean_y = x @ weights, y @ weights
    centred = x - mean_x[:, None]
    slope = (centred * (y - mean_y)) @ weights / (centred**2 @ weights)
    errors = (mean_y + slope[:, None] * centred - y) / unit
    return Fit(mean_y - slope * mean_x, slope, np.sqrt(np.mean(errors**2, axis=1)))
