"""The event that most experiments report: the loss gets under a tolerance by a fixed step."""

import math
import sys

import numpy as np

from sweep.core.deciding.descent import UNDERFLOW, Descent
from sweep.core.deciding.verdict import Decision, StopReason
from sweep.core.options import ZERO_LABELS, RunOptions
from sweep.core.stepping.stepper import Pause
from sweep.errors import InputError


class FitEvent:
    """A `SuccessEvent`: E(n) ≤ tolerance·mean(y²) at some n ≤ `max_steps`.

    The event has no rate, so its decisions hold or fail at every rate alike.
    """

    def __init__(self, descent: Descent, options: RunOptions, tolerance: float) -> None:
        self._history, self._options = descent.history, options
        self._target = tolerance * float(np.mean(descent.problem.y**2))
        if self._target == 0:
            raise InputError(ZERO_LABELS)
        self._fitted = False

    def judge(self) -> Decision | None:
        history = self._history
        self._fitted |= history.loss <= self._target
        # A loss that has blown up can come back, so only the limits of float64 end a run early.
        ended = history.steps == self._options.max_steps or not UNDERFLOW < history.loss < math.inf
        if self._fitted and (ended or self._options.stop_early):
            return Decision(StopReason.FITTED, math.inf, math.inf)
        if ended:
            reason = StopReason.DIVERGED if history.diverged else StopReason.NOT_FITTED
            return Decision(reason, -math.inf, -math.inf)
        return None

    def next_pause(self) -> Pause:
        floor = UNDERFLOW if self._fitted else self._target
        return Pause(floor, sys.float_info.max, 1.0, is_target=not self._fitted)

    def share_done(self) -> float:
        return self._history.steps / self._options.max_steps
