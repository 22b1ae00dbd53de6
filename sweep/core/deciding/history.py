"""The losses seen so far, held against the envelope (1 − c·ρ)ⁿ·E(0) of every rate c."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from sweep.core.arrays import Floats, Integers
from sweep.core.compiling.jit import compiled
from sweep.core.compiling.lanes import ALL_LANES, LANES, above, greater, load, repeated
from sweep.core.stepping.stepper import Pause, Stretch

#: What rounding can do to the logarithm of the loss, for each step and each sample.
ROUNDING = 4 * float(np.finfo(float).eps)
#: A loss this many times its start has diverged.
BLOW_UP = 1e12
#: The milestones under this multiple of the initial loss are those of the stages of a tail.
PAST_THE_FLOOR = 1e-25
#: Losses are first held against the envelope this many at a time.
BATCH = 32


@compiled()
def slowest_decay(
    steps: Integers, losses: Floats, initial: float, samples: int, demanded: float
) -> tuple[float, float, float]:
    """Bounds on the least of −log(E(n)/E(0))/n over the `losses` at these `steps`.

    The third result is the first n at which it is surely below `demanded`, or NaN.
    """
    low = high = math.inf
    first = math.nan
    for end in range(len(losses), 0, -BATCH):
        begin, largest = max(end - BATCH, 0), repeated(0.0)
        batch = losses[begin:end]
        for index in range(0, len(batch), LANES):
            largest = greater(load(batch, index, 0.0), largest)
        # One exponential can show that no loss of the batch matters.
        decay = max(high, demanded) + ROUNDING * (2 + samples / steps[begin])
        harmless = initial * np.exp(-decay * steps[end - 1 if decay > 0 else begin])
        if above(harmless, largest) == ALL_LANES:
            continue
        for index in range(end - 1, begin - 1, -1):
            step = steps[index]
            decay = -np.log(losses[index] / initial) / step
            doubt = ROUNDING * (1 + samples / step)
            low, high = min(low, decay - doubt), min(high, decay + doubt)
            if decay + doubt < demanded:
                first = step
    return low, high, first


@dataclass
class LossHistory:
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
    milestones: tuple[tuple[int, float], ...] = ()  #: the marked (step, loss)

    def rate_of(self, decay: float) -> float:
        """The rate whose envelope shrinks by the factor exp(−decay) a step."""
        return -math.expm1(-decay) / self.rho if decay > -700 else -math.inf

    def enter(self, stretch: Stretch) -> None:
        """Take note of the losses of the next steps."""
        demanded = -math.log1p(-self.rho) if self.rho < 1 else math.inf
        if not math.isnan(self.first_violation):
            demanded = -math.inf
        low, high, first = slowest_decay(*stretch, self.initial, self.samples, demanded)
        if not math.isnan(first):
            self.first_violation = self._crossing(stretch, int(first), demanded)
        self.rate_kept = min(self.rate_kept, self.rate_of(low))
        self.rate_high = min(self.rate_high, self.rate_of(high))
        self.steps, self.loss = int(stretch.steps[-1]), float(stretch.losses[-1])

    def _crossing(self, stretch: Stretch, seen: int, demanded: float) -> float:
        """The step at which the loss crossed the envelope, if it was first seen above at `seen`."""
        place = int(stretch.steps.searchsorted(seen))
        if place == 0 or stretch.steps[place - 1] == seen - 1:
            return float(seen)
        steps, losses = (values[place - 1 : place + 1] for values in stretch)
        height = np.log(losses / self.initial) + demanded * steps
        return float(max(math.ceil(np.interp(0, height, steps)), steps[0] + 1))

    def mark(self) -> None:
        """Make this step a milestone."""
        earlier = [milestone for milestone in self.milestones if milestone[0] < self.steps]
        self.milestones = (*earlier, (self.steps, self.loss))

    def recent_rates(self) -> list[float]:
        """The mean rates of the last two spans between milestones, oldest first.

        A span is one interval at the floor and five at the last depth, to average over more steps.
        """
        span = 1 + sum(loss < PAST_THE_FLOOR * self.initial for _, loss in self.milestones) // 6
        ends = self.milestones[::-span][:3][::-1]
        return [
            self.rate_of(math.log(loss / later_loss) / (later_step - step))
            for (step, loss), (later_step, later_loss) in pairwise(ends)
        ]

    @property
    def diverged(self) -> bool:
        return self.loss > BLOW_UP * self.initial

    def rate_with_room(self, overshoot: float) -> float:
        """The largest rate kept so far whose envelope is `overshoot` times above the loss."""
        if overshoot == 1:
            return self.rate_kept
        steps, raised = np.array([self.steps]), np.array([overshoot * self.loss])
        low, _, _ = slowest_decay(steps, raised, self.initial, self.samples, 0.0)
        return min(self.rate_kept, self.rate_of(low))

    def pause(self, floor: float, rate: float | None) -> Pause:
        """A pause at the loss `floor`, and at a violation of `rate` or, if None, at divergence."""
        if rate is None:
            return Pause(floor, BLOW_UP * self.initial, 1.0)
        if rate * self.rho >= 1:
            return Pause(floor, 0.0, 0.0)
        slope = math.log1p(-rate * self.rho) + ROUNDING
        ceiling = self.initial * math.exp(slope * self.steps + ROUNDING * self.samples)
        return Pause(floor, ceiling, math.exp(slope))
