"""The batches that are on the cluster, and the progress that their reports add up to."""

from collections.abc import Collection
from dataclasses import dataclass
from statistics import fmean

from sweep.core.arrays import Integers
from sweep.engine.backlog import Backlog
from sweep.engine.blame import Steps
from sweep.engine.events import LongRuns
from sweep.engine.reports import Report

#: A run counts as long once it has lasted this long.
LONG_SECONDS = 0.5


@dataclass(eq=False)
class Flight:
    """A batch that was submitted and has not come back."""

    runs: Integers
    seconds: float  #: its expected time, or 0 if that is unknown
    report: Report | None = None  #: the latest
    earlier_steps: int = 0  #: those of the report before it

    def note(self, report: Report) -> None:
        if self.report is None or self.report.worker != report.worker:
            self.earlier_steps = 0
        elif self.report.steps != report.steps:
            self.earlier_steps = self.report.steps
        self.report = report

    def steps_reached(self) -> Steps:
        """Where the run is, give or take the steps between two reports."""
        steps = self.report.steps if self.report else 0
        return Steps(self.earlier_steps, 2 * steps - self.earlier_steps)


def long_runs(flights: Collection[Flight]) -> LongRuns | None:
    reports = [
        each.report for each in flights if each.report and each.report.seconds >= LONG_SECONDS
    ]
    if not reports:
        return None
    left = [report.seconds_left for report in reports if report.seconds_left is not None]
    share = fmean(report.share_done for report in reports)
    return LongRuns(len(reports), share, max(left, default=None))


def seconds_left(flights: Collection[Flight], backlog: Backlog, threads: int) -> float | None:
    """The time until all runs are done, or None while the cost of most of them is unknown."""
    waiting = backlog.seconds()
    known = [seconds for each in flights if (seconds := _seconds_left(each, backlog))]
    if waiting is None or not threads or not (known or waiting):
        return None
    flying = fmean(known) * len(flights) if known else 0.0
    return max([(waiting + flying) / threads, *known])


def _seconds_left(flight: Flight, backlog: Backlog) -> float:
    if flight.report and flight.report.seconds_left is not None:
        return flight.report.seconds_left
    return flight.seconds or backlog.cost(flight.runs)
