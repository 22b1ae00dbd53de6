"""Which (neuron, sample) pairs the next epoch should follow. A wrong guess costs only time.

Time is measured as arc length, Σ‖u‖, along which every Z moves almost in a straight line.
A pair is numbered neuron·m + sample, and lists of pairs are sorted.
"""

import math
from typing import NamedTuple

import numpy as np

from sweep.core.arrays import Booleans, Floats, Integers
from sweep.core.jit import compiled, dot
from sweep.core.model.network import Network
from sweep.core.stepping.dense import Move, empty_move
from sweep.core.stepping.screening.epoch import Epoch, Path


class Trend(NamedTuple):
    """Where the last epoch or dense step was heading, for the next guess to extrapolate."""

    move: Move  #: the last one that was worked out; the next is worked out in its arrays
    turn: Floats  #: the direction of u at the end, less its mean direction, (m,)
    sliding: Booleans  #: the (width, m) pairs that flipped back and forth all along


def empty_trend(network: Network) -> Trend:
    sliding = np.zeros(network.preactivations.shape, np.bool_)
    return Trend(empty_move(network), np.zeros(len(network.residual)), sliding)


@compiled
def jumps(network: Network) -> Floats:
    """For each sample, about how far from zero a sliding pair strays, in units of |aₖ|."""
    residual = network.residual
    typical = math.sqrt(dot(residual, residual) / len(residual))
    sizes = np.empty(len(residual))
    for i in range(len(residual)):
        sizes[i] = network.time_step * network.products[i, i] * (abs(residual[i]) + typical)
    return sizes


@compiled
def guess_watched(
    network: Network, trend: Trend, arc: float, last_arc: float, caution: float, room: Integers
) -> int:
    """Put in `room` the pairs that may reach zero within `arc`, and count them.

    Each Z is extrapolated along its last movement, with margins for the turning of the push
    and for flips on the same neuron. The count is len(room) if they do not fit.
    """
    preactivations, shift, products = network.preactivations, trend.move.shift, network.products
    residual, output, sliding = network.residual, network.output, trend.sliding
    samples = len(residual)
    stretch = arc / last_arc
    scale = arc / math.sqrt(dot(residual, residual))
    margin, slack, jump = np.zeros(samples), np.empty(samples), jumps(network)
    for other in range(samples):
        turn = 1.3 * arc * trend.turn[other] * (1 + stretch)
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
            room_left = (ahead if value >= 0 else -ahead) - weight * margin[sample]
            slack[sample] = 0.0 if sliding[neuron, sample] else room_left
            close += slack[sample] <= 0
        if close == 0:
            continue
        if count + samples >= len(room):
            return len(room)
        # A flip changes the direction of the neuron's other pairs, which may then flip in turn.
        first = count
        for sample in range(samples):
            room[count] = sample
            count += slack[sample] <= 0
        for index in range(first, count):
            flipping = room[index]
            # A sliding pair strays by a step or two, and any other for the whole arc.
            duration = 2 * network.time_step if sliding[neuron, flipping] else scale
            swing = weight * abs(residual[flipping]) * duration
            for sample in range(samples):
                slack[sample] -= swing * abs(products[flipping, sample])
        count = first
        for sample in range(samples):
            room[count] = neuron * samples + sample
            count += slack[sample] <= 0
    return count


@compiled
def note_dense_step(network: Network, trend: Trend, push: Floats) -> float:
    """Update the trend after a dense step with this push, and return the step's arc ‖u‖."""
    residual = network.residual
    # An exact fit divides by zero, which NumPy's floats bear.
    before, after = 1 / np.sqrt(dot(push, push)), 1 / np.sqrt(dot(residual, residual))
    for sample in range(len(push)):
        trend.turn[sample] = -after * residual[sample] - before * push[sample]
    return 1 / before


@compiled
def note_epoch(network: Network, trend: Trend, epoch: Epoch, path: Path) -> None:
    """Update the trend after an epoch whose move was accepted."""
    history, shift, products = path.history, trend.move.shift, network.products
    steps, pairs, samples = len(history), len(path.flipped_push), len(products)
    # The last quarter stands for the end, as single steps are noisy with chatter.
    arc = path.speeds[3 * steps // 4 :].sum()
    for i in range(samples):
        trend.turn[i] = -path.pushed[i] / path.arc
    for step in range(3 * steps // 4, steps):
        for i in range(samples):
            trend.turn[i] += history[step, np.uint64(pairs + i)] * (1 / arc)

    for pair in range(len(epoch.neuron)):
        k, i = epoch.neuron[pair], epoch.sample[pair]
        flipped = int(path.closing[pair] >= 0) - int(epoch.opening[pair] >= 0)
        if not flipped and not path.flipped_push[pair]:
            continue
        early, late = steps // 3 + 1, steps - steps // 3 - 1
        if flips_between(history, pair, 0, early) and flips_between(history, pair, late, steps):
            trend.sliding[k, i] = True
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
