"""Where a study runs: on the caller's Client, a running scheduler, batch jobs or this machine."""

import json
import logging
import math
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import dask
from dask.system import CPU_COUNT
from dask.utils import parse_timedelta
from distributed import Client, Scheduler
from distributed.system import MEMORY_LIMIT

from sweep.engine.installation import Installation, check_installation, this_installation
from sweep.engine.jobs import job_workers
from sweep.engine.local_cluster import local_workers
from sweep.errors import InputError, SweepError
from sweep.spec.cluster import Cluster

logger = logging.getLogger("sweep")

#: The memory of a worker process between runs, and at its peak while it compiles.
WORKER_BYTES = 250 * 2**20
COMPILING_BYTES = 400 * 2**20

#: A running scheduler's address, or its scheduler file.
Address = str | PathLike[str]


@dataclass(frozen=True)
class Pool:
    """A connected cluster."""

    client: Client
    expected_threads: int = 1
    tend: Callable[[], None] = lambda: None  #: called often, to replace the workers that were lost
    time_limit: float = math.inf  #: of a worker's life, in seconds
    is_foreign: bool = False  #: started by someone else, so with Dask's own rules and settings

    @property
    def visible_seconds(self) -> float:
        """The work for each thread that the scheduler must see, if more workers are to come.

        An adaptive cluster asks for the workers that would finish the tasks that it sees within its
        target duration. Showing it four times that much lets it grow fourfold at each turn.
        """
        target = parse_timedelta(dask.config.get("distributed.adaptive.target-duration"))
        return 4 * target if self.is_foreign else 0.0


@dataclass(frozen=True)
class ClusterChoice:
    """The caller's choice of a cluster, which overrides the spec's `table`."""

    client: Client | None = None
    workers: int | None = None
    scheduler: Address | None = None
    table: Cluster | None = None

    def __post_init__(self) -> None:
        if sum(choice is not None for choice in (self.client, self.workers, self.scheduler)) > 1:
            raise InputError("Give only one of a client, a number of workers and a scheduler.")
        if self.client is not None and not _is_usable(self.client):
            raise InputError(
                f"client must be an open, synchronous distributed.Client, not {self.client!r}."
            )
        if self.workers is not None and self.workers not in range(1, _most_workers(0) + 1):
            raise InputError(
                f"workers must be from 1 to {_most_workers(0)}, which is what this machine's "
                f"memory holds, not {self.workers!r}."
            )
        if self.scheduler is not None:
            _address_of(self.scheduler)

    @contextmanager
    def connect(self, most_runs: int, run_bytes: int) -> Iterator[Pool]:
        """Reach or start the cluster, and afterwards close what was opened here."""
        with ExitStack() as stack:
            if self.client is not None:
                yield _checked(self.client)
            elif self.scheduler is not None:
                yield _checked(stack.enter_context(_client_of(_address_of(self.scheduler))))
            elif self.table and not self.workers:
                if shortage := memory_shortage(self.table, run_bytes):
                    # A run's memory is an upper estimate, so only a worker's own is insisted on.
                    if self.table.memory_bytes < self.table.cores * WORKER_BYTES:
                        raise InputError(shortage)
                    logger.warning(shortage)
                client, tend = stack.enter_context(job_workers(self.table))
                threads = self.table.jobs * self.table.cores
                yield Pool(
                    client, threads, tend, time_limit=self.table.walltime_seconds or math.inf
                )
            else:
                fitting = min(CPU_COUNT, _most_workers(run_bytes))
                count = min(int(self.workers or fitting), most_runs)
                client, tend = stack.enter_context(local_workers(count))
                yield Pool(client, count, tend)


def memory_shortage(table: Cluster, run_bytes: int) -> str | None:
    """A message, if the table's jobs may be too small for their workers and their largest runs."""
    needed = table.cores * max(WORKER_BYTES + run_bytes, COMPILING_BYTES)
    if table.memory_bytes >= needed:
        return None
    return (
        f"A job's memory of {table.memory} is too little for cores = {table.cores}. Each core has "
        f"a worker of about {WORKER_BYTES / 1e6:.0f} MB, which needs up to "
        f"{run_bytes / 1e6:,.0f} MB more for a run, and {COMPILING_BYTES / 1e6:.0f} MB in all to "
        f'compile. Set memory = "{math.ceil(needed / 1e6)}MB" or more in the [cluster] table.'
    )


def _is_usable(client: object) -> bool:
    return isinstance(client, Client) and client.status == "running" and not client.asynchronous


def _most_workers(run_bytes: int) -> int:
    return max(1, MEMORY_LIMIT // (WORKER_BYTES + run_bytes))


def _address_of(scheduler: Address) -> str:
    """An address as it is, or the one in a scheduler file."""
    name = str(scheduler)
    if Path(name).is_file():
        with suppress(ValueError):
            match json.loads(Path(name).read_bytes()):
                case {"address": str(address)}:
                    return address
        raise InputError(
            f"{name} is not a scheduler file. `dask scheduler --scheduler-file` writes one."
        )
    if ":" not in name:
        raise InputError(
            f"{name!r} is neither a scheduler file nor an address such as tcp://host:8786."
        )
    return name


def _client_of(address: str) -> closing[Client]:
    try:
        return closing(Client(address, set_as_default=False))
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address} ({error}). "
            "Check the address, and Dask's TLS settings if it begins with tls://."
        ) from None


def _checked(client: Client) -> Pool:
    """Refuse a cluster that would compute other results.

    Workers that join later check themselves in each batch.
    """
    drivers = this_installation()

    # Nested, so that its code is pickled and it also runs in a process that lacks sweep.
    def installed() -> Installation | None:
        try:
            from sweep.engine.installation import this_installation
        except ImportError:
            return None
        return this_installation()

    def has_dashboard(dask_scheduler: Scheduler) -> bool:  # Dask gives a link even if it has none.
        pages = getattr(dask_scheduler, "http_application", None)
        return bool(pages and pages.applications)

    try:
        check_installation(drivers, client.run_on_scheduler(installed), "The scheduler")
        for address, found in client.run(installed, on_error="ignore").items():
            check_installation(drivers, found, f"The worker at {address}")
    except OSError as error:
        raise SweepError(f"The scheduler does not answer ({error}).") from None
    if client.run_on_scheduler(has_dashboard):
        logger.info(f"Dashboard: {client.dashboard_link}")
    return Pool(client, is_foreign=True)
