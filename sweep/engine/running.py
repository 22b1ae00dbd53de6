"""Compute the runs that a store lacks."""

import logging
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

import numpy as np
import xarray as xr
from distributed import Client

from sweep.core.arrays import Integers
from sweep.core.threads import one_blas_thread
from sweep.cube import Store, Writer, open_writer
from sweep.engine.cautions import cautions
from sweep.engine.clusters import Address, ClusterChoice
from sweep.engine.dispatch import Dispatcher
from sweep.engine.display import listening
from sweep.engine.events import Listener, Progress
from sweep.engine.grid_runs import GridRuns
from sweep.engine.loading import LoadedSpec, SpecLike, load_with_data
from sweep.engine.signals import Interrupted, held_signals

logger = logging.getLogger("sweep")


def run(
    spec: SpecLike,
    store: Store | None = None,
    client: Client | None = None,
    *,
    workers: int | None = None,
    scheduler: Address | None = None,
    progress: bool | Listener = True,
) -> xr.Dataset:
    """Compute the runs of `spec` that `store` lacks, and return the store's cube.

    A run that raises an exception or kills its worker gets the verdict `error`, and the next call
    tries it again. Ctrl-C, SIGTERM and SIGHUP save what has arrived and raise a KeyboardInterrupt.

    Parameters
    ----------
    spec
        The study: a `Spec`, a dict, or the path of a TOML file.
    store
        A path or an `s3://` URL. Without one, the cube lives in memory.
    client
        A Dask client whose cluster does the work. Give at most one of `client`, `workers` and
        `scheduler`. With none, the work goes to the spec's `[cluster]`, or else to this machine.
    workers
        The number of worker processes to start on this machine.
    scheduler
        The address of a running Dask scheduler, or the path of its scheduler file.
    progress
        True for a display on standard error, False for none, or a function that takes the events
        of `sweep.engine.events`.

    Returns
    -------
    xarray.Dataset
        The whole cube of the store, which may hold more than `spec` asks for.
    """
    study = load_with_data(spec)
    cluster = ClusterChoice(client, workers, scheduler, study.spec.cluster)
    with writing(study, store) as (writer, signals), listening(progress) as listener:
        work = GridRuns(study, writer)
        runs = work.claim(np.ones_like(writer.missing.runs))
        if not writer.missing.runs.any():
            rest = f" Finding the events of {len(runs):,} starts." if len(runs) else ""
            logger.info(f"All {writer.missing.runs.size:,} runs are in the store.{rest}")
        if len(runs):
            with cluster.connect(len(runs), study.task_bytes()) as pool:
                drive(Dispatcher(pool, work), runs, until_done, listener, signals)
    return writer.cube()


@contextmanager
def writing(
    study: LoadedSpec, store: Store | None, adaptive: bool = False
) -> Iterator[tuple[Writer, list[int]]]:
    """The store's writer, and the signals received, which are raised once it has saved."""
    for warning in cautions(study):
        logger.warning(warning)
    with (
        held_signals() as signals,
        one_blas_thread(),
        open_writer(store, study.spec, study.datasets, study.problems, adaptive=adaptive) as writer,
    ):
        yield writer, signals
    if signals:
        advice = (
            "Nothing was kept. Give a store to be able to continue."
            if store is None
            else f"The finished runs are saved in {store}. Run the same command to continue."
        )
        raise Interrupted(f"Interrupted. {advice}", signals[0])


def drive(
    dispatcher: Dispatcher,
    runs: Integers,
    go_on: Callable[[Progress], bool],
    listener: Listener,
    signals: list[int],
) -> None:
    """Start with `runs`, and work until a signal comes or `go_on`, which may add more, says no."""
    with closing(dispatcher):
        dispatcher.add(runs)
        while not signals:
            listener(progress := dispatcher.advance())
            if not go_on(progress):
                break


def until_done(progress: Progress) -> bool:
    return progress.done < progress.total
