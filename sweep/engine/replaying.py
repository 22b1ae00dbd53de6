"""One cell again, from the store alone and in full detail."""

from dataclasses import dataclass
from os import PathLike
from typing import Any

import numpy as np
import xarray as xr

from sweep.core.start import draw_start
from sweep.core.threads import one_blas_thread
from sweep.core.train import Run, trace
from sweep.core.verdict import Verdict
from sweep.cube import open_cube, read_plan, read_problem
from sweep.errors import InputError
from sweep.spec import canonical


@dataclass(frozen=True, eq=False)
class Replay:
    """A run with its loss at every step and its final weights, beside its stored cell."""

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
    store: xr.Dataset | str | PathLike[str],
    *,
    dataset: str | None = None,
    width: int | None = None,
    eta: float | None = None,
    seed: int | None = None,
) -> Replay:
    """Run one cell of a store or a cube again. An axis that has one value may be left out."""
    cube = store if isinstance(store, xr.Dataset) else open_cube(store)
    asked = {"dataset": dataset, "width": width, "eta": eta and canonical(eta), "seed": seed}
    cell = {axis: _label(cube, axis, value) for axis, value in asked.items()}
    stored = cube.sel(cell).load()
    if stored.verdict == Verdict.PENDING:
        raise InputError(
            "That cell is pending, so there is nothing to confirm. Run the study first."
        )
    with one_blas_thread():
        problem = read_problem(cube, cell["dataset"])
        start = draw_start(problem, cell["width"], cell["seed"])
        return Replay(trace(problem, start, float(stored.eta_absolute), read_plan(cube)), stored)


def _label(cube: xr.Dataset, axis: str, value: Any) -> Any:
    labels = cube[axis].values.tolist()
    if value is None and len(labels) == 1:
        return labels[0]
    if value in labels:
        return labels[labels.index(value)]
    shown = labels if len(labels) <= 12 else [*labels[:6], "…", labels[-1]]
    fault = f"Say which {axis}" if value is None else f"The store has no {axis} {value!r}"
    raise InputError(f"{fault}. It holds {', '.join(map(str, shown))}.")
