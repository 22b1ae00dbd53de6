"""A cluster on this machine that only its driver can use.

Dask's own `LocalCluster` lets every user of the machine submit code, and starts its workers by
importing the caller's script again. Here all connections are on loopback and need a key made for
this cluster, and workers are fresh interpreters, so a script needs no `__main__` guard.
"""

import logging
import os
import pickle
import sys
from contextlib import suppress
from subprocess import PIPE, Popen
from tempfile import TemporaryDirectory

import dask
from distributed import Scheduler, Security, SpecCluster

from sweep.engine.worker import LEAN, WithoutHttp
from sweep.errors import SweepError

#: The settings of every scheduler that sweep starts.
SCHEDULING = LEAN | {
    # The driver finds the run that kills its worker; Dask would repeat the whole batch.
    "distributed.scheduler.allowed-failures": 0,
    # No batch waits at a worker behind a long one, however many datasets there are.
    "distributed.scheduler.worker-saturation": 1.0,
    "distributed.scheduler.rootish-taskgroup-dependencies": sys.maxsize,
    "distributed.scheduler.work-stealing-interval": "250ms",
    "distributed.scheduler.active-memory-manager.start": False,
    "distributed.scheduler.http.routes": [],
}

_ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")


class PrivateScheduler(WithoutHttp, Scheduler):
    pass


class LocalWorkers:
    """A scheduler in this process, and worker processes that `tend` replaces when they die."""

    def __init__(self, count: int) -> None:
        self._processes = [_launch() for _ in range(count)]
        self._scratch = TemporaryDirectory(prefix="sweep-", ignore_cleanup_errors=True)
        security = Security.temporary()
        options = {"host": "127.0.0.1", "port": 0, "protocol": "tls", "security": security}
        # A long dense run is slow to answer, and a dead process is noticed by its socket.
        with dask.config.set(SCHEDULING | {"distributed.scheduler.worker-ttl": None}):
            self.cluster = SpecCluster(
                scheduler={"cls": PrivateScheduler, "options": options},
                security=security,
                silence_logs=logging.CRITICAL,
            )
        self._invitation = pickle.dumps(
            (self.cluster.scheduler_address, security, self._scratch.name)
        )
        for process in self._processes:
            self._invite(process)

    def tend(self) -> None:
        for place, process in enumerate(self._processes):
            if process.poll() is None:
                continue
            joined, _ = process.communicate()
            if process.returncode > 0 and not joined:
                raise SweepError("A worker process could not start. Its own message is above.")
            self._processes[place] = _launch()
            self._invite(self._processes[place])

    def close(self) -> None:
        for process in self._processes:
            process.kill()
        for process in self._processes:
            with process:
                pass
        self.cluster.close()
        self._scratch.cleanup()

    def _invite(self, process: "Popen[bytes]") -> None:
        assert process.stdin
        with suppress(BrokenPipeError):  # It died already, which `tend` will find.
            process.stdin.write(self._invitation)


def _launch() -> "Popen[bytes]":
    return Popen(
        [sys.executable, "-P", "-m", "sweep.engine.worker"],
        stdin=PIPE,
        stdout=PIPE,
        bufsize=0,
        env=os.environ | _ONE_THREAD | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
        start_new_session=True,  # Ctrl-C is for the driver alone.
    )
