"""The points behind a scaling exponent, and the line through them, for a figure to draw."""

import numpy as np
import pandas as pd
import xarray as xr

from sweep.analysis.arguments import Rate, inference_for
from sweep.analysis.counting import tally
from sweep.analysis.crossing import crossings, padded_share
from sweep.analysis.inference import Interval
from sweep.analysis.points import Points
from sweep.analysis.scaling import fits_of, log_theorem, on_axes, verdicts_and_constants
from sweep.analysis.threshold import Counts
from sweep.cube.selection import with_axes


def fitted_points(
    cube: xr.Dataset, quantity: str, rate: Rate, confidence: float, interval: Interval
) -> pd.DataFrame:
    """One row for each point that `scaling_exponents` has for this quantity, at each η.

    A point is a dataset, or the median of some `draws` of a family, at one ε. `crossing` is as in
    `crossing_widths`, and `above` and `upper` are the ends of its bracket. `fitted` is the width on
    the fitted line, or NaN for a point that the fit leaves out.
    """
    inference = inference_for(cube, confidence, interval)
    verdict, table = verdicts_and_constants(with_axes(cube), rate)
    points, fit = fits_of(table)[quantity]
    epsilon, log_widths = table.epsilon.values.reshape(-1, 1), np.log(verdict.width.values)
    labels = {
        "epsilon": np.tile(epsilon.ravel(), len(points.groups)),
        "draws": points.sizes,
        quantity: np.exp(fit.x),
    } | {size: points.medians(on_axes(table[size], table)) for size in ("samples", "dim")}

    parts = []
    for runs in verdict.transpose("eta", "dataset", "width", "seed"):
        counts = Counts(*(count.values[:, None] for count in tally(runs).values()))
        share = padded_share(counts.not_holding, counts.runs)
        measured = points.medians(crossings(share, counts.runs, epsilon, log_widths, inference))
        above, upper = points.brackets(counts, epsilon, log_widths, inference)
        columns = {
            "crossing": np.exp(measured),
            "above": np.exp(above).round(),
            "upper": np.exp(upper).round(),
            "fitted": np.exp(fit.line(measured)),
            "log10_theorem": points.medians(log_theorem(table)) / np.log(10),
        }
        where = {"dataset": _names(points, table), "eta": runs.eta.item()}
        parts.append(pd.DataFrame(where | labels | columns))
    return pd.concat(parts).sort_values(["eta", quantity], kind="stable", ignore_index=True)


def _names(points: Points, table: xr.Dataset) -> np.ndarray:
    """Each point's family if it stands for one, and otherwise its dataset."""
    names = [
        table["family" if drawn else "dataset"].values[places[0]] for places, drawn in points.groups
    ]
    return np.array(names, object)[points.group]
