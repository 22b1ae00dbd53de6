"""What a run would compute and cost. Nothing is written."""

import math
import time
from dataclasses import dataclass, replace

import numpy as np

from sweep.analysis import seeds_to_certify
from sweep.analysis.over_draws import confidence_of_a_draw
from sweep.core.arrays import Booleans
from sweep.core.deciding.verdict import StopReason
from sweep.core.descend import descend
from sweep.core.model.problem import Problem, make_problem
from sweep.core.model.start import draw_start
from sweep.core.options import RunOptions
from sweep.core.stepping.costs import LOG_SHRINKAGE
from sweep.core.threads import one_blas_thread
from sweep.cube import Store, store_bytes, survey
from sweep.datasets import DegenerateDraw, Redrawn, Shared, problem_at
from sweep.engine.cautions import cautions
from sweep.engine.clusters import memory_shortage
from sweep.engine.loading import LoadedSpec, SpecLike, load_with_data
from sweep.engine.predictions import Predictions, about_predictions, predicted_widths

#: The calibration times a sample of the missing runs, and gives up on each after a moment.
SAMPLED_RUNS = 64
CALIBRATION_SECONDS = 10.0
RUN_SECONDS = 0.7
#: A cell whose run takes longer than this is timed only once.
DEAR_SECONDS = 0.1
#: A larger network is timed at this many (neuron, sample) pairs, and scaled.
MOST_PAIRS = 2**22


@dataclass(frozen=True)
class Forecast:
    """The size of a study, and of what is left of it."""

    runs: int
    done: int
    missing: int
    cpu_seconds: float  #: of the missing runs, from a short calibration on this machine
    task_bytes: int  #: an upper estimate of the largest run's memory
    store_bytes: int
    #: The smallest width for ε = 0.1 that each dataset predicts, or each draw of a family.
    predicted_widths: Predictions
    #: Step sizes that will diverge, the predictions in words, and seeds that cannot certify.
    notes: tuple[str, ...]


def plan(spec: SpecLike, store: Store | None = None) -> Forecast:
    """What `run(spec, store)` would do. It refuses whatever `run` would refuse.

    Parameters
    ----------
    spec
        The study: a `Spec`, a dict, or the path of a TOML file.
    store
        The store whose finished runs need no computing. It need not exist, and is not changed.

    Returns
    -------
    Forecast
        The numbers of runs, their cost in time, memory and storage, the smallest widths that the
        data predict, and notes on the spec.
    """
    study = load_with_data(spec)
    missing = survey(store, study.spec, study.datasets)
    count = int(np.count_nonzero(missing.runs))
    predicted = predicted_widths(study)
    return Forecast(
        runs=missing.runs.size,
        done=missing.runs.size - count,
        missing=count,
        cpu_seconds=count * _mean_seconds(study, missing.runs, missing.options) if count else 0.0,
        task_bytes=study.task_bytes(),
        store_bytes=store_bytes(missing.runs.size, missing.options, study.datasets),
        predicted_widths=predicted,
        notes=_notes(study, predicted),
    )


def _notes(study: LoadedSpec, predicted: Predictions) -> tuple[str, ...]:
    grid, notes = study.spec.grid, cautions(study)
    if study.spec.cluster and (shortage := memory_shortage(study.spec.cluster, study.task_bytes())):
        notes.append(shortage)
    for name, problems in study.examples.items():
        problem = min(problems, key=lambda each: each.stability_limit)
        beyond = np.array(grid.eta)[study.etas(problem) > problem.stability_limit]
        if 0 < len(beyond) < len(grid.eta):
            whose = "its stability limit" if len(problems) == 1 else "a draw's stability limit"
            notes.append(
                f"Dataset {name!r}: η from {beyond[0]:g} up is beyond {whose} "
                f"({problem.stability_limit:.3g} in absolute terms), so expect divergence."
            )
    notes += about_predictions(study, predicted)
    needed = seeds_to_certify(grid.epsilon[0])
    able = "can" if len(grid.seeds) >= needed else "cannot"
    notes.append(
        f"{len(grid.seeds):,} seeds {able} certify ε = {grid.epsilon[0]:g} at 95% confidence: "
        f"that takes at least {needed:,}, and more if a run fails."
    )
    if study.has_large_family:
        needed = seeds_to_certify(grid.epsilon[0], confidence_of_a_draw(0.95))
        notes.append(f"Bounding the quantiles over the draws takes at least {needed:,} seeds.")
    return tuple(notes)


def _mean_seconds(study: LoadedSpec, missing: Booleans, options: RunOptions) -> float:
    """The mean CPU time of the missing runs, from a sample."""
    runs, names, grid = np.flatnonzero(missing), list(study.problems), study.spec.grid
    # Steps of the golden ratio spread evenly, wherever the deadline cuts the sample short.
    golden = (0.5 + np.arange(SAMPLED_RUNS) * (math.sqrt(5) - 1) / 2) % 1
    sample = np.unravel_index(runs[(golden * len(runs)).astype(int)], missing.shape)
    seconds: list[float] = []
    dear: dict[tuple[int, int, int], float] = {}
    with one_blas_thread():
        _run_seconds(make_problem([[1, 0], [1, 1]], [1, -1]), 64, 1e-3, 0, options)  # Compiles.
        deadline = time.process_time() + CALIBRATION_SECONDS
        for dataset, width, eta, seed in zip(*sample, strict=True):
            shared, cell = study.problems[names[dataset]], (dataset, width, eta)
            labels = grid.width[width], eta, grid.seeds[seed]
            seconds.append(dear.get(cell) or _seconds_with_draw(study, shared, *labels, options))
            # Redrawn data make the runs of one cell differ too much for one to stand for all.
            if seconds[-1] > DEAR_SECONDS and not isinstance(shared, Redrawn):
                dear[cell] = seconds[-1]
            if time.process_time() > deadline:
                break
    return float(np.mean(seconds))


def _seconds_with_draw(
    study: LoadedSpec, shared: Shared, width: int, eta_place: int, seed: int, options: RunOptions
) -> float:
    """A run's CPU time, with that of drawing its data if they are its own."""
    began = time.process_time()
    try:
        problem = problem_at(shared, seed)
    except DegenerateDraw:
        return time.process_time() - began
    drawing = time.process_time() - began
    return drawing + _run_seconds(problem, width, study.etas(problem)[eta_place], seed, options)


def _run_seconds(problem: Problem, width: int, eta: float, seed: int, options: RunOptions) -> float:
    """A run's CPU time. One that is cut short is extended to where a wide network would end."""
    timed_width = min(width, max(MOST_PAIRS // problem.samples, 1))
    steps, earlier_steps, earlier_seconds = 0, 0, 0.0
    while True:
        # The cost of leaps does not grow with the steps, so they are timed for a whole run.
        steps = (
            options.max_steps
            if options.method == "leap"
            else min(max(8 * steps, 32), options.max_steps)
        )
        began = time.process_time()
        start = draw_start(problem, timed_width, seed)
        outcome = descend(problem, start, float(eta), replace(options, max_steps=steps))
        seconds = time.process_time() - began
        if outcome.stop_reason != StopReason.STEP_LIMIT or steps == options.max_steps:
            break
        if seconds > RUN_SECONDS and earlier_steps:
            decay = eta * problem.decay * max(problem.infinite_width_rate(eta), 1)
            steps_left = max(min(LOG_SHRINKAGE / decay, options.max_steps) - steps, 0)
            step_seconds = max(seconds - earlier_seconds, 0) / (steps - earlier_steps)
            seconds += steps_left * step_seconds
            break
        earlier_steps, earlier_seconds = steps, seconds
    return seconds * width / timed_width
