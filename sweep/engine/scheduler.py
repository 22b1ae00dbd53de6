"""The Dask scheduler inside the driver, for the workers that sweep starts itself."""

import logging
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import Any

import dask
from distributed import Client, Scheduler, Security, SpecCluster, Worker, WorkerPlugin

from sweep.engine.worker import LEAN, WithoutHttp

SETTINGS = LEAN | {
    # The driver finds the run that kills its worker; Dask would repeat the whole batch.
    "distributed.scheduler.allowed-failures": 0,
    # No batch waits at a worker behind a long one, however many datasets there are.
    "distributed.scheduler.worker-saturation": 1.0,
    "distributed.scheduler.rootish-taskgroup-dependencies": sys.maxsize,
    "distributed.scheduler.work-stealing-interval": "250ms",
    "distributed.scheduler.active-memory-manager.start": False,
    "distributed.scheduler.http.routes": [],
}

#: A scheduler takes its settings from those of the process, which are changed while it starts.
#: If two threads did that at once, the second would put back the first one's values.
_settings_lock = threading.Lock()


class PrivateScheduler(WithoutHttp, Scheduler):
    pass


@contextmanager
def private_scheduler(
    security: Security, options: dict[str, Any], settings: dict[str, Any]
) -> Iterator[tuple[SpecCluster, Client]]:
    """A cluster with no workers yet, which accepts only these keys, and a client of it.

    `options` are further arguments of Dask's `Scheduler`, and `settings` further Dask settings.
    """
    no_dashboard = {"dashboard": False, "dashboard_address": None}
    options = options | no_dashboard | {"protocol": "tls", "security": security}
    with _quiet_dask():
        with _settings_lock, dask.config.set(SETTINGS | settings):
            cluster = SpecCluster(
                scheduler={"cls": PrivateScheduler, "options": options}, security=security
            )
        with closing(cluster), closing(Client(cluster, set_as_default=False)) as client:
            client.register_plugin(_farewell())
            yield cluster, client


@contextmanager
def _quiet_dask() -> Iterator[None]:
    """Hide Dask's log. Unlike Dask's `silence_logs`, this can be undone in any order."""

    def is_shown(record: logging.LogRecord) -> bool:
        return record.levelno >= logging.CRITICAL or not record.name.startswith("distributed")

    with ExitStack() as stack:
        for handler in logging.getLogger("distributed").handlers:
            handler.addFilter(is_shown)
            stack.callback(handler.removeFilter, is_shown)
        yield


def _farewell() -> WorkerPlugin:
    """A plugin with which a worker that gets SIGTERM logs that it is closing, and then ends."""

    # Nested, so that its code is pickled: a worker without sweep must live to report that.
    class Farewell(WorkerPlugin):
        def setup(self, worker: Worker) -> None:
            import asyncio
            import signal

            loop = asyncio.get_running_loop()

            def say_farewell() -> None:
                signal.signal(signal.SIGTERM, signal.SIG_DFL)
                worker.log_event(worker.address, {"action": "closing-worker", "reason": "SIGTERM"})
                loop.call_later(0.2, signal.raise_signal, signal.SIGTERM)

            signal.signal(signal.SIGTERM, lambda *_: loop.call_soon_threadsafe(say_farewell))

    return Farewell()
