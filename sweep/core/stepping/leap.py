"""The leap method: leaps where they are honest and cheaper, and exact steps elsewhere.

Like the exact method, it chooses by a cost model in processor cycles, and never by the clock.
"""

import math

import numpy as np

from sweep.core.model.network import Network, present_kernel
from sweep.core.options import MOST_STEPS
from sweep.core.stepping.costs import MOST_GAIN, estimate_costs
from sweep.core.stepping.exact import ExactStepper
from sweep.core.stepping.leaping.leaper import Leaper
from sweep.core.stepping.stepper import Pause, Stretch

#: The error of a leap, as a share of the residual. A tighter one changes little in distribution.
TOLERANCE = 0.025
#: A leap that overshoots its bounds by more than this factor is tried again, shorter.
MOST_EXCESS = 1.5
#: A leap is at most this many times as long as the one before.
MOST_GROWTH = 2.0
#: The step at which the loss reaches a target is found to within this share.
TARGET_ACCURACY = 0.002
#: The first steps are always exact, and no leap is planned for fewer steps than `SHORTEST`.
FIRST_STEPS, SHORTEST = 16, 8


class LeapStepper:
    """A `Stepper` whose leaps each have an error of about `tolerance`."""

    def __init__(self, network: Network, tolerance: float = TOLERANCE) -> None:
        self.skipped_steps = 0
        self._tolerance = tolerance
        self._mover: ExactStepper | Leaper = ExactStepper(network)
        self._costs = estimate_costs(network)
        self._next_try = FIRST_STEPS  # the step at which exact steps may next give way to leaps
        self._length = 0.0  # of the next leap, in steps
        self._decay = 0.0  # of the logarithm of the loss in a step, lately
        self._fastest_mode = np.cos(np.arange(len(network.residual))) + 1

    @property
    def network(self) -> Network:
        return self._mover.network

    @property
    def step_cost(self) -> float:
        if isinstance(self._mover, ExactStepper):
            return self._mover.step_cost
        return self._costs.leap / self._length

    def advance(self, step: int, until: int, pause: Pause) -> Stretch:
        if isinstance(self._mover, ExactStepper) and step >= self._next_try:
            self._consider_leaps(step)
        before = self._loss()
        stretch = (
            self._leap(self._mover, step, until, pause) if isinstance(self._mover, Leaper) else None
        )
        if stretch is None:
            if isinstance(self._mover, Leaper):
                self._mover, self._next_try = ExactStepper(self.network), step + max(step // 2, 1)
            stretch = self._mover.advance(step, min(until, self._next_try), pause)
        self._decay = max(np.log(before / stretch.losses[-1]), 0.0) / (stretch.steps[-1] - step)
        return stretch

    def _consider_leaps(self, step: int) -> None:
        """Change from exact steps to leaps, if leaps of the likely length would pay."""
        self._next_try = 2 * step
        # The modes that are left change on the scale of the time so far, or else of the fastest.
        self._length = max(step / 2, 0.1 / max(self._top_gain(), 1 / MOST_STEPS))
        if self._decay > 0:
            self._length = min(self._length, 0.5 / self._decay)
        if self._leaps_pay(self.step_cost):
            self._mover = Leaper(self.network)

    def _leap(self, leaper: Leaper, step: int, until: int, pause: Pause) -> Stretch | None:
        """Take one leap, or none if exact steps have become the better way."""
        # Exact steps follow the sliding pairs, and about as many others. The factor of 3 keeps
        # the method from changing back and forth.
        watched = 2 * leaper.sliding.counts.sum() + len(leaper.kernel)
        exact_cost = 3 * max(watched * self._costs.stepping_pair, self._costs.epoch / step**0.5)
        before = self._loss()
        while self._leaps_pay(exact_cost):
            steps = min(int(self._length), until - step)
            # A step of descent gets slightly further than a time h of the flow: 1 − x < e⁻ˣ.
            leap = leaper.attempt(steps * self.network.time_step * (1 + self._decay / 4))
            excess = leap.excess(self._tolerance) if leap else math.inf
            if leap and excess <= MOST_EXCESS:
                if pause.is_target and leap.decay > 0:
                    # Where the loss would reach the floor, if it fell evenly.
                    needed = math.ceil(steps * math.log(before / pause.floor) / leap.decay)
                    if needed < steps - TARGET_ACCURACY * (step + steps):
                        until = step + needed
                        continue
                leaper.accept(leap)
                self.skipped_steps += steps
                if steps == int(self._length) or excess > 1:  # a cut leap says little of a full one
                    self._length = steps / max(excess, 1 / MOST_GROWTH)
                return Stretch(np.array([step, step + steps]), np.array([before, self._loss()]))
            self._length = steps / (excess if excess < 5 else 5)
        return None

    def _leaps_pay(self, exact_cost: float) -> bool:
        """Whether the next leap is honest, and cheaper than steps that each cost this much."""
        long_enough = self._length >= max(SHORTEST, self._costs.leap / exact_cost)
        return long_enough and self._top_gain() < MOST_GAIN

    def _top_gain(self) -> float:
        """h·λmax(Θ), or an upper bound on it that is below `MOST_GAIN`."""
        network, mode = self.network, self._fastest_mode
        trace = network.products.diagonal() @ network.gram.diagonal() + network.bias_term * len(
            mode
        )
        if network.time_step * trace < MOST_GAIN:
            return network.time_step * float(trace)
        kernel = present_kernel(network)
        for _ in range(12):  # power iteration, continued from the last call
            mode[:] = kernel @ mode
            mode /= (top := math.sqrt(mode @ mode))
        return network.time_step * top

    def _loss(self) -> float:
        residual = self.network.residual
        return float(residual @ residual) / len(residual)
