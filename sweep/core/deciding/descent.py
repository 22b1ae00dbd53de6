"""A descent under way: a stepper, and the history of the losses that it has passed."""

import copy
from collections.abc import Callable

from sweep.core.deciding.history import LossHistory
from sweep.core.limits import ETA_RANGE, MAX_ETA, MIN_ETA
from sweep.core.model.network import Network, build_network
from sweep.core.model.problem import Problem
from sweep.core.model.start import Start
from sweep.core.options import Method
from sweep.core.stepping.methods import STEPPERS
from sweep.core.stepping.stepper import Pause, Stepper, Stretch
from sweep.errors import InputError

#: Below this loss the squares of the residual underflow, and descent cannot be followed.
UNDERFLOW = 1e-290


class Descent:
    """Gradient descent at step size η from one start."""

    def __init__(
        self, problem: Problem, start: Start, eta: float, method: Method = "exact"
    ) -> None:
        if not MIN_ETA <= eta <= MAX_ETA:
            raise InputError(f"eta must lie {ETA_RANGE}, not {eta!r}.")
        self.problem = problem
        self.stepper: Stepper = STEPPERS[method](build_network(problem, start, float(eta)))
        loss = float(start.residual @ start.residual) / problem.samples
        self.history = LossHistory(float(eta) * problem.decay, problem.samples, loss, loss)
        #: Called with each stretch of losses, before the history takes it in.
        self.record: Callable[[Stretch], None] = lambda stretch: None
        #: Called after each stretch, also by a copy. It may raise to end the run.
        self.report: Callable[[], None] = lambda: None

    @property
    def network(self) -> Network:
        return self.stepper.network

    def advance(self, until: int, pause: Pause) -> None:
        """Take one stretch of steps toward step `until`."""
        stretch = self.stepper.advance(self.history.steps, until, pause)
        self.record(stretch)
        self.history.enter(stretch)
        self.report()

    def fall(self, floor: float, until: int) -> None:
        """Go on until the loss is at most `floor`, it diverges, or step `until` comes.

        The step where it stops becomes a milestone.
        """
        history = self.history
        while history.loss > floor and history.steps < until and not history.diverged:
            self.advance(until, history.pause(floor, None))
        history.mark()

    def copy(self) -> "Descent":
        """A descent that goes on from here by itself. Its losses are not recorded."""
        other = copy.copy(self)
        constants = (self.network.inputs, self.network.readout, self.network.products)
        other.stepper = copy.deepcopy(self.stepper, {id(array): array for array in constants})
        other.history = copy.copy(self.history)
        other.record = lambda stretch: None
        return other
