"""Which (neuron, sample) pairs the next epoch should follow. A wrong guess costs only time.

Time is measured as arc length, Σ‖u‖, along which every Z moves almost in a straight line.
A pair is numbered neuron·m + sample, and lists of pairs are sorted.
"""

import math

import numpy as np

from sweep.core.arrays import Floats, Integers
from sweep.core.epoch import Epoch, Path
from sweep.core.jit import compiled, dot
from sweep.core.network import Network


@compiled
def jumps(network: Network) -> Floats:
    """For each sample, about how far from zero a sliding pair strays, in units of |aₖ|."""
    residual = network.residual
    typical = math.sqrt(dot(residual, residual) / len(residual))
    sizes = np.empty(len(residual))
    for i in range(len(residual)):
        sizes[i] = network.step_size * network.products[i, i] * (abs(residual[i]) + typical)
    return sizes


@compiled
def guess_watched(
    network: Network, arc: float, last_arc: float, caution: float, room: Integers
) -> int:
    """Put in `room` the pairs that may reach zero within `arc`, and count them.

    Each Z is extrapolated along its last movement, with margins for the turning of the push
    and for flips on the same neuron. The count is len(room) if they do not fit.
    """
    preactivations, shift, products = network.preactivations, network.last_shift, network.products
    residual, output = network.residual, network.output
    samples = len(residual)
    stretch = arc / last_arc
    scale = arc / math.sqrt(dot(residual, residual))
    margin, slack, jump = np.zeros(samples), np.empty(samples), jumps(network)
    for other in range(samples):
        turn = 1.3 * arc * network.last_turn[other] * (1 + stretch)
        for sample in range(samples):
            margin[sample] += (products[other, sample] * turn) ** 2
    for sample in range(samples):
        margin[sample] = caution * math.sqrt(margin[sample]) + jump[sample] / 2

    count = 0
    for neuron in range(len(output)):
        weight = abs(output[neuron])
        close = 0
        for sample in range(samples):
            value = preactivations[neuron, sample]
            ahead = value + stretch * shift[neuron, sample]
            slack[sample] = (ahead if value >= 0 else -ahead) - weight * margin[sample]
            close += slack[sample] <= 0
        if close == 0:
            continue
        if count + samples >= len(room):
            return len(room)
        # A flip changes the course of the neuron's other pairs, which may then flip in turn.
        first = count
        for sample in range(samples):
            room[count] = sample
            count += slack[sample] <= 0
        for index in range(first, count):
            flipping = room[index]
            sliding = math.isinf(shift[neuron, flipping])  # and so strays by a step or two
            swing = weight * abs(residual[flipping]) * (2 * network.step_size if sliding else scale)
            for sample in range(samples):
                slack[sample] -= swing * abs(products[flipping, sample])
        count = first
        for sample in range(samples):
            room[count] = neuron * samples + sample
            count += slack[sample] <= 0
    return count


@compiled
def note_course(network: Network, epoch: Epoch, path: Path) -> None:
    """Turn a proposed path's movement into the course that the next guess extrapolates."""
    history, shift, products = path.history, network.last_shift, network.products
    steps, pairs, samples = len(history), len(path.flipped_push), len(products)
    # The last quarter stands for the end, as single steps are noisy with chatter.
    arc = path.speeds[3 * steps // 4 :].sum()
    for i in range(samples):
        network.last_turn[i] = -path.pushed[i] / path.arc
    for step in range(3 * steps // 4, steps):
        for i in range(samples):
            network.last_turn[i] += history[step, np.uint64(pairs + i)] * (1 / arc)

    for pair in range(len(epoch.neuron)):
        k, i = epoch.neuron[pair], epoch.sample[pair]
        flipped = int(path.closing[pair] >= 0) - int(epoch.opening[pair] >= 0)
        if not flipped and not path.flipped_push[pair]:
            continue
        early, late = steps // 3 + 1, steps - steps // 3 - 1
        if flips_between(history, pair, 0, early) and flips_between(history, pair, late, steps):
            # It slid all along. An infinite speed toward zero keeps it watched.
            shift[k, i] = -math.inf if path.closing[pair] >= 0 else math.inf
        else:
            # The neuron will move as if the pair had had its new activation from the opening.
            missing = flipped * epoch.weight[pair] * path.pushed[i] - path.flipped_push[pair]
            for other in range(samples):
                shift[k, other] += missing * products[i, other]


@compiled
def flips_between(history: Floats, pair: int, first: int, last: int) -> bool:
    for step in range(first + 1, last):
        if (history[step, pair] == 0) != (history[first, pair] == 0):
            return True
    return False
