"""A proof that the loss shrinks at every later step; docs/certificate.md derives it.

It is a proof about exact descent from the computed state, evaluated in floating point with a
margin. Equation numbers here are that page's.
"""

import math
from dataclasses import dataclass

import numpy as np

from sweep.core.arrays import Floats
from sweep.core.kinks import PinnedKernel, pin, within_reach
from sweep.core.network import Network

#: Relative allowance for rounding in the kernels, their eigenvalues and the reach.
MARGIN = 1e-11
#: The potential that pays for the chatter is capped at θ; a larger θ gains nothing.
CAP = 3 / 8
#: No proof is tried that lets the loss overshoot its geometric bound by more than this factor.
MOST_OVERSHOOT = 1.25
#: Nor one that leaves a larger share of the pairs uncertain.
MOST_UNCERTAIN = 0.25

# The weights κ and ν of Young's inequality: any positive pair is sound, and the best is taken.
_KAPPA, _NU = (grid.ravel() for grid in np.meshgrid(*[np.geomspace(1e-4, 10, 18)] * 2))


@dataclass(frozen=True)
class Certificate:
    """t steps from now the loss is at most overshoot·(1 − shrink)ᵗ times the present one."""

    shrink: float
    overshoot: float


def certify(
    network: Network, least_shrink: float, *, overshoot: bool, step_cost: float = math.inf
) -> Certificate | None:
    """The best certificate found, or None if it cannot shrink the loss by `least_shrink`.

    Without `overshoot` the bound has no constant in front, as a run on its envelope needs.
    No search is made where further steps, at `step_cost` cycles each, would make it cheaper.
    """
    cap = CAP if overshoot else 0.0
    # A bolder supposition leaves fewer pairs uncertain, but must then be met.
    kernel = network.products * network.gram + network.bias
    extremes = network.step_size * np.linalg.eigvalsh(kernel)[[0, -1]]
    supposed = 0.6 * float(np.min(extremes * (2 - extremes)))
    for _ in range(3):
        if not supposed > 0.6 * least_shrink:
            break
        uncertain = within_reach(network, reach(network, supposed))
        pairs = np.count_nonzero(uncertain)
        cost = pairs * (len(kernel) * (len(kernel) + network.inputs.shape[1]) / 4 + 300)
        if pairs > MOST_UNCERTAIN * uncertain.size or cost > 1.5 * step_cost / supposed:
            break
        found = contraction(pin(network, uncertain), network.step_size, cap)
        if found is None or found.shrink < least_shrink:
            break
        if found.shrink >= supposed:
            return found
        supposed = 0.9 * found.shrink
    return None


def reach(network: Network, shrink: float) -> Floats:
    """How far Z[k, i] can ever move, in units of |aₖ|, under the supposition (2)."""
    steps = (1 + math.sqrt(1 - shrink)) / shrink  # Σ (1 − shrink)^(t/2)
    norm = math.sqrt(MOST_OVERSHOOT * (network.residual @ network.residual))
    row_norms = np.sqrt(np.einsum("ij,ij->i", network.products, network.products))
    return (1 + MARGIN) * network.step_size * norm * steps * row_norms


def spill(kernel: PinnedKernel) -> float:
    """δ² of (5): how far the movement of the uncertain pairs can move the residual."""
    largest = max(np.linalg.eigvalsh(kernel.lost)[-1], 0.0)
    return float(math.sqrt(largest) + math.sqrt(kernel.chatter.max()) / 2) ** 2


def contraction(kernel: PinnedKernel, step_size: float, cap: float) -> Certificate | None:
    """λmin of the matrix A of (9), which holds while only the uncertain pairs flip."""
    eigenvalues, modes = np.linalg.eigh(kernel.low)
    gains, spilled = step_size * eigenvalues, step_size * spill(kernel)
    spare = 1 - spilled * (1 + _NU) * (1 + 1 / _KAPPA) / 2  # γ
    usable = spare > 0
    if not usable.any():
        return None
    inflation, nu, spare = ((1 + _NU) * (1 + _KAPPA))[usable], _NU[usable], spare[usable]

    def descent(gain: Floats, inflation: Floats) -> Floats:
        return gain * (2 - inflation * gain)

    def penalty(chatter: Floats, nu: Floats) -> Floats:
        return (0.5 - cap) * chatter + (cap * chatter) ** 2 / nu

    # The weights are chosen on the slowest and the fastest mode alone.
    chatter = step_size * kernel.chatter
    typical = modes[:, 0] ** 2 @ chatter / spare
    slowest = np.minimum(descent(gains[0], inflation), descent(gains[-1], inflation))
    best = np.argmax(slowest - penalty(typical, nu))

    chatter /= spare[best]
    matrix = (modes * descent(gains, inflation[best])) @ modes.T
    matrix -= np.diag(penalty(chatter, nu[best]))
    shrink = np.linalg.eigvalsh(matrix)[0] - MARGIN * inflation[best] * (gains[-1] + spilled)
    kept = 1 - cap * chatter.max()
    return Certificate(float(shrink), float(1 / kept)) if kept * MOST_OVERSHOOT >= 1 else None
