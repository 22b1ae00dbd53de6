"""How far the estimate of a cell has come. The cube keeps this as `rare_status`."""

from enum import IntEnum


class Status(IntEnum):
    PENDING = 0
    PLAIN = 1  #: the cell's own seeds suffice, so nothing was split
    SETTLED = 2  #: the interval is as narrow as was asked
    BELOW = 3  #: the upper bound is below the least ε
    OPEN = 4  #: the interval is wider than was asked, and more repeats would narrow it
    UNDECIDED = 5  #: undecided runs keep the interval wide
    STALLED = 6  #: the chains stopped moving or found no lower scores; there is only an upper bound
    DISAGREE = 7  #: a few repeats outweigh all others; there is only an upper bound
    ERROR = 8
