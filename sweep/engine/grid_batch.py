"""A batch of a grid's runs, as a worker computes it: draw the start, check its events, descend."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np

from sweep.core.arrays import Booleans, Floats, Integers
from sweep.core.deciding.verdict import StopReason, Verdict
from sweep.core.measuring.outcome import REPORTED
from sweep.core.model.start import draw_start
from sweep.core.options import RunOptions
from sweep.datasets.redrawn import (
    DRAW_CONSTANTS,
    DegenerateDraw,
    Redrawn,
    Shared,
    draw_constants,
    problem_at,
)
from sweep.engine.batch import OnProgress
from sweep.theory.start_events import EVENTS, start_events

NAMES = [each.name for each in REPORTED]
OF_DRAW = [f"draw_{name}" for name in (*DRAW_CONSTANTS, "eta_absolute")]


class _Computed(NamedTuple):
    values: dict[str, Any] | None  #: by the names of the cube's variables
    events: Floats | None


class GridOutput(NamedTuple):
    outcomes: dict[str, np.ndarray]  #: each reported quantity, over the runs that trained
    events: Floats  #: (runs with events, epsilon, 6)


@dataclass(frozen=True, eq=False)
class GridBatch:
    """A `Batch` with one entry of each array, other than `epsilon`, for each run."""

    widths: Integers
    etas: Floats  #: used only where `trains`
    seeds: Integers
    trains: Booleans  #: whether to descend; if not, only the start's events are wanted
    with_events: Booleans  #: whether the events of the run's start are wanted
    epsilon: Floats
    options: RunOptions
    etas_are_relative: bool = False  #: to the stability limit of each run's own draw

    def runs(self, shared: Shared, /) -> Iterator[Callable[[OnProgress], _Computed]]:
        # These load Numba, which the driver does not need.
        from sweep.core.descend import descend
        from sweep.core.rehearsal import rehearse

        if self.trains.any():
            rehearse(self.options)
        problem_of = lru_cache(maxsize=1)(partial(problem_at, shared))
        start_of = lru_cache(maxsize=1)(draw_start)

        def run(
            width: int,
            eta: float,
            seed: int,
            trains: bool,
            with_events: bool,
            on_progress: OnProgress,
        ) -> _Computed:
            try:
                problem = problem_of(seed)
                if self.options.is_fit and not problem.y.any():
                    raise DegenerateDraw("Every label is 0, so a fit would need a loss of 0.")
            except DegenerateDraw as fault:
                events = np.full((len(self.epsilon), len(EVENTS)), np.nan) if with_events else None
                return _Computed(self._degenerate(str(fault)) if trains else None, events)
            start = start_of(problem, width, seed)
            events = start_events(problem, start, self.epsilon) if with_events else None
            if not trains:
                return _Computed(None, events)
            eta *= problem.stability_limit if self.etas_are_relative else 1
            outcome = descend(problem, start, eta, self.options, on_progress=on_progress)
            values = dict(zip(NAMES, outcome.values(), strict=True))
            if isinstance(shared, Redrawn):
                values.update(zip(OF_DRAW, [*draw_constants(problem), eta], strict=True), error="")
            return _Computed(values, events)

        arrays = (self.widths, self.etas, self.seeds, self.trains, self.with_events)
        rows = zip(*(array.tolist() for array in arrays), strict=True)
        return (partial(run, *row) for row in rows)

    def _degenerate(self, fault: str) -> dict[str, Any]:
        """The values of a run whose data cannot be trained on. It is undecided at every rate."""
        shapes = {"step": self.options.loss_steps.shape, "probe": self.options.probe_steps.shape}
        return {
            **{each.name: np.full(shapes.get(each.along or "", ()), np.nan) for each in REPORTED},
            **dict.fromkeys(OF_DRAW, np.nan),
            "verdict": Verdict.UNDECIDED,
            "stop_reason": StopReason.DEGENERATE,
            "steps": 0,
            "rate_low": -np.inf,
            "rate_high": np.inf,
            "error": fault,
        }

    def pack(self, values: list[_Computed]) -> GridOutput:
        runs = [each.values for each in values if each.values is not None]
        names = runs[0] if runs else ()
        return GridOutput(
            {name: np.array([run[name] for run in runs]) for name in names},
            np.array([each.events for each in values if each.events is not None]),
        )
