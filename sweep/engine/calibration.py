"""The CPU time of a study's missing runs, from a few seconds of scouting among its cells."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numba.core import event

from sweep.core.arrays import Booleans, Floats
from sweep.core.deciding.descent import Descent
from sweep.core.measuring.recorder import Recorder
from sweep.core.model.start import draw_start
from sweep.core.options import RunOptions
from sweep.core.stepping.costs import costs_of, steps_to_converge
from sweep.core.threads import one_blas_thread
from sweep.datasets import DegenerateDraw, Redrawn, problem_at
from sweep.engine.loading import LoadedSpec
from sweep.engine.scouting import Clock, Timer, scout_run
from sweep.theory.start_events import start_events

#: No scout starts after this much CPU time, and each is given between these two times.
CALIBRATION_SECONDS = 7.0
SCOUT_SECONDS = (0.7, 5.0)
#: Scouting ends sooner when the total's standard error is under this share of it.
PRECISION = 0.05
#: A larger network is scouted at this many (neuron, sample) pairs, and scaled.
MOST_PAIRS = 2**22
#: Standard errors, as shares: of one run as its cell's mean, until more show their spread; of a
#: guess from other cells; and of the scouts' cost model, which all cells share.
RUN_ERROR, GUESS_ERROR, MODEL_ERROR = 0.5, 1.0, 0.25


class Seconds(NamedTuple):
    """An estimate of CPU seconds, and a range of about two standard errors."""

    likely: float
    low: float
    high: float


@dataclass(frozen=True)
class Calibration:
    total: Seconds
    by_width: dict[tuple[str, int], Seconds]  #: for each dataset and width that has missing runs


def calibrate(study: LoadedSpec, missing: Booleans, options: RunOptions) -> Calibration:
    """The cost of the `missing` runs, an array over (dataset, width, eta, seed)."""
    if not missing.any():
        return Calibration(Seconds(0.0, 0.0, 0.0), {})
    cells, clock = _Cells(study, missing, options), Clock()
    with one_blas_thread(), event.install_listener("numba:compiler_lock", clock):
        timer = Timer(clock)
        deadline = clock() + CALIBRATION_SECONDS
        while clock() < deadline and (cell := cells.most_worth_scouting()) is not None:
            seeds = np.flatnonzero(missing[tuple(cells.places[cell])])
            seed = study.spec.grid.seeds[seeds[int(cells.scouted[cell])]]
            cells.add(cell, _run_seconds(study, cells.places[cell], seed, options, timer))
    seconds, errors = cells.estimates()
    names, widths = list(study.problems), study.spec.grid.width
    rows, firsts = np.unique(cells.places[:, :2], axis=0, return_index=True)
    parts = zip(rows, np.split(seconds, firsts[1:]), np.split(errors, firsts[1:]), strict=True)
    by_width = {(names[row[0]], widths[row[1]]): _sum(*part) for row, *part in parts}
    return Calibration(_sum(seconds, errors), by_width)


def _sum(seconds: Floats, errors: Floats) -> Seconds:
    total = float(seconds.sum())
    factor = math.exp(2 * math.hypot(np.linalg.norm(errors) / total, MODEL_ERROR))
    return Seconds(total, total / factor, total * factor)


def _scouted_width(width: int, samples: int) -> int:
    return min(width, max(MOST_PAIRS // samples, 1))


class _Cells:
    """The cells that have missing runs, and what scouts have found. Arrays run over those cells.

    A cell that no scout has visited borrows from the nearest ones, in proportion to a rough cost.
    """

    def __init__(self, study: LoadedSpec, missing: Booleans, options: RunOptions) -> None:
        counts = missing.sum(axis=3)
        self.places, self._runs = np.argwhere(counts), counts[counts > 0]
        rough, effort = np.empty(counts.shape), np.empty(counts.shape)
        position = np.empty((*counts.shape, 4))
        widths = np.array(study.spec.grid.width)
        for dataset, (name, shared) in enumerate(study.problems.items()):
            problem = study.examples[name][0] if isinstance(shared, Redrawn) else shared
            etas, shape = study.etas(problem), problem.inputs.shape
            stable = etas < problem.stability_limit
            steps = np.clip([steps_to_converge(problem, eta) for eta in etas], 1, options.max_steps)
            length = np.where(stable, steps**0.8 if options.method == "exact" else 100, 10)
            rough[dataset] = np.outer([costs_of(w, *shape).leap ** 0.7 for w in widths], length)
            scouted = [_scouted_width(width, problem.samples) for width in widths]
            effort[dataset] = [[costs_of(width, *shape).leap] for width in scouted]
            position[dataset, ..., 0] = np.log(widths)[:, None]
            position[dataset, ..., 1] = np.log(etas / problem.stability_limit) / 2
            position[dataset, ..., 2] = 2 * math.log(problem.samples)
            position[dataset, ..., 3] = 10 * stable
        self._rough, self._effort = rough[counts > 0], effort[counts > 0]
        self._position = position[counts > 0]
        self.scouted, self._sum, self._squares, self._weight, self._borrowed = np.zeros(
            (5, len(self._runs))
        )
        self._nearest = np.full(len(self._runs), np.inf)

    def add(self, cell: int, seconds: float) -> None:
        self.scouted[cell] += 1
        self._sum[cell] += seconds
        self._squares[cell] += seconds**2
        distance = np.linalg.norm(self._position - self._position[cell], axis=1)
        distance += 0.5 * (self.places[:, 0] != self.places[cell, 0])
        weight = (distance + 0.1) ** -4 / self.scouted[cell]
        self._weight += weight
        self._borrowed += weight * seconds / self._rough[cell]
        self._nearest = np.minimum(self._nearest, distance)

    def estimates(self) -> tuple[Floats, Floats]:
        """The seconds of each cell's missing runs, and their standard errors."""
        count = np.maximum(self.scouted, 1)
        mean = np.where(
            self.scouted, self._sum / count, self._rough * self._borrowed / self._weight
        )
        scatter = np.maximum(self._squares - self._sum**2 / count, 0) / mean**2
        error = np.sqrt((RUN_ERROR**2 + scatter) / count**2 * (1 - self.scouted / self._runs))
        guess_error = np.minimum(RUN_ERROR + self._nearest / 2, GUESS_ERROR)
        seconds = self._runs * mean
        return seconds, seconds * np.where(self.scouted, error, guess_error)

    def most_worth_scouting(self) -> int | None:
        """The cell where a scout would remove most error for its time, or None if none need go."""
        if not self.scouted.any():
            return int(np.argmax(self._runs * self._rough / self._effort**0.5))
        seconds, errors = self.estimates()
        if np.linalg.norm(errors) <= PRECISION * seconds.sum():
            return None
        return int(np.argmax(errors**2 / (self.scouted + 1) / self._effort))


def _run_seconds(
    study: LoadedSpec, place: np.ndarray, seed: int, options: RunOptions, timer: Timer
) -> float:
    """The CPU time of one run, with its share of what the runs of a start do only once."""
    grid, began = study.spec.grid, timer.clock()
    try:
        problem = problem_at(list(study.problems.values())[place[0]], seed)
    except DegenerateDraw:
        return max(timer.clock() - began, 1e-6)
    width, eta = grid.width[place[1]], float(study.etas(problem)[place[2]])
    if options.is_fit and not problem.y.any():
        return max(timer.clock() - began, 1e-6)
    scouted = _scouted_width(width, problem.samples)
    start = draw_start(problem, scouted, seed)
    start_events(problem, start, np.array(grid.epsilon))
    descent = Descent(problem, start, eta, options.method)
    recorder = Recorder(descent, start, options)
    opening = (timer.clock() - began) / len(grid.eta)

    leap, full_leap = (costs_of(each, *problem.inputs.shape).leap for each in (scouted, width))
    allowance = float(np.clip(1000 * leap * timer.cycle_seconds, *SCOUT_SECONDS))
    cost = scout_run(descent, recorder, options, timer, allowance)
    # An epoch's passes grow as the width, and its crossings as the root. Sliding pairs do not grow.
    epochs = cost.epochs * (width / scouted) ** 0.75
    return max((opening + cost.timed) * full_leap / leap + cost.sliding + epochs, 1e-6)
