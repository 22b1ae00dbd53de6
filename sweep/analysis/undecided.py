"""Why runs are undecided. Each cause has its own remedy, and the others do nothing for it."""

import numpy as np
import xarray as xr

from sweep.analysis.counting import Rate, rate_multiple
from sweep.analysis.selection import loaded, select
from sweep.core.deciding.verdict import StopReason, Verdict
from sweep.cube import read_options
from sweep.spec import canonical
from sweep.wording.advice import Cause


def undecided_by_cause(cube: xr.Dataset, verdict: xr.DataArray, rate: Rate) -> xr.Dataset:
    """For each `Cause`, which runs have it. `verdict` holds the cube's verdicts at `rate`.

    A run that reached the step limit at a rate that the spec did not list has both causes.
    """
    undecided = verdict == Verdict.UNDECIDED
    causes = dict.fromkeys(Cause, xr.zeros_like(undecided))
    causes[Cause.ERROR] = verdict == Verdict.ERROR
    if "stop_reason" not in cube:
        causes[Cause.UNKNOWN] = undecided
    elif undecided.any():
        reason = loaded(select(cube, ["stop_reason"], along=[])).stop_reason
        listed = _is_listed(cube, rate)
        at_limit = undecided & (reason == StopReason.STEP_LIMIT)
        converged = undecided & (reason == StopReason.CONVERGED)
        # Any other run ended because the rates that it aimed at were decided. If this rate is
        # listed now, the run dates from an earlier spec.
        stopped_early = undecided & ~at_limit & ~converged
        causes[Cause.UNLISTED_RATE] = stopped_early | (undecided & ~listed)
        causes[Cause.STEP_LIMIT] = at_limit
        causes[Cause.TAIL] = converged & listed
    return xr.Dataset(causes)


def _is_listed(cube: xr.Dataset, rate: Rate) -> xr.DataArray:
    """Whether the rate is among the store's `rates`. Λ differs between the datasets."""
    rates = read_options(cube).rates if "study" in cube.attrs else (1.0,)
    is_listed = np.vectorize(lambda multiple: canonical(multiple) in rates, otypes=[bool])
    return xr.apply_ufunc(is_listed, rate_multiple(cube, rate))
