"""A cluster on this machine that only its driver can use.

Dask's own `LocalCluster` lets every user of the machine submit code, and starts its workers by
importing the caller's script again. Here all connections are on loopback and need a key made for
this cluster, and workers are fresh interpreters, so a script needs no `__main__` guard.
"""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from subprocess import PIPE, Popen
from tempfile import TemporaryDirectory

from distributed import Client, Security

from sweep.engine.scheduler import private_scheduler
from sweep.errors import SweepError

#: The environment of every worker that sweep starts.
ENVIRONMENT = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "VECLIB_MAXIMUM_THREADS": "1",  # Apple's Accelerate, which threadpoolctl cannot limit.
    # glibc then keeps freed memory, so that the next run's arrays need no fresh pages.
    "MALLOC_TRIM_THRESHOLD_": str(2**28),
    "MALLOC_MMAP_THRESHOLD_": str(2**25),
}

#: The exit statuses of a process that someone stopped, with SIGKILL or SIGTERM.
_STOPPED = (-9, -15)


@contextmanager
def local_workers(count: int) -> Iterator[tuple[Client, Callable[[], None]]]:
    """A client of a scheduler in this process, and a function that replaces workers that died."""
    processes: list[Popen[bytes]] = []

    def tend() -> None:
        for place, process in enumerate(processes):
            if process.poll() is not None:
                joined, _ = process.communicate()
                if not joined and process.returncode not in _STOPPED:
                    raise SweepError("A worker process could not start. Its own message is above.")
                processes[place] = _launch(invitation)

    with ExitStack() as stack:
        scratch = stack.enter_context(TemporaryDirectory(prefix="sweep-"))
        security = Security.temporary()
        # A compiling worker is slow to answer, and a dead one is noticed by its socket.
        settings = {"distributed.scheduler.worker-ttl": None}
        cluster, client = stack.enter_context(
            private_scheduler(security, {"host": "127.0.0.1", "port": 0}, settings)
        )
        stack.callback(_kill, processes)
        invitation = pickle.dumps((cluster.scheduler_address, security, scratch, os.getpid()))
        processes.extend(_launch(invitation) for _ in range(count))
        yield client, tend


def _kill(processes: list[Popen[bytes]]) -> None:
    """Workers hold nothing that is worth a graceful end."""
    while processes:
        with processes.pop() as process:
            process.kill()


def _launch(invitation: bytes) -> Popen[bytes]:
    process = Popen(
        [sys.executable, "-P", "-m", "sweep.engine.worker"],
        stdin=PIPE,
        stdout=PIPE,
        bufsize=0,
        env=os.environ | ENVIRONMENT | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
        # Ctrl-C is for the driver alone. POSIX heeds the first argument, and Windows the second.
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    )
    assert process.stdin
    with suppress(BrokenPipeError):  # It died already, which `tend` will find.
        process.stdin.write(invitation)
    return process
