"""Compute one stored run again, from the store alone and in full detail."""

from dataclasses import dataclass

import numpy as np
import xarray as xr

from sweep.core.deciding.verdict import Verdict
from sweep.core.model.start import draw_start
from sweep.core.threads import one_blas_thread
from sweep.core.train import Run, trace
from sweep.cube import Store, open_cube, possible_options, read_problem
from sweep.cube.selection import narrow, with_axes
from sweep.cube.variables import RUN_DIMS
from sweep.errors import InputError
from sweep.wording.numbers import listing


@dataclass(frozen=True, eq=False)
class Replay:
    """A run with its loss at every step and its final weights, beside its stored results."""

    run: Run
    stored: xr.Dataset

    @property
    def confirmed(self) -> bool:
        """Whether the run reached the stored verdict."""
        return self.run.verdict == int(self.stored.verdict)

    @property
    def identical(self) -> bool:
        """Whether it also took as many steps to the same loss, bit for bit."""
        return self.confirmed and all(
            np.array_equal(getattr(self.run.outcome, name), self.stored[name], equal_nan=True)
            for name in ("steps", "loss_final")
        )


def replay(
    store: xr.Dataset | Store,
    *,
    dataset: str | None = None,
    width: int | None = None,
    eta: float | None = None,
    seed: int | None = None,
) -> Replay:
    """Compute one stored run again, with its loss at every step and its final weights.

    Parameters
    ----------
    store
        A path or an `s3://` URL, or a cube or any selection of one.
    dataset, width, eta, seed
        The labels of the run, with `eta` as the spec gave it. An axis that has only one value may
        be left out.

    Returns
    -------
    Replay
        The new `run` beside the `stored` one, and whether they agree.
    """
    cube = store if isinstance(store, xr.Dataset) else open_cube(store)
    asked = {"dataset": dataset, "width": width, "eta": eta, "seed": seed}
    given = {axis: np.ravel(label).tolist() for axis, label in asked.items() if label is not None}
    chosen = narrow(cube, **given)
    for axis in RUN_DIMS:
        if chosen[axis].size != 1:
            raise InputError(
                f"Say which {axis}. The store holds {listing(cube[axis].values.tolist())}."
            )
    chosen = with_axes(chosen).load()
    stored = chosen.squeeze(RUN_DIMS)
    if stored.verdict == Verdict.PENDING:
        raise InputError(
            "That run is pending, so there is nothing to confirm. Run the study first."
        )
    with one_blas_thread():
        problem = read_problem(chosen, stored.dataset.item())
        start = draw_start(problem, stored.width.item(), stored.seed.item())
        # The store does not say which options a run had, so each set is tried until one fits.
        replays = []
        for options in possible_options(stored):
            run = trace(problem, start, float(stored.eta_absolute), options)
            replays.append(Replay(run, stored))
            if replays[-1].confirmed and run.steps == stored.steps:
                return replays[-1]
        return max(replays, key=lambda again: again.confirmed)
