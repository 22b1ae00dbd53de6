"""Estimate failure probabilities that are too small for seeds to count."""

import logging
import math
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from functools import cache
from numbers import Integral

import numpy as np
import xarray as xr
from distributed import Client

from sweep.analysis import failure_probability, rare_failure
from sweep.core.limits import MAX_RUN_BYTES
from sweep.cube import Store, Writer
from sweep.cube.selection import asked_by
from sweep.datasets import Redrawn
from sweep.engine.clusters import Address, ClusterChoice, Pool
from sweep.engine.dispatch import Dispatcher
from sweep.engine.display import listening
from sweep.engine.events import Event, Listener, Progress
from sweep.engine.grid_runs import GridRuns
from sweep.engine.loading import LoadedSpec, SpecLike, load_with_data
from sweep.engine.rare_repeats import RareRepeats, stored_records
from sweep.engine.running import drive, until_done, writing
from sweep.engine.searching import search_rate
from sweep.errors import InputError
from sweep.splitting.estimate import LOOKS, Precision
from sweep.splitting.pilot import most_bytes
from sweep.wording.estimates import WARNINGS
from sweep.wording.numbers import counted

logger = logging.getLogger("sweep")

#: Each cell first runs up to so many of the spec's seeds. Beyond that, splitting is cheaper.
PLAIN_SEEDS = 1000


def rare(
    spec: SpecLike,
    store: Store | None = None,
    client: Client | None = None,
    *,
    workers: int | None = None,
    scheduler: Address | None = None,
    progress: bool | Listener = True,
    factor: float = 4.0,
    budget: int | None = None,
    rate: float | None = None,
) -> xr.Dataset:
    """Estimate each cell's failure probability, however small, by multilevel splitting.

    A cell first runs up to 1,000 of the spec's seeds, and is split only if they do not suffice. The
    work on it ends when `upper` ≤ `factor` · `lower`, or when `upper` is below the spec's least ε.
    The results are estimates: no certified bracket uses them.

    Parameters
    ----------
    spec, store, client, workers, scheduler, progress
        As for `run`.
    factor
        How narrow each 95% interval is to be.
    budget
        The most runs to use. Those of earlier calls count, so raise it to continue.
    rate
        As for `search`.

    Returns
    -------
    xarray.Dataset
        The `rare_failure` of the spec's cells: `estimate`, `lower`, `upper`, `runs`, `method` and
        `status`, over (dataset, width, eta).
    """
    study = load_with_data(spec)
    if redrawn := [name for name, each in study.problems.items() if isinstance(each, Redrawn)]:
        raise InputError(
            f"Dataset {redrawn[0]!r} has `redraw`, and splitting moves the start on fixed data. "
            "Give it a list for `seed` in place of `redraw`."
        )
    precision = Precision(factor, study.spec.grid.epsilon[0])
    rate = search_rate(study.spec, rate)
    if budget is not None and not (isinstance(budget, Integral) and budget >= 1):
        raise InputError(f"budget must be a whole number of runs, 1 or more, not {budget!r}.")
    task_bytes = _task_bytes(study)
    cluster = ClusterChoice(client, workers, scheduler, study.spec.cluster)
    with (
        writing(study, store) as (writer, signals),
        listening(progress) as listener,
        ExitStack() as stack,
    ):
        stored_records(writer, rate)  # Another rate is refused before any work.
        cells = math.prod(writer.missing.runs.shape[:-1])
        pool = cache(lambda: stack.enter_context(cluster.connect(cells * LOOKS[0], task_bytes)))
        seeds = min(len(study.spec.grid.seeds), PLAIN_SEEDS)
        if budget is not None:
            seeds = min(seeds, budget // cells)
            budget -= seeds * cells
        _run_seeds(GridRuns(study, writer), seeds, pool, listener, signals)
        if not signals:
            work = RareRepeats(study, writer, _counted(study, writer, rate), rate, precision)
            _split(work, budget, pool, listener, signals)
    _warn(work)
    return rare_failure(asked_by(study.spec, writer.cube()), rate)


def _task_bytes(study: LoadedSpec) -> int:
    width = study.spec.grid.width[-1]
    starts = max(most_bytes((width, problem.dim + 1)) for problem in study.problems.values())
    if (needed := study.task_bytes() + starts) > MAX_RUN_BYTES:
        raise InputError(
            f"Splitting holds many starts at once, and at width {width:,} they need up to "
            f"{needed / 2**30:,.0f} GiB, past the limit of {MAX_RUN_BYTES // 2**30} GiB. "
            "Use a smaller width or fewer features."
        )
    return needed


def _run_seeds(
    work: GridRuns, seeds: int, pool: Callable[[], Pool], listener: Listener, signals: list[int]
) -> None:
    """Compute what the store lacks of the first seeds of every cell."""
    datasets, widths, etas, all_seeds = work.shape
    wanted = np.broadcast_to(np.arange(all_seeds) < seeds, (datasets, widths, etas - 1, all_seeds))
    if len(runs := work.claim(wanted)):
        drive(Dispatcher(pool(), work), runs, until_done, listener, signals)


def _counted(study: LoadedSpec, writer: Writer, rate: float) -> xr.Dataset:
    """What the plain seeds show, with the datasets in the spec's order."""
    plain = failure_probability(asked_by(study.spec, writer.cube()), rate)
    return plain.sel(dataset=list(study.problems))


def _split(
    work: RareRepeats,
    budget: int | None,
    pool: Callable[[], Pool],
    listener: Listener,
    signals: list[int],
) -> None:
    if not len(first := work.claim(budget)):
        return
    dispatcher, done = Dispatcher(pool(), work), -1

    def go_on(progress: Progress) -> bool:
        nonlocal done
        if progress.done == done:
            return True
        done, due = progress.done, work.claim(budget)
        dispatcher.add(due)
        listener(work.estimates())
        return done < progress.total + len(due)

    def in_repeats(event: Event) -> None:
        listener(replace(event, unit="repeat") if isinstance(event, Progress) else event)

    drive(dispatcher, first, go_on, in_repeats, signals)


def _warn(work: RareRepeats) -> None:
    counts = Counter(cell.estimate.status.name.lower() for cell in work.cells.values())
    for status, meaning in WARNINGS.items():
        if counts[status]:
            logger.warning(f"In {counted(counts[status], 'cell')}, {meaning}")
    for message in sorted({cell.record.error for cell in work.cells.values()} - {""})[:3]:
        logger.warning(message)
