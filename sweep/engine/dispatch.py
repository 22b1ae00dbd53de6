"""Keep a cluster supplied with batches, and see that each run is done once."""

import logging
import time
from collections import defaultdict, deque
from concurrent.futures import CancelledError
from dataclasses import replace
from typing import Any

import numpy as np
from dask.utils import format_bytes
from distributed import KilledWorker

from sweep.core.arrays import Integers
from sweep.engine.backlog import Backlog, batch_seconds
from sweep.engine.batch import Results, Terms
from sweep.engine.blame import Deaths
from sweep.engine.clusters import Pool
from sweep.engine.events import Progress
from sweep.engine.flights import Flight, long_runs, seconds_left
from sweep.engine.installation import this_installation
from sweep.engine.link import LOST_SCHEDULER, Arrival, Link
from sweep.engine.reports import Report, Reporting
from sweep.engine.workload import Workload
from sweep.errors import SweepError

logger = logging.getLogger("sweep")

#: A batch whose worker vanished is split into this many.
PIECES = 8
#: The time between a long run's reports, as a share of a batch's time. A run that has lost a worker
#: reports more often, which shows where it is at the next death.
REPORT_INTERVAL, CLOSE_REPORT_INTERVAL = 0.5, 0.05
#: A run that has lost this many workers is worth a warning.
MANY_DEATHS = 10
#: The study ends if this many workers, and two more for each thread, die before any run gets going.
MOST_FRUITLESS_DEATHS = 8

CENSUS_SECONDS = 0.5
#: A worker that is paused and idle at two checks this far apart is taken to stay so.
PAUSE_CHECK_SECONDS = 4.0


class Dispatcher:
    """Shares out the runs that it is given, and hands their results to the workload.

    The runs of a worker that dies go out again before all others. `blame` decides when to give up.
    """

    def __init__(self, pool: Pool, work: Workload) -> None:
        self._pool, self._work = pool, work
        self._link = Link(pool.client)
        self._backlog = Backlog(work.shape)
        self._retries: deque[Integers] = deque()
        self._flights: dict[str, Flight] = {}
        self._deaths: defaultdict[int, Deaths] = defaultdict(Deaths)
        self._fruitless: set[str] = set()  # Workers that have died since a run last got going.
        self._paused: set[str] = set()
        self._warned: set[str] = set()
        self._total = self._done = self._threads = 0
        self._most_threads = pool.expected_threads
        self._next_census = 0.0
        self._next_pause_check = time.monotonic() + PAUSE_CHECK_SECONDS
        self._outlook = Progress(0, 0, 0, 0, None)

    def add(self, runs: Integers) -> None:
        self._backlog.add(runs)
        self._total += len(runs)

    def advance(self) -> Progress:
        """Submit what the cluster has room for, and take in what arrives within a moment."""
        if census_due := time.monotonic() >= self._next_census:
            self._take_census()
        self._fill()
        for news in self._link.receive(timeout=0.2):
            if isinstance(news, Report):
                self._note(news)
            else:
                self._land(news)
        if census_due or self._done == self._total:
            flights = self._flights.values()
            self._outlook = replace(
                self._outlook,
                workers=self._threads,
                seconds_left=seconds_left(flights, self._backlog, self._threads),
                long_runs=long_runs(flights),
                compiling=any(each.report and each.report.compiling for each in flights),
            )
        return replace(self._outlook, done=self._done, total=self._total, errors=self._work.errors)

    def close(self) -> None:
        """Keep the results that have arrived, and withdraw the other batches."""
        try:
            for news in self._link.receive(timeout=0):
                if isinstance(news, Arrival) and isinstance(news.outcome, Results):
                    self._land(news)
        finally:
            self._link.close()

    def _take_census(self) -> None:
        self._pool.tend()
        self._threads = self._link.threads()
        self._most_threads = max(self._most_threads, self._threads)
        if self._pool.is_foreign and time.monotonic() >= self._next_pause_check:
            self._relieve_paused_workers()
            self._next_pause_check = time.monotonic() + PAUSE_CHECK_SECONDS
        self._next_census = time.monotonic() + CENSUS_SECONDS

    def _relieve_paused_workers(self) -> None:
        """Take back the batches that wait at them, or end the study if no other worker is left."""
        paused = self._link.paused_workers()
        stuck = {address: paused[address] for address in self._paused & paused.keys()}
        self._paused = set(paused)
        if not stuck:
            return
        worker = next(iter(stuck.values()))
        cause = (
            f"One holds {format_bytes(worker.memory)} between runs, and its limit is "
            f"{format_bytes(worker.memory_limit)}. Start the workers with a higher --memory-limit."
        )
        if sum(each.threads for each in stuck.values()) >= self._threads:
            raise SweepError(f"Dask has paused every worker for lack of memory. {cause}")
        self._warn_once("paused", f"Dask has paused some workers for lack of memory. {cause}")
        keys = self._link.withdraw_from(list(stuck))
        self._retries.extend(self._flights.pop(key).runs for key in keys)

    def _fill(self) -> None:
        """Submit two batches for each thread, and more if the cluster may grow to take them."""
        threads = max(self._threads, self._pool.expected_threads)
        while self._retries:
            self._submit(self._retries.popleft(), priority=1)
        while len(self._backlog) and len(self._flights) <= 2 * threads:
            self._submit(self._backlog.take(threads))
        if visible := self._pool.visible_seconds * threads:
            flying = sum(flight.seconds for flight in self._flights.values())
            # Half of the work stays behind, to be cut finer as the end nears.
            while len(self._backlog) and flying < min(visible, self._backlog.seconds() or 0):
                flight = self._submit(self._backlog.take(threads))
                flying += flight.seconds or batch_seconds(threads)

    def _submit(self, runs: Integers, priority: int = 0) -> Flight:
        shipment, seconds = self._work.prepare(runs), batch_seconds(self._threads)
        deaths = self._deaths.get(int(runs[0])) if len(runs) == 1 else None
        # Reports cost the driver time, so a large cluster's come less often, as its batches do.
        interval = seconds * (CLOSE_REPORT_INTERVAL if deaths else REPORT_INTERVAL)
        terms = Terms(
            this_installation(),
            seconds=2 * seconds,
            reporting=Reporting(self._link.topic, interval, announce=deaths is not None),
            alone=deaths is not None and deaths.suspect,
        )
        flight = Flight(shipment.runs, self._backlog.cost(runs))
        self._flights[self._link.submit(shipment, terms, priority)] = flight
        return flight

    def _note(self, report: Report) -> None:
        flight = self._flights[report.key]
        flight.note(report)
        if report.steps:
            self._fruitless.clear()
        if report.seconds_left is not None:
            run = int(flight.runs[report.place])
            self._backlog.expect(run, report.seconds + report.seconds_left)

    def _land(self, arrival: Arrival) -> None:
        flight = self._flights.pop(arrival.key)
        match arrival.outcome:
            case Results() as results:
                ended, rest = np.split(flight.runs, [len(results.seconds)])
                self._record(ended, results)
                self._backlog.learn(ended, results.seconds)
                self._backlog.add(np.sort(rest))
            case KilledWorker() as death:
                self._recover(flight, death, by_batch=death.task == arrival.key)
            case CancelledError():
                raise SweepError(LOST_SCHEDULER)
            case SweepError() as error:
                raise error
            case Exception() as error:
                raise SweepError(
                    f"The cluster could not run a batch ({type(error).__name__}: {error}). "
                    "Check that it has the same packages as the driver."
                ) from error

    def _record(self, runs: Integers, results: Results[Any]) -> None:
        self._work.record(runs, results)
        self._done += len(runs)
        self._fruitless.clear()

    def _recover(self, flight: Flight, death: KilledWorker, by_batch: bool) -> None:
        """Deal with a batch whose worker died, or else the worker that prepared its dataset."""
        worker = death.last_worker.address
        told_to_stop = self._link.was_told_to_stop(worker)
        if flight.report and flight.report.worker != worker:
            flight = Flight(flight.runs, flight.seconds)  # That report was of an earlier try.
        if not told_to_stop:
            self._count_vanished(worker)
        if by_batch and len(flight.runs) == 1:
            self._judge(flight, told_to_stop, tries=death.allowed_failures + 1)
        elif by_batch and (flight.report or not told_to_stop):
            # One run may be the cause, or very long. Splitting the batch will single it out.
            self._retries.extend(np.array_split(flight.runs, min(PIECES, len(flight.runs))))
        else:
            self._retries.append(flight.runs)

    def _judge(self, flight: Flight, told_to_stop: bool, tries: int) -> None:
        """Try a single run again, or end it in error."""
        deaths, report = self._deaths[int(flight.runs[0])], flight.report
        # A run that has lost a worker before announces itself, so silence means it had not begun.
        had_begun = not report.compiling if report else not deaths.count
        deaths.note_time(report.seconds if report else 0, self._pool.time_limit)
        if had_begun and not told_to_stop:
            deaths.note_unexplained(flight.steps_reached(), tries)
            if report:
                self._fruitless.clear()
        if deaths.error:
            nothing = self._work.prepare(flight.runs).batch.pack([])
            self._record(flight.runs, Results(np.zeros(1), {0: deaths.error}, nothing))
            return
        if deaths.count == MANY_DEATHS:
            self._warn_once(
                "deaths",
                f"One run has lost {MANY_DEATHS} workers, and starts again from step 0 each time. "
                "It needs a worker that lives longer.",
            )
        self._retries.append(flight.runs)

    def _count_vanished(self, worker: str) -> None:
        if worker not in self._fruitless:
            logger.info("A worker died. Its runs will be done again.")
        self._fruitless.add(worker)
        if len(self._fruitless) > MOST_FRUITLESS_DEATHS + 2 * self._most_threads:
            raise SweepError(
                f"{len(self._fruitless):,} workers in a row died before any run got going. "
                "They may have too little memory to load the data and compile. Read their logs."
            )

    def _warn_once(self, topic: str, message: str) -> None:
        if topic not in self._warned:
            self._warned.add(topic)
            logger.warning(message)
