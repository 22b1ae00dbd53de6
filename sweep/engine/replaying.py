"""Compute one stored run again, from the store alone and in full detail."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import xarray as xr

from sweep.core.arrays import Integers
from sweep.core.deciding.verdict import StopReason, Verdict, classify
from sweep.core.measuring.explanation import Explanation
from sweep.core.model.problem import Problem
from sweep.core.model.start import Start, draw_start
from sweep.core.options import DEFAULT_MAX_STEPS, Method, RunOptions
from sweep.core.threads import one_blas_thread
from sweep.core.train import Run, trace
from sweep.cube import Store, open_cube, possible_options, read_manifest, read_shared
from sweep.cube.selection import narrow, with_axes, with_constants
from sweep.cube.variables import RUN_DIMS, RUNS
from sweep.datasets import Redrawn
from sweep.engine.rare_starts import kept_start
from sweep.errors import InputError
from sweep.spec.schema import absolute_etas
from sweep.wording.numbers import listing

#: A replay can do without any other variable.
NEEDED = (*RUN_DIMS, "verdict", "x", "y")
#: A leap run of more steps is not checked by exact descent, which keeps 8 bytes for each.
MOST_EXACT_STEPS = 10**8


@dataclass(frozen=True, eq=False)
class Replay:
    """A run in full detail, beside its stored results."""

    run: Run
    stored: xr.Dataset
    problem: Problem = field(repr=False)
    #: Each sample's row number in its source. None if the store is too old to have them.
    rows: Integers | None = field(repr=False)
    stored_options: RunOptions = field(repr=False)

    @property
    def explanation(self) -> Explanation:
        """Why the run ended as it did. `rows[explanation.carriers]` carry its slowest mode."""
        return self.run.explanation

    @property
    def same_method(self) -> bool:
        """Whether it used the store's method. If not, another verdict is no sign of a fault."""
        return self.run.method == self.stored_options.method

    @property
    def same_verdict(self) -> bool:
        rate = float(self.stored.rare_rate) if "rare" in self.stored.coords else 1.0
        verdict = classify(self.run.rate_low, self.run.rate_high, rate)
        return int(verdict) == int(self.stored.verdict)

    @property
    def confirmed(self) -> bool:
        """Whether the run reached the stored verdict, or decided a run within its open interval.

        A later version can prove what an earlier one left undecided.
        """
        low, high = (float(self.stored.get(end, np.nan)) for end in ("rate_low", "rate_high"))
        was_open = int(self.stored.verdict) == Verdict.UNDECIDED and low < 1 <= high
        is_within = self.run.rate_low <= high and low <= self.run.rate_high
        return self.same_verdict or (self.same_method and was_open and is_within)

    @property
    def identical(self) -> bool:
        """Whether it took as many steps to the same verdict and loss, bit for bit."""
        return self.same_verdict and all(
            name in self.stored
            and np.array_equal(getattr(self.run.outcome, name), self.stored[name], equal_nan=True)
            for name in ("steps", "loss_final")
        )

    def arrays(self) -> dict[str, Any]:
        """What `sweep replay --out` saves, by name."""
        run, steps = self.run, self.run.loss_steps
        return {
            "loss": run.loss,
            "loss_steps": np.arange(len(steps)) if isinstance(steps, range) else steps,
            **vars(run.weights),
            "start_hidden": run.start.hidden,
            "residual": run.residual,
            "sliding_pairs": self.explanation.sliding_pairs,
            "slowest_mode": self.explanation.mode,
            "x": self.problem.x,
            "y": self.problem.y,
        } | ({} if self.rows is None else {"rows": self.rows})


def replay(
    store: xr.Dataset | Store,
    *,
    dataset: str | None = None,
    width: int | None = None,
    eta: float | None = None,
    seed: int | None = None,
    rare: int | None = None,
    method: Method | None = None,
) -> Replay:
    """Compute one stored run again, with its losses, its weights and why it ended as it did.

    Parameters
    ----------
    store
        A path or an `s3://` URL, or a cube or any selection of one that keeps `verdict`, `x` and
        `y`.
    dataset, width, eta, seed
        The labels of the run, with `eta` as the spec gave it. An axis that has only one value may
        be left out.
    rare
        In place of `seed`, the number of a failing start that `sweep.rare` has kept, from 0.
    method
        The store's by default. `"exact"` checks a run of a leap store by taking every step, and is
        refused for one of over 10⁸ steps.

    Returns
    -------
    Replay
        The new `run` beside the `stored` one, whether they agree, and the `explanation`.
    """
    cube = store if isinstance(store, xr.Dataset) else open_cube(store)
    if rare is not None and seed is not None:
        raise InputError("Name a seed or a start that splitting has kept, not both.")
    labels = {"dataset": dataset, "width": width, "eta": eta, "seed": seed}
    chosen = _one_run(cube if rare is None else _as_failing_runs(cube), labels)
    stored, manifest = chosen.squeeze(RUN_DIMS), read_manifest(cube)
    name = stored.dataset.item()
    with one_blas_thread():
        problem, rows = _data_of(chosen, name, stored.seed.item())
        # The stored η has the very bits that the run had, on any machine.
        keys = [key for key in ("eta_absolute", "draw_eta_absolute") if key in stored]
        etas = [stored[key].item() for key in keys]
        etas += absolute_etas([stored.eta.item()], manifest.eta_unit, problem).tolist()
        step = next(each for each in etas if not np.isnan(each))

        if rare is not None:
            start, options = kept_start(stored, problem, rare)
            stored = stored.drop_vars("seed").assign_coords(rare=rare)
            run = trace(problem, start, step, options, measure=True)
            if method not in (None, options.method):
                other, known = replace(options, method=method), stored.assign(steps=run.steps)
                run = _by_other_method(problem, start, step, other, known)
            return Replay(run, stored, problem, rows, options)

        start = draw_start(problem, stored.width.item(), stored.seed.item())
        if method not in (None, manifest.options.method):
            options = possible_options(stored)[-1]
            run = _by_other_method(problem, start, step, replace(options, method=method), stored)
            return Replay(run, stored, problem, rows, options)
        # The store does not say which options a run had, so each set is tried until one fits.
        replays = []
        for options in possible_options(stored):
            run = trace(problem, start, step, options, measure=True)
            replays.append(Replay(run, stored, problem, rows, options))
            if replays[-1].same_verdict and run.steps == stored.get("steps", run.steps):
                return replays[-1]
        return max(replays, key=lambda again: (again.same_verdict, again.confirmed))


def _as_failing_runs(cube: xr.Dataset) -> xr.Dataset:
    """Each cell with one run in place of its seeds', of which only the verdict is known."""
    if "verdict" not in cube or "seed" not in cube.coords:
        return cube
    cube = with_axes(cube).isel(seed=[0])
    verdict = xr.full_like(cube.verdict, Verdict.FAILS)
    return cube.drop_vars([each.name for each in RUNS], errors="ignore").assign(verdict=verdict)


def _data_of(run: xr.Dataset, dataset: str, seed: int) -> tuple[Problem, Integers | None]:
    """The run's problem, and its samples' row numbers."""
    entry = read_manifest(run).datasets[dataset]
    if (run.sizes.get("sample"), run.sizes.get("feature")) != (entry.stored_rows, entry.dim):
        raise InputError("A replay needs all of `x` and `y`. Select no `sample` or `feature`.")
    shared = read_shared(run, dataset)
    if not isinstance(shared, Redrawn):
        return shared, entry.rows
    if "stop_reason" in run and run.stop_reason.item() == StopReason.DEGENERATE:
        fault = run.error.item() if "error" in run else ""
        raise InputError(f"That draw is degenerate, so nothing was trained. {fault}")
    data, problem = shared.draw(seed)
    return problem, data.rows


def _one_run(cube: xr.Dataset, labels: dict[str, Any]) -> xr.Dataset:
    """The finished run at these labels, in memory and with axes of length 1."""
    lacking = [f"`{name}`" for name in NEEDED if name not in cube.variables]
    if lacking := lacking + ["the attribute `study`"] * ("study" not in cube.attrs):
        raise InputError(
            f"A replay needs {', '.join(lacking)}, which the cube lacks. Pass the store, or a "
            "selection made with .sel(...)."
        )
    given = {axis: np.ravel(label).tolist() for axis, label in labels.items() if label is not None}
    chosen = narrow(cube, **given)
    for axis in RUN_DIMS:
        if chosen[axis].size != 1:
            raise InputError(
                f"Say which {axis}. The store holds {listing(cube[axis].values.tolist())}."
            )
    # The padding to the store's largest dataset can be far larger than this one.
    if entry := read_manifest(cube).datasets.get(chosen.dataset.item()):
        sizes = {"sample": slice(entry.stored_rows), "feature": slice(entry.dim)}
        chosen = chosen.isel(sizes, missing_dims="ignore")
    chosen = with_axes(with_constants(chosen)).load()
    if chosen.verdict.isnull().item():
        raise InputError("The selection has masked that run. Pass the store or the whole cube.")
    if chosen.verdict.item() == Verdict.PENDING:
        raise InputError(
            "That run is pending, so there is nothing to confirm. Run the study first."
        )
    return chosen


def _by_other_method(
    problem: Problem, start: Start, eta: float, options: RunOptions, stored: xr.Dataset
) -> Run:
    """The run under `options`, whose method is not the store's. Exact descent has a limit."""
    if options.method != "exact":
        return trace(problem, start, eta, options, measure=True)
    if "steps" not in stored:
        raise InputError("Keep `steps` in the cube: it tells whether exact descent is feasible.")
    steps = int(stored.steps.fillna(0))  # A run in error has none.
    remedy = "Check a run of the same start at a larger η."
    if steps > MOST_EXACT_STEPS:
        raise InputError(
            f"Exact descent is not feasible for this run: its leaps covered {steps:,} steps, and "
            f"the limit is {MOST_EXACT_STEPS:,}. {remedy}"
        )
    # Exact descent may need more steps than the leaps did, for instance if it does not fail.
    limit = min(max(10 * steps, DEFAULT_MAX_STEPS["exact"]), 2 * MOST_EXACT_STEPS)
    limited = replace(options, max_steps=min(options.max_steps, limit))
    run = trace(problem, start, eta, limited, measure=True)
    # A fit that is cut short has not failed, although it says so.
    open_ended = run.verdict == Verdict.UNDECIDED or run.stop_reason == StopReason.NOT_FITTED
    if open_ended and run.steps == limit < options.max_steps:
        raise InputError(f"Exact descent did not decide this run in {limit:,} steps. {remedy}")
    return run
