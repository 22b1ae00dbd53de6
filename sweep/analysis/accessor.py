"""`cube.sweep`: the analyses as methods, and the cube's codes as words."""

from collections.abc import Callable
from enum import IntEnum
from functools import partial, update_wrapper
from typing import Any

import xarray as xr

from sweep import analysis
from sweep.analysis.counting import Rate, as_words, finished, verdicts_at
from sweep.analysis.selection import loaded, select
from sweep.core.deciding.verdict import StopReason, Verdict

ANALYSES = [name for name in analysis.__all__ if name != "seeds_to_certify"]


class Accessor:
    """Each analysis of `sweep` with this cube as its first argument."""

    def __init__(self, cube: xr.Dataset) -> None:
        self._cube = cube

    def verdicts(self, rate: Rate = 1.0) -> xr.DataArray:
        """Each run's verdict at `rate`: "pending", "holds", "fails", "undecided" or "error"."""
        return self._words(verdicts_at(self._cube, rate, along=()), Verdict).rename("verdict")

    def stop_reasons(self) -> xr.DataArray:
        """What ended each run, such as "proved" or "violated"."""
        runs = loaded(select(self._cube, ["verdict", "stop_reason"], along=()))
        return self._words(runs.stop_reason.where(finished(runs.verdict), 0), StopReason)

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name not in ANALYSES:
            raise AttributeError(f"cube.sweep has no {name!r}; it has {', '.join(dir(self))}.")
        function = getattr(analysis, name)
        return update_wrapper(partial(function, self._cube), function, updated=())

    def __dir__(self) -> list[str]:
        return [*ANALYSES, "stop_reasons", "verdicts"]

    def _words(self, codes: xr.DataArray, flags: type[IntEnum]) -> xr.DataArray:
        """The names of the codes. A run that xarray has masked stays masked."""
        words = xr.DataArray(as_words(codes.values, flags), codes.coords, codes.dims, codes.name)
        return words.where(self._cube.verdict.notnull().compute())
