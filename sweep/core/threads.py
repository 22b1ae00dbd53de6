"""One BLAS thread wherever results are computed: their number changes how sums are rounded."""

import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import lru_cache

from threadpoolctl import OpenBLASController, ThreadpoolController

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
        _take_control()
        limit = _libraries(len(sys.modules)).limit(limits=1)
        if not _holders:
            _limits.enter_context(limit)
        _holders += 1
    try:
        yield
    finally:
        with _lock:
            _holders -= 1
            if not _holders:
                _take_control()
                _limits.close()


@lru_cache(maxsize=1)
def _libraries(modules: int) -> ThreadpoolController:
    """Finding them takes a millisecond, and only an import can have loaded another."""
    return ThreadpoolController()


def _take_control() -> None:
    """threadpoolctl silently ignores every thread but the first that set a limit."""
    OpenBLASController.clear_controlling_thread(force=True)
