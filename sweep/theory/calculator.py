"""The theorem calculator: what the paper's results demand of η and the width on given data."""

import math

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from sweep.core.model.problem import Problem, make_problem
from sweep.errors import InputError
from sweep.theory import demands
from sweep.theory.constants import LEAST_EPSILON, Constants
from sweep.theory.demands import Demand
from sweep.theory.long_names import LONG_NAMES
from sweep.theory.start_events import proof_applies

RESULTS = {
    "theorem_4_3": demands.theorem_4_3,
    "corollary_4_4": demands.corollary_4_4,
    "corollary_4_6": demands.corollary_4_6,
    "corollary_4_8": demands.corollary_4_8,
}


def theorem_bounds(x: ArrayLike, y: ArrayLike, epsilon: ArrayLike = (0.1,)) -> xr.Dataset:
    """The largest η and the least width that each of the paper's results allows on given data.

    Parameters
    ----------
    x
        The inputs, of shape (m, dim).
    y
        The labels, of shape (m,).
    epsilon
        One or more failure probabilities, each between 0 and 1.

    Returns
    -------
    xarray.Dataset
        The bounds over (result, epsilon), and the data's λ, μ and Λ. Values are NaN where a result
        does not apply, and `binding` then says why.

    Examples
    --------
    >>> bounds = theorem_bounds([[1, 0], [0, 1]], [1, -1], epsilon=[0.1])
    >>> round(bounds.log10_width_min.sel(result="theorem_4_3").item(), 2)
    14.17
    """
    return bounds_of(make_problem(x, y), epsilon)


def bounds_of(problem: Problem, epsilon: ArrayLike, *, of_fit: bool = False) -> xr.Dataset:
    """`theorem_bounds` for a problem in any setting. None applies where success is a fit."""
    levels, data = _levels(epsilon), Constants.of_problem(problem)
    obstacles = {result: _obstacle(problem, result) for result in RESULTS}
    if of_fit:
        obstacles = dict.fromkeys(RESULTS, "success in this study is a fit")
    table = [
        Demand(math.nan, math.nan, obstacles[result]) if obstacles[result] else demand(data, level)
        for result, demand in RESULTS.items()
        for level in levels
    ]
    capital = math.nan if obstacles["corollary_4_8"] else demands.log10_capital_lambda(data)[0]
    scalars = {
        "lambda_min_g": problem.lambda_min_g,
        "lambda_min_h": problem.lambda_min_h,
        "pairwise_independent": not problem.antipodal,
        "capital_lambda": 10**capital,
        "log10_capital_lambda": capital,
        "capital_lambda_rate": 10 ** (capital - math.log10(problem.decay)),
    }
    return _labelled(table, levels, scalars)


def no_bounds(epsilon: ArrayLike, reason: str) -> xr.Dataset:
    """The variables of `bounds_of`, where there are no fixed data to compute them from."""
    levels = _levels(epsilon)
    table = [Demand(math.nan, math.nan, reason)] * (len(RESULTS) * len(levels))
    return _labelled(table, levels, {"pairwise_independent": False})


def _labelled(table: list[Demand], levels: list[float], scalars: dict[str, float]) -> xr.Dataset:
    """`table` has each level of each result in turn. A scalar that is left out is NaN."""
    columns = {
        name: np.reshape(column, (len(RESULTS), -1))
        for name, column in zip(Demand._fields, zip(*table, strict=True), strict=True)
    }
    columns["eta_max"] = 10.0 ** columns["log10_eta_max"]
    columns["binding"] = columns["binding"].astype(object)
    columns["applies"] = np.isfinite(columns["log10_width_min"])
    variables = {
        name: (("result", "epsilon"), columns[name], {"long_name": long_name})
        if name in columns
        else ((), scalars.get(name, math.nan), {"long_name": long_name})
        for name, long_name in LONG_NAMES.items()
    }
    return xr.Dataset(variables, {"result": list(RESULTS), "epsilon": levels})


def _obstacle(problem: Problem, result: str) -> str:
    """The hypothesis of `result` that fails, or an empty string."""
    if not problem.setting.is_papers:
        return "the network is not that of Setting 2.7"
    if not proof_applies(problem):
        return "λ and μ are not both positive"
    if result == "corollary_4_8" and problem.antipodal:
        return "two inputs are antipodal, so not pairwise independent"
    return ""


def _levels(epsilon: ArrayLike) -> list[float]:
    try:
        levels = np.array(epsilon, dtype=float).ravel()
    except (TypeError, ValueError):
        levels = np.array([])
    if not levels.size or not np.all((levels > 0) & (levels < 1)):
        raise InputError(f"epsilon must be one or more numbers between 0 and 1, not {epsilon!r}.")
    if levels.min() < LEAST_EPSILON:
        raise InputError(f"epsilon must be at least {LEAST_EPSILON:g}, not {levels.min():g}.")
    return list(dict.fromkeys(levels.tolist()))
