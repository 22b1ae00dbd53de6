"""A proof that the loss shrinks at every later step; docs/certificate.md derives it.

It is a proof about exact descent from the computed state, evaluated in floating point with a
margin. Equation numbers here are that page's.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from sweep.core.arrays import Floats
from sweep.core.compiling.jit import compiled
from sweep.core.compiling.lanes import LANES, add_product, load, repeated, total
from sweep.core.compiling.vectors import dot
from sweep.core.deciding.pinning import PinnedKernel, pin
from sweep.core.deciding.reach import reach, rough_reach
from sweep.core.model.activations import kernel_entries
from sweep.core.model.network import Network, present_kernel
from sweep.core.model.pairs import count_within_reach, within_reach
from sweep.core.spectra import extreme_eigenvalues

#: Relative allowance for rounding in the kernels and their eigenvalues.
MARGIN = 1e-11
#: The potential that pays for the chatter is capped at θ; a larger θ gains nothing.
CAP = 3 / 8
#: No proof is tried that lets the loss overshoot its geometric bound by more than this factor.
MOST_OVERSHOOT = 1.25
#: Nor one that leaves a larger share of the pairs uncertain.
MOST_UNCERTAIN = 0.25
#: Each uncertain pair pins one of its neuron's directions. Once about this share of all directions
#: is pinned, a proof seldom succeeds. It only decides when to try.
HOPELESS_SHARE = 1 / 9
#: No proof is tried with a smaller γ, which must be positive and divides the chatter.
LEAST_SPARE = 0.01
#: The first try pins the pairs within this share of the rough reach at the present kernel's rate,
#: which is typically twice their true reach. A second pins those within this multiple of the true.
FIRST_GUESS, SECOND_GUESS = 0.9, 4 / 3

# The weights κ and ν of Young's inequality: any positive pair is sound, and the best is taken.
_KAPPA, _NU = (grid.ravel() for grid in np.meshgrid(*[np.geomspace(1e-4, 10, 18)] * 2))
_INFLATION = (1 + _NU) * (1 + _KAPPA)
_SPILL_WEIGHT = (1 + _NU) * (1 + 1 / _KAPPA) / 2


@dataclass(frozen=True, eq=False)
class Certificate:
    """t steps from now the loss is at most overshoot·(1 − shrink)ᵗ times the present one."""

    shrink: float
    overshoot: float
    reach: Floats  #: no Z[k, i] ever moves by more than |aₖ|·reach[i]


#: The processor cycles that a try may cost, given the shrink that it expects.
Allowance = Callable[[float], float]


def certify(
    network: Network,
    least_shrink: float,
    *,
    overshoot: bool,
    allowance: Allowance = lambda shrink: math.inf,
) -> Certificate | None:
    """The best certificate found, or None if it cannot shrink the loss by `least_shrink`.

    Without `overshoot` the bound has no constant in front, as a run on its envelope needs.
    """
    spectrum = extreme_eigenvalues(present_kernel(network))
    gains = [network.time_step * eigenvalue for eigenvalue in spectrum]
    shrink = min(gain * (2 - gain) for gain in gains)
    if not shrink > least_shrink:
        return None
    # A bolder guess at the reach leaves fewer pairs uncertain, but must then be met.
    guess = FIRST_GUESS * rough_reach(network, shrink)
    most = most_uncertain(network, allowance(shrink))
    for _ in range(2):
        pairs = count_within_reach(network, guess)
        if pairs > most:
            return None
        kernel = pin(network, within_reach(network, guess))
        found = contraction(network, kernel, CAP if overshoot else 0.0, least_shrink)
        if found is None or count_within_reach(network, np.maximum(found.reach, guess)) == pairs:
            return found
        guess = SECOND_GUESS * found.reach
    return None


def most_uncertain(network: Network, cycles: float) -> float:
    """How many uncertain pairs are worth pinning, if that may take so many processor cycles."""
    samples, columns = network.inputs.shape
    affordable = cycles / (samples * (samples + columns) / 6 + 300)
    return min(affordable, MOST_UNCERTAIN * network.preactivations.size)


def crowding(network: Network, least_shrink: float, allowance: Allowance) -> float:
    """About how many times too many pairs are uncertain for a try to pay. It is quick to find."""
    # The residual shrinks at least as fast as the slowest mode does.
    shrink = min(2 * present_gain(network), 1.0)
    if not shrink > least_shrink:
        return 0.0  # The try itself will fail as quickly.
    directions = len(network.output) * min(network.inputs.shape)
    bearable = HOPELESS_SHARE * directions * (1 - least_shrink / shrink)
    pairs = count_within_reach(network, FIRST_GUESS * rough_reach(network, shrink))
    return pairs / min(bearable, most_uncertain(network, allowance(shrink)))


@compiled()
def present_gain(network: Network) -> float:
    """h·rᵀΘr/rᵀr."""
    residual, sums = network.residual, repeated(0.0)
    for i in range(len(residual)):
        for j in range(0, len(residual), LANES):
            product, gram = load(network.products, (i, j), 0.0), load(network.gram, (i, j), 0.0)
            entries = kernel_entries(product, gram, network.bias_term)
            sums = add_product(sums, residual[i] * entries, load(residual, j, 0.0))
    return network.time_step * total(sums) / dot(residual, residual)


def spill(kernel: PinnedKernel) -> float:
    """δ² of (5): how far the movement of the uncertain pairs can move the residual."""
    return (math.sqrt(np.linalg.norm(kernel.lost)) + math.sqrt(kernel.chatter.max()) / 2) ** 2


def contraction(
    network: Network, kernel: PinnedKernel, cap: float, least_shrink: float = 0.0
) -> Certificate | None:
    """λmin of the matrix A of (9), if it is above `least_shrink`.

    It bounds the descent for as long as only the kernel's marked pairs flip. `cap` is θ.
    """
    gain, chatter = network.time_step * kernel.low, network.time_step * kernel.chatter
    # The residual soon lies along the slowest mode, so most failures show on it at no cost.
    heading = network.residual / math.sqrt(network.residual @ network.residual)
    typical = heading**2 @ chatter
    if 2 * heading @ gain @ heading - (0.5 - cap) * typical <= least_shrink:
        return None

    def penalty(chatter: Floats, nu: Floats) -> Floats:
        return (0.5 - cap) * chatter + (cap * chatter) ** 2 / nu

    # The weights are chosen on the slowest and the fastest mode alone.
    slow, fast = extreme_eigenvalues(gain)
    spilled = network.time_step * spill(kernel)
    spare = np.maximum(1 - spilled * _SPILL_WEIGHT, 1e-9)  # γ
    descent = np.minimum(2 * slow - _INFLATION * slow**2, 2 * fast - _INFLATION * fast**2)
    best = np.argmax(descent - penalty(typical / spare, _NU) - (spare < LEAST_SPARE))
    chatter /= spare[best]
    kept = 1 - cap * chatter.max()  # 1/B
    if spare[best] < LEAST_SPARE or kept * MOST_OVERSHOOT < 1:
        return None

    held_back = penalty(chatter, _NU[best]) + MARGIN * _INFLATION[best] * (fast + spilled)
    matrix = 2 * gain - _INFLATION[best] * gain @ gain - np.diag(held_back)
    shrink = extreme_eigenvalues(matrix)[0]
    if not shrink > least_shrink:
        return None
    return Certificate(float(shrink), float(1 / kept), reach(network, matrix, shrink))
