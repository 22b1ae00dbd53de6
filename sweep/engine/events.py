"""What a study reports while it runs. Progress displays only listen."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple


@dataclass(frozen=True)
class Progress:
    """The runs that this call has done, of those that it knows to be missing."""

    done: int
    total: int
    errors: int
    workers: int  #: threads that can take a batch
    seconds_left: float | None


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


Event = Progress | Brackets
Listener = Callable[[Event], None]
