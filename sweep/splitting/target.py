"""What splitting needs to know of the event whose probability it estimates."""

from typing import NamedTuple, Protocol

from sweep.core.arrays import Floats, Integers


class Scored(NamedTuple):
    """One entry for each start."""

    score: Floats  #: lower is nearer to failing
    verdict: Integers  #: holds, fails or undecided
    way: Integers  #: the way in which it fails, if it does not hold


class Target(Protocol):
    """Starts of independent standard normal numbers, a row for each neuron, some of which fail.

    A start can fail in several ways, each with a score that leads toward it. Scores decide only how
    fast an estimate settles: it is unbiased with any that are functions of the start alone.
    """

    @property
    def shape(self) -> tuple[int, int]:
        """The neurons of a start, and the numbers of each."""

    @property
    def ways(self) -> tuple[int, ...]:
        """The ways that are worth following, the usual one first."""

    def score(self, starts: Floats, way: int, level: float) -> Scored:
        """Judge `starts` (n, *shape), and score them for this way.

        A score that is `level` or more need not be exact, as long as it is `level` or more.
        """
