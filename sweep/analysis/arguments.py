"""The arguments that the analyses share, checked before any work."""

import math
import reprlib
from collections.abc import Callable

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from sweep.analysis.inference import Inference, Interval
from sweep.analysis.inputs import check_is_cube, select
from sweep.core.arrays import Booleans, Floats
from sweep.cube.selection import is_searched
from sweep.errors import InputError

#: A multiple of Theorem 4.3's rate, or a name of Corollary 4.8's Λ.
Rate = float | str
CAPITAL_LAMBDA = "corollary_4_8"


def checked_rate(rate: Rate) -> Rate:
    """A positive number, or the one name of Corollary 4.8's Λ."""
    if isinstance(rate, str) and rate.casefold() in (CAPITAL_LAMBDA, "lambda", "λ"):
        return CAPITAL_LAMBDA
    try:
        number = float(rate)
    except (TypeError, ValueError):
        number = math.nan
    if not 0 < number < math.inf:
        raise InputError(f"rate must be a positive number or {CAPITAL_LAMBDA!r}, not {rate!r}.")
    return number


def inference_for(cube: xr.Dataset, confidence: float, interval: Interval) -> Inference:
    """The tests that the caller asks for, unless they are invalid for this cube."""
    check_is_cube(cube)
    inference = Inference.at(confidence, interval)
    if not inference.sequential and is_searched(cube):
        raise InputError(
            "A search chose these seeds in the light of their results, so a fixed interval would "
            "be too narrow. Use the default interval, 'anytime'."
        )
    return inference


def epsilon_of(cube: xr.Dataset) -> xr.DataArray:
    """The cube's ε, which the caller may have replaced with others."""
    epsilon = select(cube, ["epsilon"], along=[]).epsilon
    numbers(epsilon.values.tolist(), "epsilon", "between 0 and 1", lambda e: (e > 0) & (e < 1))
    return epsilon


def numbers(
    values: ArrayLike, name: str, expected: str, valid: Callable[[Floats], Booleans]
) -> Floats:
    """An argument that is one number or several, as a sorted axis."""
    try:
        axis = np.unique(np.asarray(values, dtype=float))
    except (TypeError, ValueError):
        axis = np.array([np.nan])
    if not (np.isfinite(axis) & valid(axis)).all():
        raise InputError(f"{name} must be {expected}, not {reprlib.repr(values)}.")
    return axis
