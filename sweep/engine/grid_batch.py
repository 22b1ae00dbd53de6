"""A batch of a grid's runs, as a worker computes it: draw the start, check its events, descend."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from sweep.core.arrays import Booleans, Floats, Integers
from sweep.core.measuring.outcome import REPORTED, Outcome
from sweep.core.model.problem import Problem
from sweep.core.model.start import draw_start
from sweep.core.options import RunOptions
from sweep.engine.batch import OnProgress
from sweep.theory.start_events import start_events


class _Computed(NamedTuple):
    outcome: Outcome | None
    events: Floats | None


class GridOutput(NamedTuple):
    outcomes: dict[str, np.ndarray]  #: each reported quantity, over the runs that trained
    events: Floats  #: (runs with events, epsilon, 6)


@dataclass(frozen=True, eq=False)
class GridBatch:
    """A `Batch` with one entry of each array, other than `epsilon`, for each run."""

    widths: Integers
    etas: Floats  #: absolute, and used only where `trains`
    seeds: Integers
    trains: Booleans  #: whether to descend; if not, only the start's events are wanted
    with_events: Booleans  #: whether the events of the run's start are wanted
    epsilon: Floats
    options: RunOptions

    def runs(self, problem: Problem) -> Iterator[Callable[[OnProgress], _Computed]]:
        from sweep.core.descend import descend  # Loads Numba, which the driver does not need.

        start_of = lru_cache(maxsize=1)(partial(draw_start, problem))

        def run(
            width: int,
            eta: float,
            seed: int,
            trains: bool,
            with_events: bool,
            on_progress: OnProgress,
        ) -> _Computed:
            start = start_of(width, seed)
            events = start_events(problem, start, self.epsilon) if with_events else None
            if not trains:
                return _Computed(None, events)
            outcome = descend(problem, start, eta, self.options, on_progress=on_progress)
            return _Computed(outcome, events)

        arrays = (self.widths, self.etas, self.seeds, self.trains, self.with_events)
        rows = zip(*(array.tolist() for array in arrays), strict=True)
        return (partial(run, *row) for row in rows)

    def pack(self, values: list[_Computed]) -> GridOutput:
        outcomes = [value.outcome for value in values if value.outcome is not None]
        columns = zip(*map(Outcome.values, outcomes), strict=True)
        return GridOutput(
            {each.name: np.array(column) for each, column in zip(REPORTED, columns, strict=False)},
            np.array([value.events for value in values if value.events is not None]),
        )
