"""Workers in SLURM or PBS jobs, through dask-jobqueue, under keys made for this cluster."""

import logging
import re
import shlex
import shutil
import socket
import sys
import time
from pathlib import Path
from typing import Any

import dask

from sweep.engine.local import SCHEDULING, PrivateScheduler
from sweep.engine.worker import LEAN
from sweep.errors import InputError, SweepError
from sweep.spec.cluster import Cluster

logger = logging.getLogger("sweep")

#: For the jobs' logs and keys, under the working directory, which the nodes must share.
FOLDER = "sweep-jobs"

#: A job whose workers have all been gone this long has ended; a restart takes far less.
LOST_SECONDS = 60.0


class JobWorkers:
    """A scheduler in this process, and jobs that `tend` submits again when they end."""

    def __init__(self, table: Cluster) -> None:
        self._jobs = table.jobs
        self._last_seen: dict[str, float] = {}
        self.cluster = job_cluster(table)
        try:
            self._submit()
        except BaseException:
            self.close()
            raise
        logger.info(f"Submitted {table.jobs:,} {table.kind} jobs. Their logs go to {FOLDER}/.")

    def tend(self) -> None:
        now = time.monotonic()
        for worker in list(self.cluster.scheduler_info["workers"].values()):
            name = worker["name"]
            job = name if name in self.cluster.worker_spec else name.rpartition("-")[0]
            self._last_seen[job] = now
        for job, seen in list(self._last_seen.items()):
            if now - seen > LOST_SECONDS:
                del self._last_seen[job]
                self.cluster.worker_spec.pop(job, None)
                self._submit()

    def close(self) -> None:
        self.cluster.close()

    def _submit(self) -> None:
        try:
            self.cluster.scale(jobs=self._jobs)
            self.cluster.sync(self.cluster._correct_state)
        except RuntimeError as error:
            reason = " ".join(str(error).rpartition("stderr:")[2].split())
            raise SweepError(f"A job was refused: {reason} Check the [cluster] table.") from None


def job_cluster(table: Cluster) -> Any:
    """The dask-jobqueue cluster for a `[cluster]` table, with no jobs yet."""
    try:
        from dask_jobqueue import PBSCluster, SLURMCluster
    except ImportError:
        raise InputError("A [cluster] table needs `pip install 'gd-sweep[jobqueue]'`.") from None
    kind = {"slurm": SLURMCluster, "pbs": PBSCluster}[table.kind]
    if not shutil.which(submit := kind.job_cls.submit_command):
        raise InputError(
            f"There is no `{submit}` here. Run this on the cluster, or give a number of workers "
            "to use this machine."
        )

    folder = Path(FOLDER).resolve()
    if re.search(r"[^\w/.@+=,:-]", str(folder)):
        raise InputError(
            f"dask-jobqueue cannot quote {str(folder)!r} in a job script. "
            "Start from a folder with no spaces or shell characters in its path."
        )
    folder.mkdir(mode=0o700, exist_ok=True)

    interface = table.interface or dask.config.get(f"jobqueue.{table.kind}.interface", None)
    address = {"interface": interface} if interface else {"host": socket.gethostname()}
    settings = LEAN | {"distributed.worker.http.routes": []}
    exports = [
        f"export DASK_{re.sub('-', '_', key).replace('.', '__').upper()}={shlex.quote(str(value))}"
        for key, value in settings.items()
    ]
    configured = dask.config.get(f"jobqueue.{table.kind}.job-script-prologue", None) or []
    try:
        with dask.config.set(SCHEDULING):
            return kind(
                **table.model_dump(include={"cores", "memory", "walltime", "queue", "account"}),
                processes=table.cores,
                interface=interface,
                job_name="sweep",
                job_extra_directives=list(table.directives) or None,
                job_script_prologue=[*(table.prologue or configured), *exports],
                python=shlex.quote(sys.executable),
                worker_extra_args=["--no-dashboard", "--dashboard-address", "127.0.0.1:0"],
                log_directory=str(folder),
                shared_temp_directory=str(folder),
                security=True,
                scheduler_cls=PrivateScheduler,
                scheduler_options={**address, "port": 0, "dashboard_address": None},
                silence_logs=logging.CRITICAL,
            )
    except RuntimeError as error:
        raise InputError(f"{error}. Check `interface` in the [cluster] table.") from None
