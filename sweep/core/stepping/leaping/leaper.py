"""One leap at a time: try it, measure its error, and accept it or not."""

import copy
from typing import NamedTuple

import numpy as np
from scipy.linalg.blas import dsymv

from sweep.core.arrays import Floats
from sweep.core.model.network import Network, present_kernel
from sweep.core.model.pairs import sliding_pairs
from sweep.core.stepping.leaping.neurons import Landing, empty_landing, empty_scratch, land
from sweep.core.stepping.leaping.push import Damping
from sweep.core.stepping.leaping.sliding import no_sliding, sliding_sets
from sweep.core.stepping.leaping.steering import no_changes, update_kernels

#: The bounds on a leap, at a tolerance of 1. The error in the fast modes may be this large...
FAST_ERROR = 10.0
#: ...the residual may turn by this many radians, and the logarithm of the loss fall by this much.
#: These two scale with the square root of the tolerance.
MOST_TURN, MOST_DECAY = 2.0, 28.0


class Leap(NamedTuple):
    """A leap that has been worked out, and not yet taken."""

    push: Floats
    residual: Floats  #: at its end
    #: How far the residual ends from where the steering kernel said, as a share of its norm.
    #: `slow_error` leaves out the fast modes, which the next leap will damp.
    error: float
    slow_error: float
    turn: float  #: the distance between the directions of the residual before and after
    decay: float  #: of the logarithm of the loss

    def excess(self, tolerance: float) -> float:
        """About how many times longer the leap is than the tolerance allows. NaN if it failed."""
        errors = np.sqrt([self.slow_error, self.error / FAST_ERROR])
        return np.max([*errors, self.turn / MOST_TURN, self.decay / MOST_DECAY]) / tolerance**0.5


class Leaper:
    """A network, with its sliding pairs and the kernel that steers its leaps."""

    _landing: Landing

    def __init__(self, network: Network) -> None:
        self.network = network
        self._make_room()
        self.kernel = present_kernel(network)
        # Begin with nothing pinned, and take the pairs that slide now as a first change.
        self.sliding = no_sliding(*network.preactivations.shape)
        found = sliding_sets(sliding_pairs(network))
        self._update(
            self._landing._replace(
                preactivations=network.preactivations, sliding=found, changed=found.counts > 0
            )
        )
        self.sliding = found

    def attempt(self, duration: float) -> Leap | None:
        """Work out a leap over this time, which is h for each step. None if it cannot be done."""
        network, damping = self.network, Damping(self.kernel, duration)
        if not damping.exists:
            return None
        push = damping.push(network.residual)
        change = land(network, self.sliding, push, self._landing, self._scratch)
        residual = network.residual + change
        surprise = change - dsymv(1.0, self.kernel.T, push, lower=True)
        slow_part = damping.apply(surprise)
        vectors = np.array([network.residual, residual, surprise, slow_part])
        before, after, error, slow_error = np.sqrt((vectors * vectors).sum(axis=1))
        turn = np.sqrt(max(2 - 2 * (network.residual / before) @ (residual / after), 0))
        return Leap(
            push, residual, error / after, slow_error / after, turn, 2 * np.log(before / after)
        )

    def accept(self, leap: Leap) -> None:
        """Take the leap of the last `attempt`."""
        network, landing = self.network, self._landing
        self._update(landing)
        network.residual[:] = leap.residual
        network.moved[:] += landing.weights
        network.pushed[:] += leap.push
        # The arrays that were left behind hold the next landing.
        self._landing = landing._replace(
            preactivations=network.preactivations, sliding=self.sliding
        )
        self.network = network._replace(preactivations=landing.preactivations)
        self.sliding = landing.sliding

    def __deepcopy__(self, memo: dict[int, object]) -> "Leaper":
        """The copy takes over the working arrays. New ones use no memory until they are written."""
        other = copy.copy(self)
        state = (self.network, self.kernel, self.sliding)
        other.network, other.kernel, other.sliding = copy.deepcopy(state, memo)
        self._make_room()
        return other

    def _make_room(self) -> None:
        """Make the working arrays, which hold nothing from one leap to the next."""
        self._landing, self._scratch = empty_landing(self.network), empty_scratch(self.network)
        self._changes = no_changes(len(self.network.residual))

    def _update(self, landing: Landing) -> None:
        update_kernels(
            self.kernel, self.network, self.sliding, landing, self._changes, self._scratch.span
        )
