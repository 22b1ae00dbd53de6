"""All that deciding a run needs from a method of advancing it."""

from typing import NamedTuple, Protocol

import numpy as np

from sweep.core.arrays import Floats, Integers
from sweep.core.model.network import Network


class Pause(NamedTuple):
    """Stop once the loss is at most `floor`, or above ceiling·factorⁿ after n more steps.

    A stepper that passes over steps may overshoot, unless the floor is a target.
    """

    floor: float
    ceiling: float
    factor: float
    is_target: bool = False  #: whether the step at which the floor is reached is itself a result


class Stretch(NamedTuple):
    """The losses of one call of `Stepper.advance`. The last is the network's present loss.

    It lists each step that was taken. If it passes over steps, it also lists the one it began at.
    """

    steps: Integers  #: ascending, and counted from the start of the run
    losses: Floats

    def losses_at(self, steps: Integers) -> Floats:
        """The losses at steps within the stretch. Between listed steps they fall geometrically."""
        places = self.steps.searchsorted(steps)
        if len(self.steps) > self.steps[-1] - self.steps[0]:
            return self.losses[places]
        between = np.exp(np.interp(steps, self.steps, np.log(self.losses)))
        return np.where(self.steps[places] == steps, self.losses[places], between)


class Stepper(Protocol):
    """A method of advancing a network. `copy.deepcopy` must give an independent one."""

    @property
    def network(self) -> Network:
        """The present state. It may be another object after `advance`."""

    @property
    def skipped_steps(self) -> int:
        """How many steps it has passed over so far, and not taken one by one."""

    @property
    def step_cost(self) -> float:
        """What a step takes at present, in processor cycles by a cost model, never by the clock."""

    def advance(self, step: int, until: int, pause: Pause) -> Stretch:
        """Go on from `step` toward step `until`, and stop where `pause` says.

        It takes at least one step, and returns within a fraction of a second where it can.
        Afterwards all of `network` is up to date, 𝒢 included. A loss that overflowed is ∞.
        """
