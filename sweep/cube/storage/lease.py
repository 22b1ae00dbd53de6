"""Leases keep a writer the only one where the operating system holds no lock for it.

A writer renews its lease while it lives. The next one takes over when the renewals have stopped.
"""

import logging
import os
import socket
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import psutil

from sweep.cube.storage.folder import Folder

logger = logging.getLogger("sweep")

#: A writer renews its lease this often, and loses it after LEASE_SECONDS of silence.
BEAT_SECONDS = 3.0
LEASE_SECONDS = 30.0


class Holder(NamedTuple):
    """The process that holds a lease."""

    machine: str
    pid: int

    @classmethod
    def this_process(cls) -> "Holder":
        return cls(this_machine(), os.getpid())

    def is_here(self) -> bool:
        return self.machine == this_machine()

    def died_here(self) -> bool:
        try:
            return self.is_here() and psutil.Process(self.pid).status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True


class Sighting(NamedTuple):
    """Another writer's lease, at one moment."""

    holder: Holder
    renewal: str  #: changes whenever the lease is renewed
    silence: float  #: the seconds since then, by the storage's clock


def wait_out(folder: Folder, name: str, look: Callable[[], Sighting | None]) -> Sighting | None:
    """Wait until the lease called `name` is gone or has run out, and return how it was last seen.

    It raises as soon as the holder shows a sign of life.
    """
    first = seen = look()
    while first and seen and seen.silence <= LEASE_SECONDS and not seen.holder.died_here():
        runs_here = seen.holder.is_here() and seen.silence <= 3 * BEAT_SECONDS
        if runs_here or seen.renewal != first.renewal:
            raise folder.busy(name)
        if seen is first:
            logger.warning(
                f"Another sweep holds {name} in {folder}. "
                f"Waiting up to {LEASE_SECONDS - seen.silence:.0f} s to see whether it has died."
            )
        time.sleep(BEAT_SECONDS / 3)
        seen = look()
    return seen


@contextmanager
def renewing(renew: Callable[[], None]) -> Iterator[None]:
    """Call `renew` at every beat, from another thread."""
    finished = threading.Event()

    def keep() -> None:
        while not finished.wait(BEAT_SECONDS):
            renew()

    beat = threading.Thread(target=keep, daemon=True)
    beat.start()
    try:
        yield
    finally:
        finished.set()
        beat.join()


def this_machine() -> str:
    """Names the place within which a process id means one process."""
    namespace = Path("/proc/self/ns/pid").resolve().name  # Containers may share a host name.
    return uuid.uuid5(uuid.NAMESPACE_DNS, f"{socket.gethostname()} {namespace}").hex
