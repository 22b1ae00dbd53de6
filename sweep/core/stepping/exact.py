"""The exact method: every step of equations 8–10, dense or screened."""

import math

import numpy as np

from sweep.core.model.activations import network_gram
from sweep.core.model.network import Network
from sweep.core.stepping.costs import estimate_costs
from sweep.core.stepping.pacing import OPENING_PACE, take_dense_steps, take_epochs
from sweep.core.stepping.screening.watching import empty_trend
from sweep.core.stepping.stepper import Pause, Stretch

#: A stretch has at most this many steps, so that memory does not grow with the run.
LONGEST_STRETCH = 2**16
#: It also takes at most about this many processor cycles, so that Ctrl-C is heard.
STRETCH_CYCLES = 2**30
SHORTEST_STRETCH = 8


class ExactStepper:
    """A `Stepper` that takes every step."""

    skipped_steps = 0

    def __init__(self, network: Network) -> None:
        self.network = network
        self._trend = empty_trend(network)
        self._pace = OPENING_PACE.copy()
        self._costs = estimate_costs(network)
        self._is_dense = True  # whether dense steps are due
        self.step_cost = math.inf

    def advance(self, step: int, until: int, pause: Pause) -> Stretch:
        affordable = int(STRETCH_CYCLES / min(self.step_cost, self._costs.dense_step))
        losses = np.empty(min(until - step, LONGEST_STRETCH, max(affordable, SHORTEST_STRETCH)))
        network, taken, has_paused = self.network, 0, False
        while taken < len(losses) and not has_paused:
            take = take_dense_steps if self._is_dense else take_epochs
            progress = take(network, self._trend, self._pace, self._costs, pause, losses, taken)
            if self._is_dense:
                network.gram[:] = network_gram(network.preactivations, network.output)
            taken, has_paused, self._is_dense, self.step_cost = progress
        if math.isnan(losses[taken - 1]):  # what overflow leaves behind
            losses[taken - 1] = math.inf
        return Stretch(np.arange(step + 1, step + taken + 1), losses[:taken])
