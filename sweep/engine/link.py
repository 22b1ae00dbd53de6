"""The dispatcher's conversation with Dask: batches out; reports, results and workers' states in."""

import copy
import queue
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

from distributed import Client, Future

from sweep.core.model.problem import Problem, make_problem
from sweep.datasets import Redrawn, Shared
from sweep.engine.batch import Results, Terms, compute
from sweep.engine.reports import Report
from sweep.engine.workload import Shipment
from sweep.errors import SweepError

LOST_SCHEDULER = "The scheduler was lost, or cancelled the batches. Run again to continue."
#: Up to this many entries in x and K, a dataset costs less to send again than a task does.
TINY = 500


class Arrival(NamedTuple):
    """The end of a batch."""

    key: str
    outcome: Results[Any] | Exception


class PausedWorker(NamedTuple):
    """A worker that computes nothing, because Dask finds it too near its memory limit."""

    threads: int
    memory: int
    memory_limit: int


class _Sent(NamedTuple):
    future: "Future[Results[Any]]"
    problem: Shared


class Link:
    """One study's tasks on a client. Batches are known by their Dask keys."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._batches: dict[str, _Sent] = {}
        self._problems: dict[Shared, Future[Shared]] = {}
        self._inbox: queue.SimpleQueue[Arrival | Report] = queue.SimpleQueue()
        self.topic = f"sweep-{uuid.uuid4().hex}"
        client.subscribe_topic(self.topic, lambda event: self._inbox.put(Report(**event[1])))

    def submit(self, shipment: Shipment, terms: Terms, priority: int) -> str:
        self._check_connected()
        problem = shipment.problem
        future = self._client.submit(
            compute, self._for_batch(problem), shipment.batch, terms, pure=False, priority=priority
        )
        self._batches[str(future.key)] = _Sent(future, problem)
        assert self._client.loop
        self._client.loop.add_callback(self._collect, future)
        return str(future.key)

    def _for_batch(self, problem: Shared) -> "Shared | Future[Shared]":
        """A tiny dataset itself, and for any other the task that all its batches share."""
        if isinstance(problem, Problem) and problem.products.size + problem.x.size <= TINY:
            return problem
        # A dying worker can take the dataset's task with it.
        if problem not in self._problems or self._problems[problem].status == "error":
            self._problems[problem] = self._send(problem)
        return self._problems[problem]

    def _send(self, problem: Shared) -> "Future[Shared]":
        """A worker computes the m × m matrices, which are larger than the data."""
        if isinstance(problem, Redrawn):
            return self._client.submit(copy.copy, problem, pure=False)
        return self._client.submit(make_problem, problem.x, problem.y, problem.setting, pure=False)

    def receive(self, timeout: float) -> Iterator[Arrival | Report]:
        """The news of batches that were not withdrawn, after waiting up to `timeout` for any."""
        with suppress(queue.Empty):
            for _ in range(max(self._inbox.qsize(), 1)):
                news = self._inbox.get(timeout=timeout)
                if news.key in self._batches:
                    if isinstance(news, Arrival):
                        self._batches.pop(news.key).future.release()
                    yield news

    def withdraw_from(self, workers: list[str]) -> list[str]:
        """Cancel the batches that wait at these workers, or for a dataset that waits there."""
        with self._asking():
            assigned = self._client.processing()
        there = {key for worker in workers for key in assigned.get(worker, ())}
        held_up = {problem for problem, task in self._problems.items() if task.key in there}
        keys = [
            key for key, sent in self._batches.items() if key in there or sent.problem in held_up
        ]
        self._cancel(
            [*(self._batches.pop(key).future for key in keys), *map(self._problems.pop, held_up)]
        )
        return keys

    def close(self) -> None:
        self._cancel([sent.future for sent in self._batches.values()])
        self._batches.clear()
        self._problems.clear()
        if self._client.status == "running":
            self._client.unsubscribe_topic(self.topic)

    def threads(self) -> int:
        with self._asking():
            return sum(self._client.nthreads().values())

    def paused_workers(self) -> dict[str, PausedWorker]:
        with self._asking():
            workers = self._client.scheduler_info(n_workers=-1).get("workers", {})
        return {
            address: PausedWorker(info["nthreads"], info["metrics"]["memory"], info["memory_limit"])
            for address, info in workers.items()
            if info["status"] == "paused" and not info["metrics"]["task_counts"].get("executing")
        }

    def was_told_to_stop(self, worker: str) -> bool:
        """Whether a worker that is gone had logged that it was closing."""
        with self._asking():
            events = self._client.get_events(worker)
        return any(event.get("action") == "closing-worker" for _, event in events)

    async def _collect(self, future: "Future[Results[Any]]") -> None:
        try:
            self._inbox.put(Arrival(str(future.key), await future))
        except Exception as error:
            self._inbox.put(Arrival(str(future.key), error))

    def _cancel(self, futures: "list[Future[Any]]") -> None:
        if self._client.status == "running":
            self._client.cancel(futures)

    def _check_connected(self) -> None:
        if self._client.status != "running":
            raise SweepError(LOST_SCHEDULER)

    @contextmanager
    def _asking(self) -> Iterator[None]:
        self._check_connected()
        try:
            yield
        except OSError:
            raise SweepError(LOST_SCHEDULER) from None
