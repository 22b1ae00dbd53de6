"""How many rows a search can afford, by which method, and over which widths."""

from collections.abc import Iterator
from dataclasses import dataclass

from sweep.core.limits import MAX_SAMPLES
from sweep.core.model.problem import Problem
from sweep.core.model.setting import PAPERS_SETTING
from sweep.core.options import DEFAULT_MAX_STEPS, Method, RunOptions
from sweep.core.stepping.costs import LEAPS_A_RUN, costs_of, saving_by_leaps, steps_to_converge
from sweep.datasets import TrainingData
from sweep.datasets.diagnosis import MOST_SAMPLES
from sweep.datasets.difficulty import difficulty_of
from sweep.datasets.distributions import Subsets
from sweep.engine.pilot import LEAST_RUNS, Pilot, run_pilot
from sweep.errors import InputError

#: η, as a share of the stability limit. Leaps need it well below 1.
STEP_SHARE = 0.3
#: The CPU time that a search may take, and that all the pilots together should.
SEARCH_SECONDS, PILOT_SECONDS = 600.0, 8.0
#: A pilot gets this share of the time that is left, and at least so many seconds.
PILOT_SHARE, LEAST_PILOT_SECONDS = 0.6, 1.5
SUBSET_SIZES = (256, 128, 64, 32, 16, 8)
#: On real data of many rows, the predicted width is up to this many times too high.
MOST_OVERPREDICTION = 16
#: A pilot starts no wider than this, whatever is predicted.
WIDEST_FIRST = 4096
#: The speed of a fast core, by which sizes are ruled out before any run.
CYCLES_A_SECOND = 4e9
#: Exact steps give proofs, so they are taken where they are no dearer, up to this predicted width.
WIDEST_EXACT = 512


@dataclass(frozen=True, eq=False)
class Sizing:
    """The rows to train on, and what their pilot has found."""

    samples: int | None  #: None for all rows
    data: TrainingData
    problem: Problem
    method: Method
    pilot: Pilot


def size_study(pool: TrainingData, samples: int | None, seed: int) -> Sizing:
    """All rows or else the largest subset whose search is quick, unless `samples` is given."""
    sizes, seconds = [samples] if samples else [*_sizes(pool)], PILOT_SECONDS
    for size in sizes:
        is_last = size == sizes[-1]
        try:
            subsets = Subsets(pool=pool, samples=size or 0, drop_duplicates=True)
            data = subsets.draw(seed, PAPERS_SETTING)
            problem = data.problem()
        except InputError:  # Fewer rows may be less degenerate.
            if is_last:
                raise
            continue
        eta, predicted = STEP_SHARE * problem.stability_limit, _predicted_width(problem)
        width = round(min(max(predicted / MOST_OVERPREDICTION, 32), 1e9))
        allowance = max(seconds * (1 if is_last else PILOT_SHARE), LEAST_PILOT_SECONDS)
        # A subset is arbitrary anyway, so only all rows are worth a pilot that may well fail.
        first_width = min(width, WIDEST_FIRST)
        likely_width = first_width if size is None else 4 * width
        if not (is_last or _pilot_seconds(data.samples, data.dim, likely_width) < allowance):
            continue
        leaps_pay = saving_by_leaps(problem, first_width, steps_to_converge(problem, eta)) > 1
        method: Method = "leap" if leaps_pay or predicted > WIDEST_EXACT else "exact"
        options = RunOptions(method=method, max_steps=DEFAULT_MAX_STEPS[method])
        pilot, spent = run_pilot(problem, eta, options, first_width, allowance, insist=is_last)
        seconds -= spent
        if pilot and (is_last or (pilot.is_enclosed and pilot.cost.likely <= SEARCH_SECONDS)):
            return Sizing(size, data, problem, method, pilot)
    raise AssertionError("The last size is always taken.")


def _sizes(pool: TrainingData) -> Iterator[int | None]:
    """From the largest. All rows are left out where no width could be quick enough."""
    is_quick = _pilot_seconds(pool.samples, pool.dim, width=32) < PILOT_SHARE * PILOT_SECONDS
    if pool.samples <= SUBSET_SIZES[-1] or (is_quick and pool.samples <= MAX_SAMPLES):
        yield None
    # A subset of nearly all the rows would be no quicker.
    yield from (size for size in SUBSET_SIZES if size < 0.8 * pool.samples)


def _predicted_width(problem: Problem) -> float:
    """0 where there are too many samples for a prediction."""
    return difficulty_of(problem).predicted_width if problem.samples <= MOST_SAMPLES else 0


def _pilot_seconds(samples: int, dim: int, width: int) -> float:
    return LEAST_RUNS * LEAPS_A_RUN * costs_of(width, samples, dim + 1).leap / CYCLES_A_SECOND
