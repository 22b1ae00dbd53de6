"""Which measure of the data best predicts the width that they need."""

import numpy as np
import pandas as pd
import xarray as xr

from sweep.analysis.arguments import Rate, checked_rate
from sweep.analysis.crossing import RESAMPLES, crossing_widths
from sweep.analysis.inference import Interval
from sweep.analysis.inputs import loaded, select
from sweep.analysis.labelling import described, stacked
from sweep.core.arrays import Floats
from sweep.cube.selection import with_axes
from sweep.datasets.difficulty import Difficulty

#: Each is larger for data that should be harder.
PREDICTORS = ("predicted_width", "inverse_eigenvalue", "label_complexity", "closest_cosine")


def predictor_values(cube: xr.Dataset) -> xr.DataArray:
    """Each of `PREDICTORS`, over (predictor, dataset). It is NaN where the store lacks it."""
    names = ["lambda_min_g", "lambda_min_h", "label_complexity", "closest_cosine"]
    data = loaded(select(cube, [*names, "travel", "sliding_pressure"], along=["dataset"]))

    def predicted(complexity: float, travel: float, pressure: float) -> float:
        return Difficulty(complexity, travel, pressure, mode=np.empty(0)).predicted_width

    with np.errstate(invalid="ignore"):
        data["predicted_width"] = xr.apply_ufunc(
            np.vectorize(predicted, otypes=[float]),
            *(data[name] for name in ("label_complexity", "travel", "sliding_pressure")),
        )
    data["inverse_eigenvalue"] = 1 / (data.lambda_min_g + data.lambda_min_h)
    return stacked({name: data[name] for name in PREDICTORS}, "predictor")


def predictor_ranks(
    cube: xr.Dataset, rate: Rate = 1.0, confidence: float = 0.95, *, interval: Interval = "anytime"
) -> xr.Dataset:
    """How well each measure of the data orders the datasets by the width that they need.

    The widths are those of `crossing_widths`. A dataset that crosses outside the grid counts as
    lying on that side, so that the hardest ones do not drop out.

    Parameters
    ----------
    cube
        A cube with several datasets, such as the draws of a family.
    rate, confidence, interval
        As for `sweep.smallest_width`.

    Returns
    -------
    xarray.Dataset
        Over (eta, epsilon, predictor): Spearman's `correlation`, and the `datasets` behind it.
    """
    cube = with_axes(cube, ["dataset"])
    widths = crossing_widths(cube, rate, confidence, interval=interval).estimate
    values, widths = xr.align(predictor_values(cube), widths)
    correlation = xr.apply_ufunc(
        _rank_correlation, widths, values, input_core_dims=[["dataset"]] * 2, vectorize=True
    )
    datasets = (widths.notnull() & values.notnull()).sum("dataset")
    meanings = {
        "correlation": "rank correlation of the measure with the width",
        "datasets": "datasets that have both",
    }
    result = xr.Dataset({"correlation": correlation, "datasets": datasets})
    return described(result, meanings, rate=checked_rate(rate))


def correlation_interval(first: Floats, second: Floats, confidence: float) -> tuple[float, float]:
    """A percentile bootstrap interval of the pairs' rank correlation, which is approximate."""
    picks = np.random.default_rng(0).integers(len(first), size=(len(first), RESAMPLES))
    ranks = [pd.DataFrame(values[picks]).rank() for values in (first, second)]
    with np.errstate(invalid="ignore", divide="ignore"):  # A resample may repeat one value.
        correlations = ranks[0].corrwith(ranks[1]).clip(-1, 1)
    lower, upper = correlations.quantile([(1 - confidence) / 2, (1 + confidence) / 2])
    return lower, upper


def _rank_correlation(first: Floats, second: Floats) -> float:
    """NaN where either does not vary."""
    ranks = pd.DataFrame({"first": first, "second": second}).dropna().rank()
    return float(ranks.corr().to_numpy()[0, 1])
