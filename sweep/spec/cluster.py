"""The `[cluster]` table: batch jobs that sweep submits for its workers."""

import datetime
import re
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from sweep.spec.table import Table

MEMORY = r"(?i)(\d+(?:\.\d+)?) ?([MGT])(i?B|i?)"
WALLTIME = r"(?:(\d+)-)?(\d+):(\d\d):(\d\d)"


def _matching(pattern: str, description: str) -> BeforeValidator:
    def check(value: Any) -> str:
        # TOML reads 04:00:00 without quotes as a time of day.
        text = str(value) if isinstance(value, datetime.time) else value
        if not isinstance(text, str) or not re.fullmatch(pattern, text):
            raise ValueError(f"should be {description}, not {text!r}.")
        return text

    return BeforeValidator(check)


# These values are pasted into a job script, so none may hold a space or a shell character.
Word = Annotated[str, _matching(r"[\w@.,:+][\w@.,:+-]*", "one word with no shell characters")]
Line = Annotated[str, _matching(r"[^\r\n]+", "one line of text")]
Count = Annotated[int, Field(strict=True, ge=1, le=10_000)]


class Cluster(Table):
    """`jobs` jobs of `cores` workers each. Keys left out follow dask-jobqueue's configuration."""

    kind: Literal["slurm", "pbs"]
    jobs: Count = 1
    cores: Count = 1
    #: Of one job.
    memory: Annotated[str, _matching(MEMORY, 'a size with its unit, such as "500M" or "16GB"')]
    walltime: Annotated[str, _matching(WALLTIME, 'a time such as "04:00:00" or "2-00:00:00"')]
    queue: Word | None = None
    account: Word | None = None
    #: The network interface on which the driver and the nodes reach each other.
    interface: Word | None = None
    #: Further options of `sbatch` or `qsub`, such as "--qos=long".
    directives: tuple[Line, ...] = ()
    #: Shell commands that each job runs first, such as "module load python".
    prologue: tuple[Line, ...] = ()

    @property
    def memory_bytes(self) -> int:
        """As in Dask, "GB" is 10⁹ bytes and "GiB" is 2³⁰. As in SLURM, a bare "G" is 2³⁰."""
        [(number, prefix, suffix)] = re.findall(MEMORY, self.memory)
        base = 1000 if suffix.upper() == "B" else 1024
        return round(float(number) * base ** (2 + "MGT".index(prefix.upper())))

    @property
    def walltime_seconds(self) -> int:
        [fields] = re.findall(WALLTIME, self.walltime)
        days, hours, minutes, seconds = (int(field or 0) for field in fields)
        return ((days * 24 + hours) * 60 + minutes) * 60 + seconds
