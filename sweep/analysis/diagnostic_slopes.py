"""Power laws of the runs' diagnostics in the width."""

from collections.abc import Iterable

import numpy as np
import xarray as xr

from sweep.analysis.arguments import inference_for
from sweep.analysis.inference import Interval
from sweep.analysis.inputs import select
from sweep.analysis.labelling import BOUNDS, described
from sweep.analysis.quantiles import diagnostic_quantiles
from sweep.analysis.slopes import Fit
from sweep.core.arrays import Floats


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
