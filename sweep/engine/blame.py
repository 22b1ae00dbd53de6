"""Whether a run is the cause of the deaths of its workers.

Most deaths are not a run's fault: jobs are pre-empted, reach their time limit, or lose their node.
A worker that is told to stop says so, and that death never counts against its run. A worker that
vanishes without a word may have been killed from outside, or by a run that took too much memory.
But runs are deterministic, so a run that kills its worker does it at the same step each time.
"""

from dataclasses import dataclass
from typing import NamedTuple

#: After this many deaths in a row at one point, a run has its worker's other threads kept idle.
SUSPECT_AFTER = 3
#: It ends in error after this many more, which nothing else in that worker can have caused.
DEATHS_ALONE = 2
#: A run also ends in error if it is stopped this often after most of a worker's time limit.
MOST_TIMEOUTS = 3
MOST_OF_THE_LIMIT = 0.75

KILLS_WORKER = (
    "The worker died at the same point of this run each time, also when it did nothing else. "
    "The run may need more memory."
)
OUTLASTS_JOB = (
    "This run was stopped again and again after using most of a job's time. "
    "Raise `walltime` in the [cluster] table."
)


class Steps(NamedTuple):
    """The range of steps in which a run was when its worker died."""

    low: int
    high: int

    def overlaps(self, other: "Steps") -> bool:
        return self.low <= other.high and other.low <= self.high


@dataclass
class Deaths:
    """The deaths of the workers that one run was given to."""

    count: int = 0
    timeouts: int = 0
    in_a_row: int = 0  #: unexplained, and at `point`
    alone: int = 0  #: those of them that came while the run had its worker to itself
    point: Steps | None = None

    @property
    def suspect(self) -> bool:
        """Whether the next try must have its worker to itself."""
        return self.in_a_row >= SUSPECT_AFTER

    @property
    def error(self) -> str | None:
        """Why the run should not be tried again, if there is a reason."""
        if self.alone >= DEATHS_ALONE:
            return KILLS_WORKER
        return OUTLASTS_JOB if self.timeouts >= MOST_TIMEOUTS else None

    def note_time(self, seconds: float, time_limit: float) -> None:
        """Count a death of any kind, which came after the run had gone on for `seconds`."""
        self.count += 1
        self.timeouts += seconds > MOST_OF_THE_LIMIT * time_limit

    def note_unexplained(self, point: Steps, tries: int = 1) -> None:
        """Count a worker that vanished during the run. Dask may have made several `tries`."""
        if self.point is None or not point.overlaps(self.point):
            self.in_a_row = self.alone = 0
        self.alone += self.suspect
        self.in_a_row += tries
        self.point = point
