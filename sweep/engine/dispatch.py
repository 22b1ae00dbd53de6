"""Batches out to Dask and results back, a bounded window at a time."""

import logging
import queue
import time
from collections import deque
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import distributed
import numpy as np

from sweep.core.arrays import Integers
from sweep.core.model.problem import Problem, make_problem
from sweep.engine.backlog import Backlog, batch_seconds
from sweep.engine.batch import Results, Terms, compute
from sweep.engine.clusters import Pool
from sweep.engine.events import Progress
from sweep.engine.installation import this_installation
from sweep.engine.workload import Workload
from sweep.errors import SweepError

logger = logging.getLogger("sweep")

KILLED = "The worker died during this run, also when it ran alone. It may need more memory."
#: A batch whose worker died is split into this many.
PIECES = 8


@dataclass(frozen=True, eq=False)
class _Flight:
    runs: Integers
    alone: bool


class Dispatcher:
    """Keeps a cluster busy with the runs that it is given, and hands their results to a workload.

    When a worker dies, Dask blames all its batches. Each is split until single runs remain, and
    those run last and alone, so that only a run that is to blame ends in error.
    """

    def __init__(self, pool: Pool, work: Workload) -> None:
        self._pool, self._work = pool, work
        self._executor = pool.client.get_executor(pure=False)
        self._backlog = Backlog(work.shape)
        self._pieces: deque[Integers] = deque()
        self._suspects: deque[Integers] = deque()
        self._flights: dict[Future[Results[Any]], _Flight] = {}
        self._arrivals: queue.SimpleQueue[Future[Results[Any]]] = queue.SimpleQueue()
        self._problems: dict[Problem, distributed.Future[Problem]] = {}
        self._total = self._done = self._threads = 0
        self._next_census = 0.0

    def add(self, runs: Integers) -> None:
        self._backlog.add(runs)
        self._total += len(runs)

    def advance(self) -> Progress:
        """Fill the window, and take in what arrives within a moment."""
        self._census()
        self._fill()
        with suppress(queue.Empty):
            self._land(self._arrivals.get(timeout=0.2))
        for _ in range(self._arrivals.qsize()):
            self._land(self._arrivals.get())
        seconds = self._backlog.seconds()
        left = seconds / self._threads if seconds and self._threads else None
        return Progress(self._done, self._total, self._work.errors, self._threads, left)

    def close(self) -> None:
        """Keep the results that have arrived, and withdraw the other batches."""
        try:
            for _ in range(self._arrivals.qsize()):
                future = self._arrivals.get()
                if not future.cancelled() and not future.exception():
                    self._land(future)
        finally:
            self._executor.shutdown(wait=False)
            self._problems.clear()

    def _census(self) -> None:
        if time.monotonic() < self._next_census:
            return
        self._pool.tend()
        if self._pool.client.status != "running":
            raise _lost_scheduler()
        try:
            self._threads = sum(self._pool.client.nthreads().values())
        except OSError:
            raise _lost_scheduler() from None
        self._next_census = time.monotonic() + 0.5

    def _fill(self) -> None:
        if any(flight.alone for flight in self._flights.values()):
            return
        threads = max(self._threads, self._pool.expected_threads)
        window = 2 * threads + 1
        while len(self._flights) < window and (self._pieces or len(self._backlog)):
            self._submit(self._pieces.popleft() if self._pieces else self._backlog.take(threads))
        if self._suspects and not self._flights:
            self._submit(self._suspects.popleft(), alone=True)

    def _submit(self, runs: Integers, alone: bool = False) -> None:
        runs, problem, batch = self._work.prepare(runs)
        terms = Terms(this_installation(), seconds=2 * batch_seconds(self._threads))
        # A dying worker can take the dataset's task with it.
        if problem not in self._problems or self._problems[problem].status == "error":
            self._problems[problem] = self._pool.client.submit(
                make_problem, problem.x, problem.y, problem.setting, pure=False
            )
        future = self._executor.submit(compute, self._problems[problem], batch, terms)
        self._flights[future] = _Flight(runs, alone)
        future.add_done_callback(self._arrivals.put)

    def _land(self, future: "Future[Results[Any]]") -> None:
        flight = self._flights.pop(future)
        if future.cancelled():
            raise _lost_scheduler()
        try:
            results = future.result()
        except distributed.KilledWorker:
            self._isolate(flight)
            return
        except SweepError:
            raise
        except Exception as error:
            raise SweepError(
                f"The cluster could not run a batch ({type(error).__name__}: {error}). "
                "Check that it has the same packages as the driver."
            ) from error
        begun, rest = np.split(flight.runs, [len(results.seconds)])
        self._work.record(begun, results)
        self._backlog.learn(begun, results.seconds)
        self._backlog.add(np.sort(rest))
        self._done += len(begun)

    def _isolate(self, flight: _Flight) -> None:
        if flight.alone:
            nothing = self._work.prepare(flight.runs).batch.pack([])
            self._work.record(flight.runs, Results(np.zeros(1), {0: KILLED}, nothing))
            self._done += 1
            return
        logger.info(f"A worker died. {len(flight.runs):,} of its runs will be done again.")
        if len(flight.runs) == 1:
            self._suspects.append(flight.runs)
        else:
            self._pieces.extend(np.array_split(flight.runs, min(PIECES, len(flight.runs))))


def _lost_scheduler() -> SweepError:
    return SweepError("The scheduler was lost, or cancelled the batches. Run again to continue.")
