"""Which (neuron, sample) pairs an epoch must follow: a guess before it, and a proof after it.

Time is measured as arc length, Σ‖u‖, along which every Z moves almost in a straight line.
A pair is numbered neuron·m + sample, and lists of pairs are sorted.
"""

import math

import numpy as np

from sweep.core.arrays import Floats, Integers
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


@compiled
def add_missed(
    network: Network, watched: Integers, least: Floats, most: Floats, room: Integers
) -> int:
    """Put in `room` the watched pairs and all that may have touched zero unseen; count them.

    Over the proposed epoch, arc·u/‖u‖ stayed between `least` and `most`. So the speed of an
    unwatched Z stayed in an interval of some length B, and at the fraction θ of the arc, Z
    was within θ(1 − θ)·B of its chord. It kept its sign if its two ends z₀ and z₁ share one
    and √|z₀| + √|z₁| > √B.
    """
    preactivations, shift, products = network.preactivations, network.last_shift, network.products
    output = network.output
    samples = len(least)
    steady, swing = np.zeros(samples), np.empty(samples)
    bound = np.empty(samples)
    for other in range(samples):
        # A watched pair's share of the push also takes the value 0.
        swing[other] = max(least[other], 0.0) - min(most[other], 0.0)
        for sample in range(samples):
            steady[sample] += abs(products[other, sample]) * (most[other] - least[other])

    count = last = 0
    for neuron in range(len(output)):
        if count + samples >= len(room):
            return len(room)
        weight, first = abs(output[neuron]), last
        for sample in range(samples):
            bound[sample] = steady[sample]
        while last < len(watched) and watched[last] < (neuron + 1) * samples:
            other = watched[last] - neuron * samples
            for sample in range(samples):
                bound[sample] += abs(products[other, sample]) * swing[other]
            last += 1
        for index in range(first, last):
            bound[watched[index] - neuron * samples] = -1.0

        doubtful = 0
        for sample in range(samples):
            before = preactivations[neuron, sample]
            after = before + shift[neuron, sample]
            safe = (before * after > 0) & (abs(before + after) > weight * bound[sample])
            doubtful += (bound[sample] >= 0) & (not safe)
        if doubtful == 0:
            for index in range(first, last):
                room[count] = watched[index]
                count += 1
            continue
        for sample in range(samples):
            before = preactivations[neuron, sample]
            after = before + shift[neuron, sample]
            span = abs(before + after) + 2 * math.sqrt(abs(before * after))
            if bound[sample] < 0 or not (before * after > 0 and span > weight * bound[sample]):
                room[count] = neuron * samples + sample
                count += 1
    return count
