"""Workers in SLURM or PBS jobs, through dask-jobqueue, under keys made for this cluster."""

import logging
import re
import shlex
import shutil
import socket
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

import dask
from distributed import Security, SpecCluster, Status

from sweep.engine.local import ENVIRONMENT, SCHEDULING, PrivateScheduler
from sweep.engine.worker import LEAN
from sweep.errors import InputError, SweepError
from sweep.spec.cluster import Cluster

logger = logging.getLogger("sweep")

#: For the jobs' logs and keys, under the working directory, which the nodes must share.
FOLDER = Path("sweep-jobs")

#: A job whose workers have all been gone this long has ended; a restart takes far less.
LOST_SECONDS = 60.0


@contextmanager
def job_workers(table: Cluster) -> Iterator[tuple[SpecCluster, Callable[[], None]]]:
    """A scheduler in this process, and a function that submits again the jobs that have ended."""
    last_seen: dict[str, float] = {}

    def tend() -> None:
        now = time.monotonic()
        for worker in list(cluster.scheduler_info["workers"].values()):
            name = worker["name"]
            last_seen[name if table.cores == 1 else name.rpartition("-")[0]] = now
        for job, seen in list(last_seen.items()):
            if now - seen > LOST_SECONDS:
                del last_seen[job]
                cluster.sync(cluster.scale_down, [job])
                cluster.sync(_submit, cluster, table.jobs)

    kind = _kind_of(table)
    with _keys() as security, closing(_cluster(kind, table, security)) as cluster:
        cluster.sync(_submit, cluster, table.jobs)
        logger.info(
            f"Jobs submitted: {table.jobs:,}. They must reach {cluster.scheduler_address}, "
            f"and their logs go to {FOLDER}/."
        )
        yield cluster, tend


async def _submit(cluster: Any, jobs: int) -> None:
    cluster.scale(jobs=jobs)
    try:
        await cluster
    except RuntimeError as error:
        for job in cluster.workers.values():
            job.status = Status.failed  # Dask will not close a cluster with unstarted jobs.
        reason = " ".join(str(error).rpartition("stderr:")[2].split())
        raise SweepError(f"A job was refused: {reason}. Check the [cluster] table.") from None


def _kind_of(table: Cluster) -> Any:
    try:
        from dask_jobqueue.pbs import PBSCluster
        from dask_jobqueue.slurm import SLURMCluster
    except ImportError:
        raise InputError("A [cluster] table needs `pip install 'gd-sweep[jobqueue]'`.") from None
    kind = SLURMCluster if table.kind == "slurm" else PBSCluster
    if not shutil.which(submit := kind.job_cls.submit_command):
        raise InputError(
            f"There is no `{submit}` here. Run this on the cluster, or give a number of workers "
            "to use this machine."
        )
    return kind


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


def _cluster(kind: Any, table: Cluster, security: Security) -> Any:
    configured = dask.config.get(f"jobqueue.{table.kind}")
    interface = table.interface or configured.get("interface")
    address = {"interface": interface} if interface else {"host": socket.gethostname()}
    prologue = table.prologue or configured.get("job-script-prologue") or ()
    try:
        with dask.config.set(SCHEDULING):
            return kind(
                **table.model_dump(include={"cores", "memory", "walltime", "queue", "account"}),
                processes=table.cores,
                interface=interface,
                job_name="sweep",
                job_extra_directives=list(table.directives) or None,
                job_script_prologue=[*prologue, *_exports()],
                python=shlex.quote(sys.executable),
                worker_extra_args=["--no-dashboard", "--dashboard-address", "127.0.0.1:0"],
                log_directory=str(FOLDER.resolve()),
                security=security,
                scheduler_cls=PrivateScheduler,
                scheduler_options={**address, "port": 0, "dashboard_address": None},
                silence_logs=logging.CRITICAL,
            )
    except (RuntimeError, ValueError):
        raise InputError(
            f"The driver cannot listen on {interface or address['host']}. Set `interface` in the "
            f"[cluster] table to one of {', '.join(name for _, name in socket.if_nameindex())}."
        ) from None


def _exports() -> list[str]:
    """Shell lines that give a job's workers the settings of local ones."""
    settings = LEAN | {"distributed.worker.http.routes": []}
    variables = ENVIRONMENT | {
        "DASK_" + key.replace("-", "_").replace(".", "__").upper(): str(value)
        for key, value in settings.items()
    }
    return [f"export {name}={shlex.quote(value)}" for name, value in variables.items()]
