"""The `[cluster]` table: batch jobs that sweep submits for its workers."""

from typing import Annotated, Literal

from pydantic import Field

from sweep.spec.table import Table

# These values are pasted into a job script, so none may hold a space or a shell character.
Word = Annotated[str, Field(pattern=r"^[\w@.,:+][\w@.,:+-]*$")]
Line = Annotated[str, Field(pattern=r"^[^\r\n]+$")]
Count = Annotated[int, Field(strict=True, ge=1, le=10_000)]


class Cluster(Table):
    """`jobs` jobs of `cores` workers each. Keys left out follow dask-jobqueue's configuration."""

    kind: Literal["slurm", "pbs"]
    jobs: Count = 1
    cores: Count = 1
    #: Of one job, such as "16GB".
    memory: Annotated[str, Field(pattern=r"^[1-9]\d*(\.\d+)? ?[MGT]i?B$")]
    walltime: Annotated[str, Field(pattern=r"^(\d+-)?\d+:\d\d:\d\d$")]
    queue: Word | None = None
    account: Word | None = None
    #: The network interface on which the driver and the nodes reach each other.
    interface: Word | None = None
    #: Further options of `sbatch` or `qsub`, such as "--qos=long".
    directives: tuple[Line, ...] = ()
    #: Shell commands that each job runs first, such as "module load python".
    prologue: tuple[Line, ...] = ()
