"""A descent under way: the network, its pace and the ledger of its losses."""

import copy
import math
from collections.abc import Callable

import numpy as np

from sweep.core.arrays import Floats
from sweep.core.ledger import Ledger
from sweep.core.limits import ETA_RANGE, MAX_ETA, MIN_ETA
from sweep.core.network import build_network
from sweep.core.pacing import OPENING_PACE, advance
from sweep.core.problem import Problem
from sweep.core.start import Start
from sweep.core.walk import Corridor
from sweep.errors import InputError

#: Losses are handed on in stretches, so memory does not grow with the steps.
STRETCH = 2**16
#: A stretch is also short enough for Ctrl-C to be heard: this many pairs times steps.
STRETCH_PAIRS = 2**33
#: Below this loss the squares of the residual underflow, and descent cannot be followed.
UNDERFLOW = 1e-290

Listener = Callable[[int, Floats], None]  #: hears the steps taken before, and the next losses


class Course:
    """Gradient descent at step size η from one start."""

    def __init__(self, problem: Problem, start: Start, eta: float) -> None:
        if not MIN_ETA <= eta <= MAX_ETA:
            raise InputError(f"eta must lie {ETA_RANGE}, not {eta!r}.")
        self.network = build_network(problem, start, float(eta))
        loss = float(start.residual @ start.residual) / problem.samples
        self.ledger = Ledger(float(eta) * problem.decay, problem.samples, initial=loss, loss=loss)
        self.labels = problem.y
        self.listeners: list[Listener] = []
        self._pace = OPENING_PACE.copy()
        self._stretch = min(STRETCH, max(STRETCH_PAIRS // start.preactivations.size, 64))

    @property
    def step_cost(self) -> float:
        """What a step takes at present, in processor cycles by the cost model."""
        return self._pace["step_cost"]

    def go(self, until: int, corridor: Corridor) -> None:
        """Take one stretch of steps toward step `until`, within the corridor."""
        losses = np.empty(min(until - self.ledger.steps, self._stretch))
        taken = advance(self.network, self._pace, corridor, losses)
        if math.isnan(losses[taken - 1]):  # what overflow leaves behind
            losses[taken - 1] = math.inf
        for listener in self.listeners:
            listener(self.ledger.steps, losses[:taken])
        self.ledger.enter(losses[:taken])

    def fall(self, floor: float, until: int) -> None:
        """Go on to a milestone at a loss of `floor`, or where it diverges or step `until` comes."""
        ledger = self.ledger
        while ledger.loss > floor and ledger.steps < until and not ledger.diverged:
            self.go(until, ledger.corridor(floor, None))
        ledger.mark()

    def fork(self) -> "Course":
        """An independent copy that nobody listens to."""
        twin = copy.copy(self)
        twin.network, twin.ledger = copy.deepcopy((self.network, self.ledger))
        twin._pace, twin.listeners = self._pace.copy(), []
        return twin
