"""One BLAS thread wherever results are computed: their number changes how sums are rounded."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from threadpoolctl import threadpool_limits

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
        limit = threadpool_limits(1)
        if not _holders:
            _limits.enter_context(limit)
        _holders += 1
    try:
        yield
    finally:
        with _lock:
            _holders -= 1
            if not _holders:
                _limits.close()
