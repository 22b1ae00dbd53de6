"""`cube.sweep`: the analyses as methods, and the cube's codes as words."""

from collections.abc import Callable
from enum import IntEnum
from functools import wraps
from typing import Concatenate, ParamSpec, TypeVar

import xarray as xr

from sweep import analysis
from sweep.analysis.arguments import Rate
from sweep.analysis.counting import as_words, finished, verdicts_at
from sweep.analysis.inputs import loaded, select
from sweep.core.deciding.verdict import StopReason, Verdict

ANALYSES = [name for name in analysis.__all__ if name != "seeds_to_certify"]

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def _method(
    function: Callable[Concatenate[xr.Dataset, Arguments], Result],
) -> Callable[Concatenate["Accessor", Arguments], Result]:
    """An analysis as a method, with the same documentation and the same types after the cube."""

    @wraps(function)
    def method(self: "Accessor", /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        return function(self._cube, *args, **kwargs)

    return method


class Accessor:
    """Each analysis of `sweep`, with this cube as its first argument.

    xarray gives type checkers no way to see `cube.sweep`. They do see `Accessor(cube)`.
    """

    def __init__(self, cube: xr.Dataset) -> None:
        self._cube = cube

    failure_probability = _method(analysis.failure_probability)
    smallest_width = _method(analysis.smallest_width)
    smallest_width_quantiles = _method(analysis.smallest_width_quantiles)
    largest_eta = _method(analysis.largest_eta)
    smoothed_failure = _method(analysis.smoothed_failure)
    failure_by_step = _method(analysis.failure_by_step)
    failed_seeds = _method(analysis.failed_seeds)
    rate_quantiles = _method(analysis.rate_quantiles)
    violation_quantiles = _method(analysis.violation_quantiles)
    loss_quantiles = _method(analysis.loss_quantiles)
    diagnostic_quantiles = _method(analysis.diagnostic_quantiles)
    scaling_exponents = _method(analysis.scaling_exponents)
    width_slopes = _method(analysis.width_slopes)
    event_frequencies = _method(analysis.event_frequencies)
    proof_trajectory = _method(analysis.proof_trajectory)
    rare_failure = _method(analysis.rare_failure)
    rare_width = _method(analysis.rare_width)
    width_laws = _method(analysis.width_laws)

    def verdicts(self, rate: Rate = 1.0) -> xr.DataArray:
        """Each run's verdict at `rate`: "pending", "holds", "fails", "undecided" or "error".

        Parameters
        ----------
        rate
            A multiple of Theorem 4.3's rate, or "corollary_4_8" for each dataset's Λ.
        """
        return self._words(verdicts_at(self._cube, rate, along=()), Verdict).rename("verdict")

    def stop_reasons(self) -> xr.DataArray:
        """What ended each run, such as "proved" or "violated"."""
        runs = loaded(select(self._cube, ["verdict", "stop_reason"], along=()))
        return self._words(runs.stop_reason.where(finished(runs.verdict), 0), StopReason)

    def _words(self, codes: xr.DataArray, flags: type[IntEnum]) -> xr.DataArray:
        """The names of the codes. A run that xarray has masked stays masked."""
        words = xr.DataArray(as_words(codes.values, flags), codes.coords, codes.dims, codes.name)
        return words.where(self._cube.verdict.notnull().compute())
