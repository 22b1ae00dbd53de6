"""What a study reports while it runs. Progress displays only listen."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple


class LongRuns(NamedTuple):
    """The runs under way that have lasted long enough to report on themselves."""

    runs: int
    share_done: float  #: their mean, from 0 to 1, by their own estimate
    seconds_left: float | None  #: until the last of them ends


@dataclass(frozen=True)
class Progress:
    """The runs that this call has done, of those that it knows to be missing."""

    done: int
    total: int
    errors: int
    workers: int  #: threads that can take a batch
    seconds_left: float | None  #: for all runs; None while the cost of most is unknown
    long_runs: LongRuns | None = None
    compiling: bool = False  #: whether a worker is compiling, as it does on first use
    unit: str = "run"  #: what is counted: runs, or splitting's pilots and repeats as "repeat"


class Bracket(NamedTuple):
    dataset: str
    eta: float
    epsilon: float
    lower: float
    upper: float
    closed: bool


@dataclass(frozen=True)
class Brackets:
    """A search's brackets of the smallest width, so far."""

    brackets: list[Bracket]


class CellEstimate(NamedTuple):
    dataset: str
    width: int
    eta: float
    lower: float
    upper: float
    status: str  #: as in `rare_failure`


@dataclass(frozen=True)
class Estimates:
    """The failure probabilities of the cells that are being split, so far."""

    cells: list[CellEstimate]


Event = Progress | Brackets | Estimates
Listener = Callable[[Event], None]
