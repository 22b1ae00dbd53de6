"""The proof, after an epoch, that no unwatched pair touched zero at any of its steps.

Let θ be the fraction of the epoch's arc walked. A quantity bends by b if it stays within
θ(1 − θ)·b of the chord between its two ends. Bends add, and a sum of steps bends by at most
arc × the range of its speeds. A Z that bends by b keeps its sign if its ends z₀ and z₁ share
one and √|z₀| + √|z₁| > √b.
"""

import math

import numpy as np

from sweep.core.arrays import Floats, Integers
from sweep.core.epoch import Path
from sweep.core.jit import compiled
from sweep.core.network import Network


@compiled
def add_missed(network: Network, watched: Integers, path: Path, room: Integers) -> int:
    """Put in `room` the watched pairs and all that may have touched zero unseen; count them.

    The count is len(room) if they do not fit.
    """
    preactivations, shift, products = network.preactivations, network.last_shift, network.products
    samples = len(products)
    steady_bend, flipping_bend = bends(path)
    common, own = np.zeros(samples), np.zeros(samples)
    for other in range(samples):
        for sample in range(samples):
            common[sample] += abs(products[other, sample]) * steady_bend[other]

    count = last = 0
    for neuron in range(len(preactivations)):
        if count + samples >= len(room):
            return len(room)
        weight, first, base = abs(network.output[neuron]), last, neuron * samples
        while last < len(watched) and watched[last] < base + samples:
            other = watched[last] - base
            for sample in range(samples):
                own[sample] += abs(products[other, sample]) * flipping_bend[other]
            own[other] = math.inf  # marks the pair as watched
            last += 1

        clear = 0
        for sample in range(samples):
            before = preactivations[neuron, sample]
            after = before + shift[neuron, sample]
            bend = weight * (common[sample] + own[sample])
            clear += (before * after > 0) & (abs(before + after) > bend)
        if clear == samples:
            continue
        if clear == samples - (last - first):
            for index in range(first, last):
                room[count] = watched[index]
                count += 1
        else:
            for sample in range(samples):
                room[count] = base + sample
                before = preactivations[neuron, sample]
                after = before + shift[neuron, sample]
                span = abs(before + after) + 2 * math.sqrt(abs(before * after))
                if own[sample] == math.inf or not before * after > 0:
                    count += 1
                elif not span > weight * (common[sample] + own[sample]):
                    count += not retrace(network, path, neuron, sample, weight * own[sample])
        for sample in range(samples):
            own[sample] = 0.0
    return count


@compiled
def bends(path: Path) -> tuple[Floats, Floats]:
    """How much each entry of Σu bends, and how much its sum over any subset of the steps can."""
    pushes, speeds, arc = path.pushes, path.speeds, path.arc
    samples = pushes.shape[1]
    # Rows: the distance from the chord, the bend, and the most speed forward and backward.
    record = np.zeros((4, samples))
    walked = 0.0
    for step in range(len(speeds)):
        walked += speeds[step]
        spread = walked / arc * (1 - walked / arc)
        to_bend = 1 / spread if step < len(speeds) - 1 else 0.0
        fraction, to_arc = speeds[step] / arc, arc / speeds[step]
        for i in range(samples):
            record[0, i] += pushes[step, i] - fraction * path.pushed[i]
            record[1, i] = np.fmax(record[1, i], abs(record[0, i]) * to_bend)
        for i in range(samples):
            record[2, i] = np.fmax(record[2, i], pushes[step, i] * to_arc)
            record[3, i] = np.fmax(record[3, i], -pushes[step, i] * to_arc)
    for i in range(samples):
        record[2, i] += record[3, i]
    return record[1], record[2]


@compiled
def retrace(network: Network, path: Path, neuron: int, sample: int, bend: float) -> bool:
    """Whether a pair kept its sign, following it step by step.

    Its movement is exact but for the flips of its neuron's watched pairs, which bend by `bend`.
    """
    samples = len(path.pushed)
    response = np.empty(samples)
    value = network.preactivations[neuron, sample]
    from_flips = network.last_shift[neuron, sample]
    for other in range(samples):
        active = network.preactivations[neuron, other] >= 0
        response[other] = network.output[neuron] * network.products[sample, other] * active
        from_flips -= response[other] * path.pushed[other]
    side, fraction = math.copysign(1.0, value), 0.0
    for step in range(len(path.speeds)):
        move = 0.0
        for other in range(samples):
            move += response[other] * path.pushes[step, other]
        value += move
        fraction += path.speeds[step] / path.arc
        if not side * (value + fraction * from_flips) > fraction * (1 - fraction) * bend:
            return False
    return True
