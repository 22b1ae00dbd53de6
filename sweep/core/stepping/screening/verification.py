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

from sweep.core.arrays import Floats
from sweep.core.compiling.jit import inner
from sweep.core.compiling.lanes import (
    ALL_LANES,
    LANES,
    Bits,
    Lanes,
    above,
    add_product,
    at_least,
    greater,
    lesser,
    load,
    load_padded,
    lowest_bit,
    repeated,
    store_padded,
    where,
)
from sweep.core.compiling.vectors import dot, signed, unsigned
from sweep.core.model.marks import Marks, mark
from sweep.core.model.network import Network
from sweep.core.stepping.screening.epoch import Epoch, Path, response_of
from sweep.core.stepping.screening.scratch import Scratch


@inner()
def mark_missed(
    network: Network,
    epoch: Epoch,
    path: Path,
    shift: Floats,
    marks: Marks,
    most: int,
    scratch: Scratch,
) -> int:
    """Add to the epoch's `marks` the other pairs that touched zero, and count all that are marked.

    `shift` is the proposed change of Z. The search ends when the count reaches `most`.
    """
    preactivations, products = network.preactivations, network.products
    samples, pairs = len(products), len(epoch.weight)
    gaps, bend, response = path.gaps, scratch.first, scratch.second
    find_gaps(path, pairs)
    for i in range(0, samples, LANES):
        bent = repeated(0.0)
        for other in range(samples):
            bent = add_product(bent, abs(load(products, (other, i), 0.0)), gaps[pairs + other])
        store_padded(bend, i, bent)

    count, last = epoch.watched, 0
    for neuron in range(len(preactivations)):
        weight, first = abs(network.output[neuron]), last
        while last < epoch.watched and signed(epoch.neuron[last]) == neuron:
            last += 1
        for byte in range(marks.shape[1]):
            i, stray = LANES * byte, repeated(0.0)
            for pair in range(first, last):
                sizes = abs(load(products, (epoch.sample[pair], i), 0.0))
                stray = add_product(stray, sizes, gaps[pair])
            before = load(preactivations, (neuron, i), math.inf)
            move = load(shift, (neuron, i), 0.0)
            clear = are_clear(before, move, weight * load_padded(bend, i), stray)
            doubtful = ALL_LANES & ~(clear | marks[neuron, byte])
            while doubtful:
                sample = i + lowest_bit(doubtful)
                doubtful &= doubtful - 1
                if sample < samples and not retrace(
                    network, epoch, path, shift, (neuron, sample), (first, last), response
                ):
                    mark(marks, neuron, sample)
                    count += 1
                    if count >= most:
                        return count
    return count


@inner()
def are_clear(before: Lanes, move: Lanes, bend: Lanes, stray: Lanes) -> Bits:
    """The test 3p + q > bend, for pairs that went from `before` to `before` + `move`."""
    start = abs(before) - stray
    end = start + where(at_least(before, 0.0), move, -move)
    nearer = lesser(start, end)
    return above(nearer, 0.0) & above(add_product(start + end, 2.0, nearer), bend)


@inner()
def find_gaps(path: Path, pairs: int) -> None:
    """How far each aₖ·Σgₚ strayed from its chord, and then how much each entry of Σu bent."""
    history, per_arc = path.history, 1 / path.arc
    for column in range(0, len(path.gaps), LANES):
        slope = -per_arc * load_padded(path.totals, column)
        gap = largest = repeated(0.0)
        walked = 0.0
        for step in range(len(history) - 1):
            speed = path.speeds[unsigned(step)]
            gap = gap + add_product(load_padded(history, (step, column)), speed, slope)
            if column < pairs:
                largest = greater(abs(gap), largest)
            else:
                walked += speed * per_arc
                largest = greater(abs(gap) / abs(walked * (1 - walked)), largest)
        store_padded(path.gaps, column, largest)


@inner()
def retrace(
    network: Network,
    epoch: Epoch,
    path: Path,
    shift: Floats,
    pair: tuple[int, int],
    siblings: tuple[int, int],
    response: Floats,
) -> bool:
    """Whether a pair kept its activation throughout.

    `siblings` is the range of the watched pairs on its neuron, and `response` is room for its V.
    """
    (neuron, sample), (first, last), products = pair, siblings, network.products
    for i in range(0, len(response), LANES):
        store_padded(response, i, response_of(network, network.output[neuron], neuron, sample, i))
    value = before = network.preactivations[neuron, sample]
    for step in range(len(path.history)):
        factors = path.history[step]
        move = dot(response, factors[len(epoch.weight) :])
        for sibling in range(first, last):
            move += products[sample, epoch.sample[sibling]] * factors[sibling]
        value += move
        if not (value >= 0 if before >= 0 else value < 0):
            return False
    # The rebuilt Z must agree, as rounding could leave it on the other side.
    return (before + shift[neuron, sample] >= 0) == (before >= 0)
