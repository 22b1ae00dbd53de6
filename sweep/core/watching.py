"""Which (neuron, sample) pairs the next epoch should follow. A wrong guess costs only time.

Time is measured as arc length, Σ‖u‖, along which every Z moves almost in a straight line.
A pair is numbered neuron·m + sample, and lists of pairs are sorted.
"""

import math

import numpy as np

from sweep.core.arrays import Integers
from sweep.core.jit import compiled
from sweep.core.network import Network, dot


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
    scale = -arc / math.sqrt(dot(residual, residual))
    margin, slack = np.zeros(samples), np.empty(samples)
    for other in range(samples):
        turn = (scale * residual[other] - stretch * network.last_push[other]) * (1 + stretch)
        for sample in range(samples):
            margin[sample] += (products[other, sample] * turn) ** 2
    for sample in range(samples):
        margin[sample] = caution * math.sqrt(margin[sample])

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
        first = done = count
        while count - first < close:
            for sample in range(samples):
                room[count] = sample
                count += (slack[sample] <= 0) & (slack[sample] > -math.inf)
            if count == done:
                break
            for flipping in room[done:count]:
                swing = weight * abs(scale * residual[flipping])
                slack[flipping] = -math.inf
                close = 0
                for sample in range(samples):
                    slack[sample] -= swing * abs(products[flipping, sample])
                    close += slack[sample] <= 0
            done = count
        count = first
        for sample in range(samples):
            room[count] = neuron * samples + sample
            count += slack[sample] <= 0
    return count
