"""The losses seen so far, held against the envelope (1 − c·ρ)ⁿ·E(0) of every rate c."""

import math
from bisect import bisect_left
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from sweep.core.arrays import Floats
from sweep.core.jit import compiled
from sweep.core.walk import Corridor

#: What rounding can do to the logarithm of the loss, for each step and each sample.
ROUNDING = 4 * float(np.finfo(float).eps)
#: A loss this many times its start has diverged.
BLOW_UP = 1e12


@compiled
def slowest_decay(
    losses: Floats, steps_before: int, initial: float, samples: int
) -> tuple[float, float]:
    """Bounds on the least of −log(E(n)/E(0))/n over `losses`, which follow `steps_before`."""
    low = high = math.inf
    for index in range(len(losses)):
        loss, step = losses[index], steps_before + index + 1
        fallen = -np.log(loss / initial)
        doubt = ROUNDING * (step + samples)
        low, high = min(low, (fallen - doubt) / step), min(high, (fallen + doubt) / step)
    return low, high


@dataclass
class Ledger:
    """So far the run has kept every rate up to `rate_kept`, and none above `rate_high`.

    The two differ by rounding alone, unless the steps are too small to move the loss.
    """

    rho: float  #: ρ = η(λ + μ)/m
    samples: int
    initial: float
    loss: float
    steps: int = 0
    rate_kept: float = math.inf
    rate_high: float = math.inf
    first_violation: float = math.nan
    milestones: tuple[tuple[int, float], ...] = ()  #: the last few marked (step, loss)

    def rate_of(self, decay: float) -> float:
        """The rate whose envelope shrinks by the factor exp(−decay) a step."""
        return -math.expm1(-decay) / self.rho if decay > -700 else -math.inf

    def enter(self, losses: Floats) -> None:
        """Take note of the losses of the next steps."""
        kept, high = self._rates(losses)
        if high < 1 and math.isnan(self.first_violation):
            self.first_violation = self.steps + self._first_violation(losses)
        self.rate_kept, self.rate_high = min(self.rate_kept, kept), min(self.rate_high, high)
        self.steps += len(losses)
        self.loss = float(losses[-1])

    def mark(self) -> None:
        """Make this step a milestone."""
        earlier = [milestone for milestone in self.milestones if milestone[0] < self.steps]
        self.milestones = (*earlier[-2:], (self.steps, self.loss))

    def recent_rates(self) -> list[float]:
        """The mean rates between the last milestones, oldest first."""
        return [
            self.rate_of(math.log(loss / later_loss) / (later_step - step))
            for (step, loss), (later_step, later_loss) in pairwise(self.milestones)
        ]

    @property
    def diverged(self) -> bool:
        return self.loss > BLOW_UP * self.initial

    def rate_with_room(self, overshoot: float) -> float:
        """The largest rate kept so far whose envelope is `overshoot` times above the loss."""
        if overshoot == 1:
            return self.rate_kept
        raised = np.array([overshoot * self.loss])
        low, _ = slowest_decay(raised, self.steps - 1, self.initial, self.samples)
        return min(self.rate_kept, self.rate_of(low))

    def corridor(self, floor: float, rate: float | None) -> Corridor:
        """Losses above `floor` that neither violate `rate` nor, if there is none, diverge."""
        if rate is None:
            return Corridor(floor, BLOW_UP * self.initial, 1.0)
        if rate * self.rho >= 1:
            return Corridor(floor, 0.0, 0.0)
        slope = math.log1p(-rate * self.rho) + ROUNDING
        ceiling = self.initial * math.exp(slope * self.steps + ROUNDING * self.samples)
        return Corridor(floor, ceiling, math.exp(slope))

    def _rates(self, losses: Floats) -> tuple[float, float]:
        low, high = slowest_decay(losses, self.steps, self.initial, self.samples)
        return self.rate_of(low), self.rate_of(high)

    def _first_violation(self, losses: Floats) -> int:
        """How many of `losses` it takes to rule out rate 1; most often all of them."""
        if self._rates(losses[:-1])[1] >= 1:
            return len(losses)
        counts = range(len(losses))
        return bisect_left(counts, True, lo=1, key=lambda n: self._rates(losses[:n])[1] < 1)
