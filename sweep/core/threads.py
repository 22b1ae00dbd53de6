"""One BLAS thread wherever results are computed: their number changes how sums are rounded."""

import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import lru_cache

from threadpoolctl import LibController, OpenBLASController, ThreadpoolController

# The limit belongs to the process, and a worker may run several batches at once.
# So it is lifted only when the last of them ends.
_lock = threading.Lock()
_limits = ExitStack()
_holders = 0


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Limit every BLAS library that is loaded, for as long as any thread is inside."""
    global _holders
    with _lock:
        for library in _libraries(len(sys.modules)).lib_controllers:
            if (threads := library.get_num_threads()) not in (1, None):
                _set_threads(library, 1)
                _limits.callback(_set_threads, library, threads)
        _holders += 1
    try:
        yield
    finally:
        with _lock:
            _holders -= 1
            if not _holders:
                _limits.close()


@lru_cache(maxsize=1)
def _libraries(modules: int) -> ThreadpoolController:
    """Finding them takes a millisecond, and only an import can have loaded another."""
    return ThreadpoolController()


def _set_threads(library: LibController, threads: int) -> None:
    # threadpoolctl silently ignores every thread but the one that set a limit before.
    OpenBLASController.clear_controlling_thread(force=True)
    library.set_num_threads(threads)
    OpenBLASController.clear_controlling_thread(force=True)
