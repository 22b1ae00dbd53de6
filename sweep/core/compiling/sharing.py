"""Let the processes of one machine share a compilation, by way of the cache on disk."""

import socket
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

#: The longest wait for another process, which may have been suspended.
PATIENCE_SECONDS = 60


def share_out(parts: Sequence[Callable[[], object]], folder: Path | None) -> None:
    """Call the parts that no other process is calling, then wait for the others to end.

    A part compiles something, which all then find in the cache. Where the `folder` for the locks
    cannot be used, each process compiles what it needs when it needs it.
    """
    if folder is None:
        return
    taken = []
    for number, part in enumerate(parts):
        lock = FileLock(folder / f"{socket.gethostname()}-{number}.lock", fallback_to_soft=False)
        try:
            lock.acquire(blocking=False)
        except TimeoutError:
            taken.append(lock)
        except OSError:
            return
        else:
            try:
                part()
            finally:
                lock.release()
    for lock in taken:
        with suppress(OSError), lock.acquire(timeout=PATIENCE_SECONDS):
            pass
