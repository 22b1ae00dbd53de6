"""Compute the cells that a store lacks."""

import logging
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

import numpy as np
import xarray as xr
from distributed import Client

from sweep.core.arrays import Integers
from sweep.core.threads import one_blas_thread
from sweep.cube import Store, Writer, open_writer
from sweep.engine.clusters import Address, Site
from sweep.engine.dispatch import Dispatcher
from sweep.engine.display import listening
from sweep.engine.events import Listener, Progress
from sweep.engine.ledger import Ledger
from sweep.engine.signals import Interrupted, held_signals
from sweep.engine.study import SpecLike, Study, load_study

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
    """Compute the cells of `spec` that `store` lacks, and return the store's cube.

    Without a store the cube lives in memory. The work goes to `client`, to the `scheduler` with
    this address or file, or to that many local `workers`; by default to the spec's `[cluster]`, or
    else to this machine's cores. `progress` is True for a display on standard error, or a function
    that takes the events of `sweep.engine.events`.

    A run that raises or kills its worker gets the verdict `error`, and the next call tries it
    again. Ctrl-C and SIGTERM save what has arrived and raise a KeyboardInterrupt.
    """
    study = load_study(spec)
    site = Site(client, workers, scheduler, study.spec.cluster)
    with writing(study, store) as (writer, signals), listening(progress) as listener:
        ledger = Ledger(study, writer)
        runs = ledger.claim(np.ones_like(writer.missing.runs))
        if not writer.missing.runs.any():
            rest = f" Finding the events of {len(runs):,} starts." if len(runs) else ""
            logger.info(f"All {writer.missing.runs.size:,} runs are in the store.{rest}")
        if len(runs):
            with site.connect(len(runs), study.task_bytes()) as pool:
                drive(Dispatcher(pool, ledger), runs, _until_done, listener, signals)
    return writer.cube()


@contextmanager
def writing(
    study: Study, store: Store | None, adaptive: bool = False
) -> Iterator[tuple[Writer, list[int]]]:
    """The store's writer, and the signals received, which are raised once it has saved."""
    for warning in study.hopeless():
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


def _until_done(progress: Progress) -> bool:
    return progress.done < progress.total
