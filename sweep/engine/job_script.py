"""The script of a SLURM or PBS job, from the `[cluster]` table and the site's Dask settings."""

import shlex
import shutil
import sys
from pathlib import Path
from typing import Any

import dask
from distributed import Security

from sweep.engine.local_cluster import ENVIRONMENT
from sweep.engine.worker import LEAN
from sweep.errors import InputError
from sweep.spec.cluster import Cluster

WORKER_SETTINGS = LEAN | {
    "distributed.worker.http.routes": [],
    # The batch system limits the job's memory. Dask would pause a worker near its own share of
    # that for ever, since sweep's workers hold no data that they could drop.
    **{
        f"distributed.worker.memory.{key}": False
        for key in ("target", "spill", "pause", "terminate")
    },
}


def job_class(table: Cluster) -> Any:
    """dask-jobqueue's class for the table's kind of job, if this machine can submit one."""
    try:
        from dask_jobqueue.pbs import PBSJob
        from dask_jobqueue.slurm import SLURMJob
    except ImportError:
        raise InputError("A [cluster] table needs `pip install 'gd-sweep[jobqueue]'`.") from None
    kind = SLURMJob if table.kind == "slurm" else PBSJob
    if not shutil.which(kind.submit_command):
        raise InputError(
            f"There is no `{kind.submit_command}` here. Run this on the cluster, or give a number "
            "of workers to use this machine."
        )
    return kind


def site_setting(table: Cluster, key: str) -> Any:
    """A value from dask-jobqueue's configuration for this kind of job."""
    return dask.config.get(f"jobqueue.{table.kind}.{key}", None)


def new_job(table: Cluster, scheduler: str, security: Security, logs: Path, end_mark: Path) -> Any:
    """A job that is not yet submitted.

    When its script ends, it creates the file `end_mark`. Its workers are named after that file.
    """
    kind = job_class(table)
    prologue = table.prologue or site_setting(table, "job-script-prologue") or ()
    minutes, seconds = divmod(table.walltime_seconds, 60)
    return kind(
        scheduler,
        name=end_mark.name,
        **table.model_dump(include={"cores", "queue", "account", "interface"}),
        memory=table.memory_bytes,
        # PBS has no field for days, and both systems take any number of hours.
        walltime=f"{minutes // 60:02}:{minutes % 60:02}:{seconds:02}",
        processes=table.cores,
        job_name="sweep",
        job_extra_directives=list(table.directives) or None,
        job_script_prologue=[f"trap 'touch {end_mark} 2>/dev/null' EXIT", *prologue, *_exports()],
        python=site_setting(table, "python") or shlex.quote(sys.executable),
        worker_extra_args=[
            *(site_setting(table, "worker-extra-args") or ()),
            *("--no-dashboard", "--dashboard-address", "127.0.0.1:0"),
        ],
        log_directory=str(logs),
        protocol="tls://",
        security=security,
    )


def _exports() -> list[str]:
    """Shell lines that give a job's workers the settings of local ones."""
    variables = ENVIRONMENT | {
        "DASK_" + key.replace("-", "_").replace(".", "__").upper(): str(value)
        for key, value in WORKER_SETTINGS.items()
    }
    return [f"export {name}={shlex.quote(value)}" for name, value in variables.items()]
