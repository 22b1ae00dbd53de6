"""Results wait here for a moment, so that a chunk is not rewritten for each of them."""

import threading

from sweep.cube.format.layout import Layout
from sweep.cube.storage.folder import Folder
from sweep.cube.variables import SEALED
from sweep.cube.writing.blocks import Rows, write_results
from sweep.errors import SweepError

#: A flush begins this long after a result has come, or when so many bytes are waiting.
FLUSH_SECONDS = 2.0
FLUSH_BYTES = 64 * 2**20


class Buffer:
    """Holds results, and writes them from a timer's thread so that `add` seldom has to wait."""

    def __init__(self, folder: Folder, layout: Layout) -> None:
        self.folder, self.layout = folder, layout
        self._waiting: list[Rows] = []
        self._bytes = 0
        self._failed = False
        self._timer: threading.Timer | None = None
        self._state = threading.Lock()
        self._flushing = threading.RLock()

    def add(self, results: Rows) -> None:
        with self._state:
            self._waiting.append(results)
            self._bytes += results.size
            if self._timer is None:
                self._timer = threading.Timer(FLUSH_SECONDS, self._flush_quietly)
                self._timer.daemon = True
                self._timer.start()
        if self._failed or self._bytes > FLUSH_BYTES:
            self.flush()

    def flush(self) -> None:
        """Results leave the buffer only once they are written, so a flush can be tried again."""
        with self._flushing:
            with self._state:
                if self._timer:
                    self._timer.cancel()
                taken, size, self._timer = list(self._waiting), self._bytes, None
            for group in SEALED:
                if batches := [results for results in taken if results.group is group]:
                    write_results(self.folder, self.layout, batches)
            with self._state:
                del self._waiting[: len(taken)]
                self._bytes -= size
                self._failed = False

    def _flush_quietly(self) -> None:
        try:
            self.flush()
        except SweepError:
            self._failed = True  # The next `add` tries again, where it can raise.

    def close(self) -> None:
        """Flush for the last time: nothing may be written once the lock is gone."""
        with self._flushing:
            try:
                self.flush()
            finally:
                self._waiting.clear()
