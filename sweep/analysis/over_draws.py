"""The smallest width as a random variable: its quantiles over the draws of the data."""

from collections import Counter
from functools import partial

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from sweep.analysis.arguments import Rate, checked_rate, epsilon_of
from sweep.analysis.counting import after_last, first_from, tally, verdicts_at
from sweep.analysis.inference import Inference, Interval, runs_until
from sweep.analysis.inputs import select
from sweep.analysis.labelling import BOUNDS, described
from sweep.analysis.order_statistics import QuantileEstimator
from sweep.analysis.quantiles import QUANTILES
from sweep.analysis.threshold import Counts, bracket, smallest_width
from sweep.core.arrays import Booleans, Floats, Integers
from sweep.cube.draws import families_of
from sweep.errors import InputError

#: The bounds of the quantile q allow for wrong brackets in a share SLACK · q(1 − q) of the draws.
#: A smaller value would take more seeds, and a larger one would widen the interval.
SLACK = 0.2

MEANINGS = {
    "draws": "draws of the data",
    "estimate": "quantile of the smallest width over the draws",
    **BOUNDS,
    "above": "widest width shown to be below the quantile, or 0",
    "beyond": "draws whose smallest width is estimated to lie beyond the grid",
    "advice": "what would make the upper bound finite",
}


def smallest_width_quantiles(
    cube: xr.Dataset,
    quantiles: ArrayLike = QUANTILES,
    rate: Rate = 1.0,
    confidence: float = 0.95,
    *,
    interval: Interval = "anytime",
) -> xr.Dataset:
    """Quantiles of the smallest width over the draws, over (family, eta, epsilon, quantile).

    A family is the datasets of a table whose `seed` is a list or a range. Its quantile 0.9 is the
    smallest grid width that suffices for 90% of all draws from the table's distribution. The
    bracket covers both the draw of the data and the random starts, and reads as that of
    `smallest_width`. A draw whose own bracket is open stays in the sample.

    Parameters
    ----------
    cube
        A cube with one or more families, or any selection of one. Other datasets are passed over.
    quantiles
        One or more levels, each between 0 and 1.
    rate
        A multiple of Theorem 4.3's rate, or "corollary_4_8" for each dataset's Λ.
    confidence, interval
        As for `sweep.failure_probability`. Anytime brackets also allow for adding draws.

    Returns
    -------
    xarray.Dataset
        `estimate`, the bracket's ends `above` and `upper`, and `lower`, the grid width after
        `above`. `draws` counts the draws, and `beyond` those for which no width of the grid was
        enough. Where `upper` is infinite, `advice` says what would help.
    """
    estimator = QuantileEstimator.of(cube, quantiles, confidence, interval)
    datasets = select(cube, [], along=["dataset"]).dataset
    families = families_of(cube)
    if datasets.size and not families:
        raise InputError(
            "This cube has no family of draws. Give a dataset's `seed` a list or a range, such as "
            "{ start = 0, count = 50 }."
        )
    # Even an empty selection gets a result with all its variables.
    members = list(families.values()) or [[]]
    parts = [
        _of_family(cube.sel(dataset=draws) if "dataset" in cube.dims else cube, estimator, rate)
        for draws in members
    ]
    result = xr.concat(parts, "family", "all", "minimal", compat="override", join="exact")
    result = result.isel(family=slice(len(families)))
    result = result.assign_coords(family=np.array(list(families), object))
    result = described(result, MEANINGS, rate=checked_rate(rate), **estimator.inference.attrs)
    return result.transpose("family", "eta", "epsilon", ..., "quantile", missing_dims="ignore")


def _of_family(cube: xr.Dataset, estimator: QuantileEstimator, rate: Rate) -> xr.Dataset:
    inference = estimator.inference
    counts = tally(verdicts_at(cube, rate, along=("seed", "width", "dataset")))
    counts = counts.assign_coords(epsilon=epsilon_of(cube).variable)

    def each_draw(tests: Inference) -> xr.Dataset:
        interval: Interval = "anytime" if tests.sequential else "fixed"
        found = smallest_width(cube, rate, 1 - 2 * tests.error, interval=interval)
        return found if "dataset" in found.dims else found.expand_dims("dataset")

    present, each = counts.asked.any("width"), each_draw(inference)
    widest_has_runs = xr.apply_ufunc(
        lambda runs, asked: after_last(runs > 0) == after_last(asked),
        counts.runs,
        counts.asked,
        input_core_dims=[["width"]] * 2,
    )
    estimates = each.estimate.where(np.isfinite(each.estimate) | widest_has_runs)
    parts = []
    for quantile in estimator.quantiles.tolist():
        lower, upper, above = xr.apply_ufunc(
            partial(_bounds, widths=counts.width.values, quantile=quantile, inference=inference),
            *(counts[name] for name in (*Counts._fields, "epsilon")),
            input_core_dims=[["dataset", "width"]] * 4 + [[]],
            output_core_dims=[[]] * 3,
        )
        estimate = xr.apply_ufunc(
            partial(_sample_quantile, quantile=quantile),
            *xr.broadcast(estimates, each.lower, present),
            input_core_dims=[["dataset"]] * 3,
        )
        advice = xr.full_like(upper, "", dtype=object)
        if (upper == np.inf).any():
            strict = each_draw(_level_of_a_draw(inference, quantile))
            advice = xr.apply_ufunc(
                np.vectorize(
                    partial(_advice, quantile=quantile, inference=inference),
                    otypes=[object],
                    signature="(n),(n),(n),(n)->()",
                ),
                *xr.broadcast(strict.upper, strict.seeds_needed, strict.advice, present),
                input_core_dims=[["dataset"]] * 4,
            ).where(upper == np.inf, "")
        found = {"estimate": estimate, "lower": lower, "upper": upper, "above": above}
        parts.append(xr.Dataset(found | {"advice": advice}).expand_dims(quantile=[quantile]))
    return xr.concat(parts, "quantile").assign(
        draws=present.sum("dataset"), beyond=(present & (estimates == np.inf)).sum("dataset")
    )


def bracket_over_draws(
    counts: Counts, epsilon: Floats, quantile: float, inference: Inference
) -> tuple[Integers, Integers]:
    """As `bracket`, for a quantile over the draws, which are the second last axis of `counts`.

    The draws share their starts, so their brackets can all be wrong together. Markov's inequality
    bounds the chance that more than a share SLACK · q(1 − q) of them are, whatever the dependence.
    Given the starts the draws are independent, so an order statistic of the brackets' ends bounds
    the quantile, once it is moved by that share. Each of the two steps gets half of the error.
    """
    lower, _ = bracket(counts, epsilon, _level_of_a_draw(inference, 1 - quantile))
    _, upper = bracket(counts, epsilon, _level_of_a_draw(inference, quantile))
    present = np.broadcast_to(counts.asked.any(axis=-1), upper.shape)
    low, high = _ranks(present.sum(axis=-1), quantile, inference)
    ends = 0, counts.runs.shape[-1]
    return _ranked(lower, present, low, ends), _ranked(upper, present, high, ends)


def confidence_of_a_draw(confidence: float) -> float:
    """The level at which each draw's own bracket must close, for those of `QUANTILES` to."""
    return float(1 - 2 * _level_of_a_draw(Inference.at(confidence), min(QUANTILES)).error)


def _level_of_a_draw(inference: Inference, quantile: float) -> Inference:
    """The tests of each draw for the upper bound of a quantile q. The lower bound takes 1 − q.

    A share 1 − q of the draws lies above the quantile, and SLACK · q of those may pass wrongly.
    """
    return inference.shared(2 / (SLACK * quantile))


def _ranks(draws: ArrayLike, quantile: float, inference: Inference) -> tuple[Floats, Floats]:
    tests, slack = inference.shared(2), SLACK * quantile * (1 - quantile)
    return tests.ranks(draws, quantile - slack)[0], tests.ranks(draws, quantile + slack)[1]


def _ranked(
    values: np.ndarray, present: Booleans, rank: Floats, ends: tuple[float, float]
) -> np.ndarray:
    """The value of this rank among the draws that are present. `ends` lie before and after them."""
    padding = [(0, 0)] * (values.ndim - 1) + [(1, 1)]
    ordered = np.pad(np.sort(np.where(present, values, ends[1])), padding, constant_values=ends)
    places = np.broadcast_to(rank, values.shape[:-1]).astype(int)[..., None]
    return np.take_along_axis(ordered, places, axis=-1)[..., 0]


def _bounds(
    *arrays: np.ndarray, widths: Integers, quantile: float, inference: Inference
) -> tuple[Floats, Floats, Floats]:
    """`lower`, `upper` and `above` as widths, from the arrays of `Counts` and then ε."""
    counts, epsilon = Counts(*arrays[:-1]), np.expand_dims(arrays[-1], (-1, -2))
    shown, upper = bracket_over_draws(counts, epsilon, quantile, inference)
    asked = np.asarray(counts.asked.any(axis=-2))
    lower = np.where(shown < after_last(asked), first_from(shown, asked), shown)
    values = np.append(widths, np.inf)
    return values[lower], values[upper], np.append(0.0, widths)[shown]


def _sample_quantile(
    estimates: Floats, lower: Floats, present: Booleans, quantile: float
) -> Floats:
    """NaN if it depends on the draws that have no estimate, which lie anywhere from `lower` up."""
    draws = present.sum(axis=-1)
    rank = np.ceil((draws * quantile).round(9))
    least, most = (
        _ranked(np.where(np.isnan(estimates), unknown, estimates), present, rank, (0, np.inf))
        for unknown in (lower, np.inf)
    )
    return np.where((least == most) & (draws > 0), most, np.nan)


def _advice(
    upper: Floats,
    seeds_needed: Floats,
    advice: np.ndarray,
    present: Booleans,
    quantile: float,
    inference: Inference,
) -> str:
    """More draws if they are too few, or else what the draw needs that decides the upper bound."""
    rank = int(_ranks(present.sum(), quantile, inference)[1].item())
    if rank > present.sum():
        level = quantile + SLACK * quantile * (1 - quantile)
        draws = runs_until(inference.shared(2).shows_above, 1.0, level)
        return f"needs at least {draws.item():,.0f} draws"
    effort = np.where(upper < np.inf, 0, np.where(np.isnan(seeds_needed), np.inf, seeds_needed))
    deciding = present & (effort == np.sort(effort[present])[rank - 1])
    return str(Counter(advice[deciding]).most_common(1)[0][0])
