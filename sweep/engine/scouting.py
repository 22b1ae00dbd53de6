"""What one run costs, found in a fraction of that time.

A scout leaps along the run, and so learns where it is violated, proved or converged. For the exact
method, each leap is then charged what the steps that it covers would have cost.
"""

import math
import time
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numba.core import event

from sweep.core.deciding.decision import decide
from sweep.core.deciding.descent import Descent
from sweep.core.measuring.recorder import Recorder
from sweep.core.model.network import Network
from sweep.core.model.problem import Problem, make_problem
from sweep.core.model.start import Start, draw_start
from sweep.core.options import DEFAULT_MAX_STEPS, FLOOR, RunOptions
from sweep.core.stepping.costs import MOST_GAIN
from sweep.core.stepping.leap import LeapStepper
from sweep.core.stepping.leaping.leaper import Leaper
from sweep.core.stepping.stepper import Pause, Stretch

#: Two factors of an exact step's cost, fitted to timed runs: that of the samples, as a share of a
#: pair each, and that of the epochs.
SAMPLE_SHARE, EPOCH_FACTOR = 0.28, 3.7


class Clock(event.Listener):
    """This thread's CPU time, less that in which Numba compiles or loads code."""

    def __init__(self) -> None:
        self._depth, self._excluded = 0, 0.0

    def __call__(self) -> float:
        return time.thread_time() - self._excluded

    def on_start(self, event: event.Event) -> None:
        self._depth += 1
        if self._depth == 1:
            self._excluded -= time.thread_time()

    def on_end(self, event: event.Event) -> None:
        self._depth -= 1
        if self._depth == 0:
            self._excluded += time.thread_time()


@dataclass
class Bill:
    """The cycles of the exact steps that a scout leapt over, and the seconds of its leaps."""

    clock: Clock
    sliding_cycles: float = 0.0  #: of the pairs that are watched at every step
    epoch_cycles: float = 0.0  #: of the passes over the network, and the pairs that cross zero
    leap_seconds: float = 0.0

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """A copy of the descent, which follows the tail, adds to the same bill."""
        return self


class Scout(LeapStepper):
    """Leaps in place of exact steps, and reports their cost, so that proofs are tried as often."""

    def __init__(self, network: Network, bill: Bill) -> None:
        super().__init__(network)
        self._bill, self._exact_cost = bill, math.inf

    @property
    def step_cost(self) -> float:
        return self._exact_cost if isinstance(self._mover, Leaper) else super().step_cost

    def advance(self, step: int, until: int, pause: Pause) -> Stretch:
        began = self._bill.clock()
        stretch = super().advance(step, until, pause)
        if isinstance(self._mover, Leaper):
            steps = int(stretch.steps[-1]) - step
            fall = max(stretch.losses[0] - stretch.losses[-1], 0) / steps
            sliding, epochs = self._step_cycles(self._mover, fall)
            self._exact_cost = sliding + epochs
            self._bill.sliding_cycles += steps * sliding
            self._bill.epoch_cycles += steps * epochs
            self._bill.leap_seconds += self._bill.clock() - began
        return stretch

    def _step_cycles(self, leaper: Leaper, fall: float) -> tuple[float, float]:
        """The two parts of the cost of an exact step in which the loss falls by so much."""
        network, costs = self.network, self._costs
        width, (samples, columns) = len(network.output), network.inputs.shape
        # The fall is the squared movement of the weights, which carries pairs across zero.
        crossings = samples * math.sqrt(width * network.time_step * samples * fall / columns)
        sliding = (leaper.sliding.counts.sum() + SAMPLE_SHARE * samples) * costs.stepping_pair
        # An epoch's length balances its passes against the crossings that it must watch.
        epochs = EPOCH_FACTOR * math.sqrt(costs.epoch * costs.stepping_pair * crossings)
        share = min(costs.dense_step / (sliding + epochs), 1.0)
        return share * sliding, share * epochs

    def _top_gain(self) -> float:
        """Only the cost is wanted, so a scout also leaps near the stability limit."""
        gain = super()._top_gain()
        return min(gain, 0.99 * MOST_GAIN) if gain < 2 else gain


@dataclass(frozen=True)
class RunCost:
    """A run's CPU seconds, in parts that grow differently with the width."""

    timed: float  #: what was really done: measuring, proofs, and steps or leaps
    sliding: float
    epochs: float


class _OutOfTime(Exception):
    pass


def scout_run(
    descent: Descent, recorder: Recorder, options: RunOptions, timer: "Timer", seconds: float
) -> RunCost:
    """The cost of a descent that is at step 0. After about `seconds`, the rest is extrapolated."""
    bill, history, began = Bill(timer.clock), descent.history, timer.clock()
    if options.method == "exact":
        descent.stepper = Scout(descent.network, bill)
    path = [(0, history.loss, 0.0)]

    def cost() -> RunCost:
        return RunCost(
            timer.clock() - began - bill.leap_seconds,
            timer.cycle_seconds * bill.sliding_cycles,
            timer.cycle_seconds * bill.epoch_cycles,
        )

    def report() -> None:
        so_far = cost()
        path.append((history.steps, history.loss, so_far.timed + so_far.sliding + so_far.epochs))
        if timer.clock() - began > seconds and history.steps >= 100:
            raise _OutOfTime

    descent.record, descent.report = recorder.record, report
    try:
        with np.errstate(all="ignore"):
            recorder.outcome(decide(descent, options, recorder.probe))
        return cost()
    except _OutOfTime:
        so_far, rest = cost(), _seconds_left(descent, options, path)
        if options.method == "leap" and descent.stepper.skipped_steps > history.steps / 2:
            rest = min(rest, so_far.timed)  # Leaps keep growing, so their cost a step says little.
        return replace(so_far, timed=so_far.timed + rest)
    finally:
        del descent.record, descent.report


def _seconds_left(
    descent: Descent, options: RunOptions, path: list[tuple[int, float, float]]
) -> float:
    """To the run's end, at the pace of its second half. `path` lists (step, loss, seconds)."""
    steps, loss, seconds = path[-1]
    half_steps, half_loss, half_seconds = [each for each in path if each[0] <= steps / 2][-1]
    goal = FLOOR * descent.history.initial
    if options.fit_tolerance is not None and options.stop_early:
        goal = options.fit_tolerance * float(np.mean(descent.problem.y**2))
    steps_left = float(min(options.max_steps, max(DEFAULT_MAX_STEPS["exact"], 2 * steps)) - steps)
    if 0 < loss < half_loss:
        decay = math.log(half_loss / loss) / (steps - half_steps)
        steps_left = min(max(math.log(loss / goal), 0) / decay, options.max_steps - steps)
    return steps_left * (seconds - half_seconds) / (steps - half_steps)


class Timer:
    """This machine's clock, and the seconds that a cycle of the cost models takes on it."""

    def __init__(self, clock: Clock) -> None:
        self.clock = clock
        rng = np.random.default_rng(0)
        problem = make_problem(rng.standard_normal((80, 10)), rng.standard_normal(80))
        start = draw_start(problem, 600, 0)
        self.cycle_seconds = min(self._time_cycle(problem, start) for _ in range(2))

    def _time_cycle(self, problem: Problem, start: Start) -> float:
        descent, cycles = Descent(problem, start, 0.4 * problem.stability_limit), 0.0
        descent.fall(0.0, 500)
        began = self.clock()
        for until in range(1000, 5001, 500):
            descent.fall(0.0, until)
            cycles += 500 * descent.stepper.step_cost
        return (self.clock() - began) / cycles
