"""What a run would compute and cost. Nothing is written."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from sweep.analysis import seeds_to_certify
from sweep.analysis.over_draws import confidence_of_a_draw
from sweep.cube import Store, store_bytes, survey
from sweep.engine.calibration import Calibration, Seconds, calibrate
from sweep.engine.cautions import cautions
from sweep.engine.clusters import WORKER_BYTES, memory_shortage
from sweep.engine.loading import LoadedSpec, SpecLike, load_with_data
from sweep.engine.predictions import Predictions, about_predictions, predicted_widths

#: From this much CPU time on, the notes say what would make a study cheaper.
DEAR_SECONDS = 600.0


@dataclass(frozen=True)
class Forecast:
    """The size of a study, and of what is left of it."""

    runs: int
    done: int
    missing: int
    cpu_seconds: float  #: of the missing runs, from a short calibration on this machine
    cpu_range: tuple[float, float]  #: about two standard errors around `cpu_seconds`
    #: The CPU seconds of each (dataset, width) that has missing runs: `likely`, `low` and `high`.
    cpu_by_width: dict[tuple[str, int], Seconds]
    task_bytes: int  #: an upper estimate of the largest run's memory
    worker_bytes: int  #: what a worker needs besides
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
    cost = calibrate(study, missing.runs, missing.options)
    return Forecast(
        runs=missing.runs.size,
        done=missing.runs.size - count,
        missing=count,
        cpu_seconds=cost.total.likely,
        cpu_range=(cost.total.low, cost.total.high),
        cpu_by_width=cost.by_width,
        task_bytes=study.task_bytes(),
        worker_bytes=WORKER_BYTES,
        store_bytes=store_bytes(missing.runs.size, missing.options, study.datasets),
        predicted_widths=predicted,
        notes=(*_savings(study, cost), *_notes(study, predicted)),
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


def _savings(study: LoadedSpec, cost: Calibration) -> Iterator[str]:
    """What would make a dear study cheaper. The cautions say when leaping would."""
    grid, total = study.spec.grid, cost.total.likely
    if total < DEAR_SECONDS:
        return
    if len(grid.width) > 2:
        yield (
            "If the smallest width is all that you need, `sweep search` finds it with a fraction "
            "of these runs."
        )
    widest = sum(
        each.likely for (_, width), each in cost.by_width.items() if width == grid.width[-1]
    )
    if len(grid.width) > 1 and widest > 0.4 * total:
        yield f"Leaving out width {grid.width[-1]:,} would save about {widest / total:.0%}."
    if (rows := max(each.samples for each in study.problems.values())) >= 64:
        yield (
            f"The cost grows steeply with the rows, of which there are up to {rows:,}. "
            f"Try `samples = {rows // 2}` in the dataset's table first."
        )
    if not study.spec.options.stop_early:
        yield "With `stop_early = true`, each run would end as soon as it is decided."
