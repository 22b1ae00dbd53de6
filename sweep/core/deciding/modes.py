"""The modes along which a converged run's residual can still decay."""

import math
from dataclasses import dataclass

import numpy as np

from sweep.core.arrays import Booleans, Floats
from sweep.core.deciding.certificate import MARGIN
from sweep.core.deciding.pinning import IN_SPAN, pin
from sweep.core.model.network import Network
from sweep.core.spectra import extreme_eigenvalues

#: Labels whose part along a mode is below this share of their norm have none, up to rounding.
NO_PART = 1e-12
#: Unit vectors that span this volume are linearly independent, whatever the rounding.
LEAST_VOLUME = 1e-6


@dataclass(frozen=True, eq=False)
class Modes:
    """The eigenvectors of Θ_low, the kernel with the uncertain pairs pinned at zero.

    A step multiplies the residual along a mode by 1 − gain, where the gain is h times the
    eigenvalue. So it shrinks that part of the loss by gain·(2 − gain).
    """

    uncertain: Booleans  #: the (width, m) pairs that may yet reach zero
    tangled: Booleans  #: the neurons whose uncertain inputs may be linearly dependent
    least_shrink: float  #: the least share of its loss that a decaying mode loses in a step
    undamped: Floats  #: the other modes, as columns
    top_gain: float  #: a bound on the largest gain, however the uncertain pairs flip

    @property
    def any_undamped(self) -> bool:
        return self.undamped.size > 0

    @property
    def fastest_shrink(self) -> float:
        """The least share of its loss that the fastest mode loses in a step, or below 0."""
        gain = max(self.top_gain, 1.0)
        return gain * (2 - gain)


def find_modes(network: Network, uncertain: Booleans) -> Modes:
    kernel = pin(network, uncertain)
    eigenvalues, undamped = np.array(extreme_eigenvalues(kernel.low)), kernel.low[:, :0]
    least_damped = MARGIN * (eigenvalues[-1] + kernel.lost.trace())
    if not eigenvalues[0] > least_damped:
        eigenvalues, modes = np.linalg.eigh(kernel.low)
        damped = eigenvalues > least_damped
        eigenvalues, undamped = eigenvalues[damped], modes[:, ~damped]
    # As in (5) of the certificate: the slopes of ½, and at most ½ more or less on each pair.
    halfway = extreme_eigenvalues(kernel.low + kernel.lost)[1]
    top = (math.sqrt(max(halfway, 0)) + math.sqrt(kernel.chatter.max()) / 2) ** 2
    gains = (network.time_step * eigenvalues).tolist()
    least_shrink = min((gain * (2 - gain) for gain in gains), default=1.0)
    tangled = kernel.volume < LEAST_VOLUME
    return Modes(uncertain, tangled, least_shrink, undamped, network.time_step * top)


def remove_rounding(network: Network, modes: Modes, labels: Floats) -> None:
    """Restore the identities that exact descent keeps, and that steps by increments do not.

    The rounding of the early steps stays in Z and r for ever, and matters once they have shrunk
    to its size. A neuron's Z must lie in the range of X̃. And with its uncertain pairs moved to
    zero, the network's output has no part along an undamped mode, so that the residual's part is
    the labels'. Repeated labels, such as 0 and 1, often have none, and rounding would fake a stall.
    """
    inputs, preactivations = network.inputs, network.preactivations
    pinned_residual = network.residual.copy()
    # Pairs with independent inputs can break no identity of Z.
    neurons = modes.uncertain.any(axis=1) if modes.any_undamped else modes.tangled
    for neuron in np.flatnonzero(neurons):
        samples, values = modes.uncertain[neuron], preactivations[neuron]
        weights, _, rank, _ = np.linalg.lstsq(inputs[samples], values[samples], rcond=IN_SPAN)
        moves = inputs @ weights
        if rank < np.count_nonzero(samples):
            # No activation may change, as 𝒢 would then be out of date.
            restored = samples & ((moves >= 0) == (values >= 0))
            values[restored] = moves[restored]
        pinned_residual -= network.output[neuron] * (values >= 0) * moves
    if np.linalg.norm(labels @ modes.undamped) <= NO_PART * np.linalg.norm(labels):
        network.residual[:] -= modes.undamped @ (pinned_residual @ modes.undamped)
