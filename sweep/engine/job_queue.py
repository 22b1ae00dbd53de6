"""Keep a number of jobs in a batch system's queue, and replace those that end."""

import asyncio
import getpass
import itertools
import logging
import re
import subprocess
import time
from collections.abc import Callable, Coroutine, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sweep.errors import SweepError
from sweep.spec.cluster import Cluster

logger = logging.getLogger("sweep")

#: A job whose workers have all been gone this long has ended; a restart takes far less.
LOST_SECONDS = 60.0
#: The batch system is asked for its jobs this often, while any job has no worker.
QUERY_SECONDS = 60.0
#: After a failure, the next submission waits. The wait doubles each time that all jobs fail.
FIRST_WAIT_SECONDS, LONGEST_WAIT_SECONDS = 2.0, 300.0
#: The study ends if every job has failed this often in a row: before any worker joined, or later.
TRIES_AT_FIRST, TRIES_LATER = 3, 12

#: Commands that take a user's name, and print a line that starts with the id of each waiting or
#: running job.
LISTING = {
    "slurm": ["squeue", "--all", "--noheader", "--format=%i", "--user"],
    "pbs": ["qselect", "-u"],
}


@dataclass(eq=False)
class _Job:
    handle: Any  #: dask-jobqueue's `Job`
    end_mark: Path
    worker_seen: float | None = None  #: when it last had a worker
    was_listed: bool = False


class JobQueue:
    """The jobs of one study.

    A job is known to have ended when its script leaves a mark in the folder `marks`. One that is
    killed outright, or cancelled while it waits, leaves none: it drops out of the batch system's
    list, or its workers stay away.
    """

    def __init__(
        self, table: Cluster, cluster: Any, new_job: Callable[[Path], Any], logs: Path, marks: Path
    ) -> None:
        self._table, self._cluster, self._new_job = table, cluster, new_job
        self._logs, self._marks = logs, marks
        self._jobs: dict[str, _Job] = {}
        self._names = (f"job{number}" for number in itertools.count())
        self._failures = 0  # Since a worker last joined.
        self._tries = TRIES_AT_FIRST
        self._next_submission = self._next_query = 0.0

    def start(self) -> None:
        if refusals := self._submit_missing():
            raise SweepError(f"{refusals[0]} Check the [cluster] table.")

    def tend(self) -> None:
        self._note_workers()
        ended = self._ended()
        self._cancel(ended)
        self._note_failures([self._why_failed(job) for job in ended if job.worker_seen is None])
        if time.monotonic() >= self._next_submission:
            self._note_failures(self._submit_missing())

    def close(self) -> None:
        self._cancel(list(self._jobs.values()))

    def _note_workers(self) -> None:
        for worker in list(self._cluster.scheduler_info["workers"].values()):
            if job := self._jobs.get(str(worker["name"]).partition("-")[0]):
                if job.worker_seen is None:
                    self._failures, self._tries = 0, TRIES_LATER
                job.worker_seen = time.monotonic()

    def _ended(self) -> list[_Job]:
        now, marks = time.monotonic(), set(self._marks.iterdir())
        unlisted = self._no_longer_listed() if now >= self._next_query else []
        return [
            job
            for job in self._jobs.values()
            if job.end_mark in marks
            or job in unlisted
            or (job.worker_seen is not None and now - job.worker_seen > LOST_SECONDS)
        ]

    def _no_longer_listed(self) -> list[_Job]:
        """Jobs that have left the list. One that was never in it may be on another cluster."""
        now = time.monotonic()
        idle = [job for job in self._jobs.values() if now - (job.worker_seen or 0) > 1]
        if not idle:
            return []
        self._next_query = now + QUERY_SECONDS
        command = [*LISTING[self._table.kind], getpass.getuser()]
        try:
            listing = subprocess.run(command, capture_output=True, check=True, timeout=20).stdout
        except (OSError, subprocess.SubprocessError):
            return []  # A busy batch system says nothing about its jobs.
        listed = {number.decode() for number in re.findall(rb"^\s*(\d+)", listing, re.MULTILINE)}
        for job in self._jobs.values():
            job.was_listed |= job.handle.job_id in listed
        return [job for job in idle if job.was_listed and job.handle.job_id not in listed]

    def _submit_missing(self) -> list[str]:
        """Bring the number of jobs up to the table's, and return a message for each refusal."""
        names = itertools.islice(self._names, self._table.jobs - len(self._jobs))
        jobs = [_Job(self._new_job(self._marks / name), self._marks / name) for name in names]
        self._jobs |= {job.end_mark.name: job for job in jobs}
        refusals = []
        for job, error in zip(jobs, self._all(job.handle.start() for job in jobs), strict=True):
            if error:
                del self._jobs[job.end_mark.name]
                reason = " ".join(str(error).rpartition("stderr:")[2].split())
                refusals.append(f"A job was refused: {reason}.")
            else:
                self._next_query = 0.0
        return refusals

    def _cancel(self, jobs: list[_Job]) -> None:
        self._all(self._jobs.pop(job.end_mark.name).handle.close() for job in jobs)

    def _all(self, calls: Iterable[Coroutine[Any, Any, None]]) -> list[BaseException | None]:
        """Make these calls to the batch system side by side, and return their errors."""

        async def gather() -> list[BaseException | None]:
            return await asyncio.gather(*calls, return_exceptions=True)

        return self._cluster.sync(gather)

    def _note_failures(self, messages: list[str]) -> None:
        if not messages:
            return
        self._failures += len(messages)
        rounds = self._failures // self._table.jobs
        if rounds >= self._tries and not self._jobs:
            raise SweepError(f"{self._failures:,} jobs in a row have failed. {messages[-1]}")
        wait = min(FIRST_WAIT_SECONDS * 2 ** min(rounds, 30), LONGEST_WAIT_SECONDS)
        self._next_submission = time.monotonic() + wait
        logger.warning(f"{messages[-1]} Another is submitted in {wait:.0f} s.")

    def _why_failed(self, job: _Job) -> str:
        number = job.handle.job_id
        message = f"Job {number} ended before its workers joined."
        # SLURM's log of errors is sweep-ID.err, and PBS's is ID.SERVER.ER or sweep.eID.
        for pattern in (f"sweep-{number}.err", f"{number}.*ER", f"sweep.e{number}"):
            for log in self._logs.glob(pattern):
                if lines := log.read_text(errors="replace").strip().splitlines():
                    return f"{message} Its log {log} ends with {lines[-1][:300]!r}."
        return f"{message} Any log of it is in {self._logs}."
