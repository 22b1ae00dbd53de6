"""One worker process of the local cluster, started as `python -m sweep.engine.worker`.

Its keys arrive on standard input, where no other user can see them. It does not outlive its
driver, even one that is killed.
"""

import asyncio
import logging
import os
import pickle
import shutil
import sys
import threading
import time
from contextlib import suppress
from typing import Any

import dask
import psutil
from distributed import Security, Worker

from sweep.core.garbage import collect_seldom

#: Dask's self-measurement, which would take a few percent of every core.
LEAN = {
    "distributed.worker.profile.enabled": False,
    "distributed.admin.tick.interval": "1s",
    "distributed.admin.tick.limit": "1h",
    "distributed.admin.system-monitor.interval": "10s",
    "distributed.admin.system-monitor.disk": False,
    "distributed.diagnostics.nvml": False,
}


class WithoutHttp:
    """Keeps a Dask server from opening its web pages, which ask for no credentials."""

    def start_http_server(self, *args: Any, **kwargs: Any) -> None:
        pass


class PrivateWorker(WithoutHttp, Worker):
    pass


async def _serve(scheduler: str, security: Security, scratch: str) -> None:
    worker = await PrivateWorker(
        scheduler,
        security=security,
        host="127.0.0.1",
        nthreads=1,
        memory_limit=0,
        local_directory=scratch,
    )
    print("joined", flush=True)
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    await worker.finished()
    os._exit(0)  # Without waiting for a run that nobody will collect.


def _end_with_driver(driver: int, scratch: str) -> None:
    # Waiting for standard input to close would be simpler. But on Windows, a thread that blocks on
    # that pipe can hang another that imports SciPy.
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(driver)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.25)
    shutil.rmtree(scratch, ignore_errors=True)
    os._exit(0)


def _main() -> None:
    collect_seldom()
    logging.disable()  # The driver reports what goes wrong.
    dask.config.set(LEAN)
    scheduler, security, scratch, driver = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_end_with_driver, args=[driver, scratch], daemon=True).start()
    asyncio.run(_serve(scheduler, security, scratch))


if __name__ == "__main__":
    _main()
