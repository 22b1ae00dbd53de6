"""Workers in SLURM or PBS jobs, through dask-jobqueue, under keys made for this cluster."""

import logging
import re
import socket
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path
from tempfile import NamedTemporaryFile, TemporaryDirectory
from typing import Any

from distributed import Client, Security

from sweep.engine.job_queue import JobQueue
from sweep.engine.job_script import job_class, new_job, site_setting
from sweep.engine.scheduler import private_scheduler
from sweep.errors import InputError
from sweep.spec.cluster import Cluster

logger = logging.getLogger("sweep")

#: For the jobs' logs and keys, under the working directory, which the nodes must share.
FOLDER = Path("sweep-jobs")


@contextmanager
def job_workers(table: Cluster) -> Iterator[tuple[Client, Callable[[], None]]]:
    """A client of a scheduler in this process, and a function that replaces jobs that ended."""
    job_class(table)
    with ExitStack() as stack:
        security = stack.enter_context(_keys())
        folder = FOLDER.resolve()
        marks = stack.enter_context(
            TemporaryDirectory(prefix="ended-", dir=folder, ignore_cleanup_errors=True)
        )
        options = _scheduler_options(table)
        try:
            cluster, client = stack.enter_context(private_scheduler(security, options, settings={}))
        except (RuntimeError, ValueError) as error:
            raise InputError(
                f"The driver cannot listen on {options.get('interface') or options['host']} "
                f"({error}). Set `interface` in the [cluster] table to one of "
                f"{', '.join(name for _, name in socket.if_nameindex())}."
            ) from None
        address = str(options.get("contact_address") or cluster.scheduler_address)
        make_job = partial(new_job, table, address, security, folder)
        queue = JobQueue(table, cluster, make_job, folder, Path(marks))
        stack.enter_context(closing(queue)).start()
        logger.info(
            f"Jobs submitted: {table.jobs:,}. They must reach {address}, "
            f"and their logs go to {FOLDER}/."
        )
        yield client, queue.tend


def _scheduler_options(table: Cluster) -> dict[str, Any]:
    """The site's options, with an address to listen on. The table's interface overrides theirs."""
    options = {"port": 0} | dict(site_setting(table, "scheduler-options") or {})
    if table.interface:
        return options | {"host": None, "interface": table.interface}
    if options.get("host") or options.get("interface"):
        return options
    interface = site_setting(table, "interface")
    return options | ({"interface": interface} if interface else {"host": socket.gethostname()})


@contextmanager
def _keys() -> Iterator[Security]:
    """A fresh key, in a file that the user's jobs can read and other users cannot."""
    folder = FOLDER.resolve()
    if re.search(r"[^\w/.@+=,:-]", str(folder)):
        raise InputError(
            f"dask-jobqueue cannot quote {str(folder)!r} in a job script. "
            "Start from a folder with no spaces or shell characters in its path."
        )
    folder.mkdir(mode=0o700, exist_ok=True)
    fresh = Security.temporary()
    with NamedTemporaryFile("w", prefix="key-", suffix=".pem", dir=folder) as file:
        print(fresh.tls_worker_key, fresh.tls_ca_file, sep="", file=file, flush=True)
        roles = ("client", "scheduler", "worker")
        paths = {f"tls_{role}_{part}": file.name for role in roles for part in ("key", "cert")}
        yield Security(require_encryption=True, tls_ca_file=file.name, **paths)
