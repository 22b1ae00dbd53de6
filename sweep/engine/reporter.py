"""While a worker computes a batch, tell the driver how it goes, and notice if it is withdrawn.

Only workers import this module, since it loads Numba.
"""

import time
from collections import deque
from contextlib import AbstractContextManager
from dataclasses import asdict, replace

from distributed import get_worker
from numba.core import event

# This loads SciPy's BLAS, which must be there before its threads can be limited.
import sweep.core.compiling.jit  # noqa: F401
from sweep.core.options import RunProgress
from sweep.engine.reports import Report, Reporting

#: The time that Dask gets to send a report, before a run begins that may kill the process.
SENDING_SECONDS = 0.1


class Withdrawn(Exception):
    """Nobody waits for this batch any more."""


class Reporter(event.Listener):
    """Sends the `Report`s of one batch. Runs that end soon send none."""

    def __init__(self, reporting: Reporting) -> None:
        self._reporting = reporting
        self._worker = get_worker()
        self._key = str(self._worker.get_current_task())
        self._task = self._worker.state.tasks[self._key]
        self._sent = Report(self._key, self._worker.address)
        self._compiling = event.TimingListener()
        self._due = self.clock() + reporting.seconds
        self._place, self._began = 0, self.clock()
        #: Some times, each with the run's share done by then.
        self._history: deque[tuple[float, float]] = deque()

    def clock(self) -> float:
        """Seconds that pass except while Numba compiles, which says nothing of a run's cost."""
        return time.perf_counter() - (self._compiling.duration if self._compiling.done else 0.0)

    def watching_compiler(self) -> AbstractContextManager[object]:
        """A context in which compiling is reported. Loading from Numba's cache is not."""
        return event.install_listener("numba:compile", self)

    def begin_run(self, place: int) -> None:
        self._check_wanted()
        self._place, self._began = place, self.clock()
        self._due = self._began + self._reporting.seconds
        self._history.clear()
        if self._reporting.announce:
            self._send(self._sent)
            time.sleep(SENDING_SECONDS)

    def on_progress(self, progress: RunProgress) -> None:
        self._check_wanted()
        now, share = self.clock(), min(max(0.0, float(progress.share_done)), 1.0)
        is_due = now >= self._due or self._sent.compiling
        if is_due or not self._history:
            self._history.append((now, share))
        if is_due:
            report = Report(
                self._key,
                self._worker.address,
                place=self._place,
                steps=int(progress.steps),
                share_done=share,
                seconds=now - self._began,
                seconds_left=self._seconds_left(now, share),
            )
            self._send(report)

    def on_start(self, event: event.Event) -> None:
        """Numba begins to compile a function."""
        self._compiling.on_start(event)
        if not self._sent.compiling:
            self._send(replace(self._sent, compiling=True))

    def on_end(self, event: event.Event) -> None:
        """More functions usually follow, so the driver is told only at the run's next progress."""
        self._compiling.on_end(event)

    def _seconds_left(self, now: float, share: float) -> float | None:
        """At the speed of the run's second half so far, as the loss falls fastest at first."""
        while len(self._history) > 2 and self._history[0][0] < (self._began + now) / 2:
            self._history.popleft()
        then, share_then = self._history[0]
        return (1 - share) * (now - then) / (share - share_then) if share > share_then else None

    def _check_wanted(self) -> None:
        # Dask cannot stop a thread. It marks the task, also when the driver has vanished.
        if self._task.state == "cancelled":
            raise Withdrawn

    def _send(self, report: Report) -> None:
        self._sent, self._due = report, self.clock() + self._reporting.seconds
        self._worker.log_event(self._reporting.topic, asdict(report))
