"""What a worker tells the driver about a batch that is still under way."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Reporting:
    """The reports that the driver wants of a batch."""

    topic: str  #: of Dask's event log, to which the driver listens
    seconds: float  #: between reports
    announce: bool  #: whether to report, too, that a run is about to begin


@dataclass(frozen=True)
class Report:
    """The state of the run that a worker is computing."""

    key: str  #: of the batch's Dask task
    worker: str  #: its address
    place: int = 0  #: of the run in the batch
    steps: int = 0
    share_done: float = 0.0
    seconds: float = 0.0  #: since the run began, less any time spent compiling
    seconds_left: float | None = None
    compiling: bool = False
