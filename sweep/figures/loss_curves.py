"""The losses of a few runs as tables, relative to the start or to a fit's labels."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import ArrayLike
from scipy.special import xlog1py

from sweep.analysis.inputs import loaded
from sweep.core.deciding.verdict import StopReason, Verdict, has_result
from sweep.cube.draws import has_redrawn, of_each_run
from sweep.figures.view import View, table

RUN = ["width", "seed"]
POINT = [*RUN, "step", "loss"]


class Curves(NamedTuple):
    """Each table has the columns of `POINT`."""

    loss: pd.DataFrame
    kernel: pd.DataFrame  #: the loss that the kernel at the start predicts
    crossing: pd.DataFrame  #: where a run is first above the envelope
    slow_tail: pd.DataFrame  #: the end of a run that reaches the floor first, and would cross later

    def filled_up(self, others: "Curves") -> "Curves":
        """With those of the other runs that these lack."""
        known = pd.MultiIndex.from_frame(self.loss[RUN])

        def joined(ours: pd.DataFrame, theirs: pd.DataFrame) -> pd.DataFrame:
            is_new = ~pd.MultiIndex.from_frame(theirs[RUN]).isin(known)
            return pd.concat([ours, theirs[is_new]]).sort_values(POINT[:3])

        return Curves._make(map(joined, self, others))


def curves_of(view: View, runs: xr.Dataset) -> Curves:
    shrink = of_each_run(runs, "eta_absolute") * of_each_run(runs, "decay")
    names = ["verdict", "stop_reason", "steps", "first_violation"]
    names += ["loss", "loss_kernel", "loss_initial", "loss_final"]
    runs = loaded(runs[names].assign(shrink=shrink))
    runs = runs.where(has_result(runs.verdict) & (runs.loss_initial > 0))
    unit = (view.cube.label_norm**2 / view.cube.samples).item() if has_target(view) else None

    def points(loss: xr.DataArray, **step: xr.DataArray) -> pd.DataFrame:
        relative = xr.Dataset({"loss": loss / (unit or runs.loss_initial), **step})
        return table(relative)[POINT].dropna()

    along = pd.concat([points(runs.loss), points(runs.loss_final, step=runs.steps)])
    crossing = runs.first_violation.where(not view.options.is_fit)
    at_crossing = runs.loss_initial * xr.apply_ufunc(envelope, crossing, runs.shrink)
    is_slow = (runs.verdict == Verdict.FAILS) & (runs.stop_reason == StopReason.CONVERGED)
    return Curves(
        loss=along.drop_duplicates(POINT[:3]).sort_values(POINT[:3]),
        kernel=points(runs.loss_kernel),
        crossing=points(at_crossing, step=crossing),
        slow_tail=points(runs.loss_final.where(is_slow & crossing.isnull()), step=runs.steps),
    )


def limit_of(view: View, end: float) -> pd.DataFrame:
    """The envelope, or a fit's target. Redrawn data have one for each run, and none is given."""
    steps = np.linspace(0, end, 0 if has_redrawn(view.cube) else 2)
    if view.options.is_fit:
        return pd.DataFrame({"step": steps, "loss": view.options.fit_tolerance})
    shrink = (view.cube.eta_absolute * view.cube.decay).item()
    return pd.DataFrame({"step": steps, "loss": envelope(steps, shrink)})


def envelope(steps: ArrayLike, shrink: ArrayLike) -> np.ndarray:
    """(1 − ρ)ⁿ, also where ρ is far below rounding."""
    return np.exp(xlog1py(steps, -np.minimum(shrink, 1)))


def has_target(view: View) -> bool:
    """Whether all runs aim at one loss. Their losses are then multiples of the mean of y²."""
    return view.options.is_fit and not has_redrawn(view.cube)
