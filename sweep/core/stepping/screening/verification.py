"""The proof, after an epoch, that no unwatched pair touched zero at any of its steps.

At the fraction θ of the epoch's arc, a pair's Z is within θ(1 − θ)·bend + stray of the chord
between its ends z₀ and z₁. The bend comes from the turning of the push, and the stray from the
flips of its neuron's watched pairs. Let both ends clear the stray on one side of zero, by p
and q ≥ p. Then Z kept its sign if (√p + √q)² > bend, and so if 3p + q > bend. Any other pair is
retraced step by step.

The path was walked as if no unwatched pair flipped. It is therefore true up to the first such
flip, which it shows; so a path that shows none is true throughout.
"""

import math

import numpy as np

from sweep.core.arrays import Floats, Integers
from sweep.core.jit import compiled, compiled_sums, set_apart
from sweep.core.model.network import Network
from sweep.core.stepping.screening.epoch import Path


@compiled
def add_missed(
    network: Network, watched: Integers, path: Path, shift: Floats, room: Integers
) -> int:
    """Put in `room` the watched pairs and all others that touched zero, and count them.

    `shift` is the proposed change of Z. The count is len(room) if they do not fit.
    """
    preactivations, products = network.preactivations, network.products
    samples = len(products)
    pair_strays, push_bends = deviations(path)
    bend, stray = np.zeros(samples), np.zeros(samples)
    for other in range(samples):
        for sample in range(samples):
            bend[sample] += abs(products[other, sample]) * push_bends[other]

    count = last = 0
    for neuron in range(len(preactivations)):
        if count + samples >= len(room):
            return len(room)
        weight, first, base = abs(network.output[neuron]), last, neuron * samples
        while last < len(watched) and watched[last] < base + samples:
            other = watched[last] - base
            for sample in range(samples):
                stray[sample] += abs(products[other, sample]) * pair_strays[last]
            stray[other] = math.inf  # a watched pair never counts as clear
            last += 1

        clear = 0
        for i in range(samples):
            clear += is_clear(
                preactivations[neuron, i], shift[neuron, i], weight * bend[i], stray[i]
            )
        if clear == samples:
            continue
        following = first
        for i in range(samples):
            if following < last and watched[following] == base + i:
                following += 1
            elif (
                # The first test spares the second where only the watched pairs were not clear.
                clear == samples - (last - first)
                or is_clear(preactivations[neuron, i], shift[neuron, i], weight * bend[i], stray[i])
                or retrace(network, path, base + i, shift[neuron, i], watched, first, last)
            ):
                continue
            room[count] = base + i
            count += 1
        for i in range(samples):
            stray[i] = 0.0
    return count


@compiled
def is_clear(before: float, move: float, bend: float, stray: float) -> bool:
    """The test 3p + q > bend, for a pair that went from `before` to `before` + `move`."""
    side = math.copysign(1.0, before)
    start, end = side * before - stray, side * (before + move) - stray
    return (start > 0) & (end > 0) & (start + end + 2 * (start if start < end else end) > bend)


@compiled
def deviations(path: Path) -> tuple[Floats, Floats]:
    """How far each aₖ·Σgₚ strayed from its chord, and how much each entry of Σu bent."""
    history, speeds = path.history, path.speeds
    flipped_push, pushed = path.flipped_push, path.pushed
    pairs, samples = len(flipped_push), len(pushed)
    pair_gaps, strays = np.zeros(pairs), np.zeros(pairs)
    push_gaps, bends = np.zeros(samples), np.zeros(samples)
    walked = 0.0
    for step in range(len(speeds) - 1):
        fraction = speeds[step] / path.arc
        walked += fraction
        to_bend = 1 / abs(walked * (1 - walked))
        for pair in range(pairs):
            pair_gaps[pair] = gap = (
                pair_gaps[pair] + history[step, pair] - fraction * flipped_push[pair]
            )
            strays[pair] = np.fmax(abs(gap), strays[pair])
        for i in range(samples):
            push_gaps[i] += history[step, np.uint64(pairs + i)] - fraction * pushed[i]
            bends[i] = np.fmax(bends[i], abs(push_gaps[i]) * to_bend)
    return strays, bends


@compiled_sums
def retrace(
    network: Network, path: Path, pair: int, shift: float, watched: Integers, first: int, last: int
) -> bool:
    """Whether a pair kept its activation throughout; watched[first:last] are on its neuron."""
    samples, pairs = len(path.pushed), len(path.flipped_push)
    neuron, sample = pair // samples, pair % samples
    response, value = set_apart(samples), network.preactivations[neuron, sample]
    products, was_active = network.products[sample], value >= 0
    for other in range(samples):
        active = network.preactivations[neuron, other] >= 0
        response[other] = network.output[neuron] * products[other] * active
    history = path.history
    for step in range(len(history)):
        move = 0.0
        for other in range(samples):
            move += response[other] * history[step, np.uint64(pairs + other)]
        for sibling in range(first, last):
            move += products[watched[sibling] - neuron * samples] * history[step, sibling]
        value += move
        if not (value >= 0 if was_active else value < 0):
            return False
    # The rebuilt Z must agree, as rounding could leave it on the other side.
    value = network.preactivations[neuron, sample] + shift
    return (value >= 0) == was_active
