"""All that deciding a run needs from a method of advancing it."""

from typing import NamedTuple, Protocol

from sweep.core.arrays import Floats, Integers
from sweep.core.model.network import Network


class Pause(NamedTuple):
    """Stop once the loss is at most `floor`, or above ceiling·shrinkⁿ after n more steps."""

    floor: float
    ceiling: float
    shrink: float


class Stretch(NamedTuple):
    """The losses of one call of `Stepper.advance`. The last is the network's present loss."""

    steps: Integers  #: ascending, and counted from the start of the run
    losses: Floats


class Stepper(Protocol):
    """A method of advancing a network. `copy.deepcopy` must give an independent one."""

    network: Network

    @property
    def step_cost(self) -> float:
        """What a step takes at present, in processor cycles by a cost model, never by the clock."""

    def advance(self, step: int, until: int, pause: Pause) -> Stretch:
        """Go on from `step` toward step `until`, and stop where `pause` says.

        It takes at least one step, and returns within a fraction of a second where it can.
        Afterwards all of `network` is up to date, 𝒢 included.
        """
