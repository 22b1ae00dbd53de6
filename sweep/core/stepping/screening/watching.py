"""Which (neuron, sample) pairs the next epoch should follow. A wrong guess costs only time.

Time is measured as arc length, Σ‖u‖, along which every Z moves almost in a straight line.
"""

import math
from typing import NamedTuple

import numpy as np

from sweep.core.arrays import Floats
from sweep.core.compiling.jit import inner
from sweep.core.compiling.lanes import (
    LANES,
    Bits,
    above,
    add_product,
    at_least,
    count_bits,
    load,
    load_padded,
    lowest_bit,
    repeated,
    store,
    store_padded,
    where,
)
from sweep.core.compiling.vectors import add_multiple, dot, signed
from sweep.core.model.marks import Marks, mark, no_marks, unmark_all
from sweep.core.model.network import Network
from sweep.core.stepping.movement import Move, empty_move
from sweep.core.stepping.screening.epoch import Epoch, Path
from sweep.core.stepping.screening.scratch import Scratch, empty_scratch

#: A pair slides if it flips both in an epoch's first steps and in its last, up to so many.
LONGEST_WINDOW = 32


class Trend(NamedTuple):
    """Where the last epoch or dense step was heading, for the next guess to extrapolate."""

    move: Move  #: the last one that was worked out; the next is worked out in its arrays
    turn: Floats  #: the direction of u at the end, less its mean direction, (m,)
    sliding: Marks  #: the pairs that flipped back and forth all along
    watched: Marks  #: the last guess; the next is made in its place
    scratch: Scratch


def empty_trend(network: Network) -> Trend:
    turn = np.zeros(len(network.residual))
    return Trend(
        empty_move(network), turn, no_marks(network), no_marks(network), empty_scratch(len(turn))
    )


@inner()
def find_jumps(network: Network, jumps: Floats) -> None:
    """For each sample, about how far from zero a sliding pair strays, in units of |aₖ|."""
    residual = network.residual
    typical = math.sqrt(dot(residual, residual) / len(residual))
    for i in range(len(residual)):
        jumps[i] = network.time_step * network.products[i, i] * (abs(residual[i]) + typical)


@inner()
def guess_watched(
    network: Network, trend: Trend, arc: float, last_arc: float, caution: float
) -> int:
    """Mark in `trend.watched` the pairs that may reach zero within `arc`, and count them.

    Each Z is extrapolated along its last movement, with margins for the turning of the push
    and for flips on the same neuron.
    """
    products, samples, stretch = network.products, len(network.residual), arc / last_arc
    margin, jumps = trend.scratch.first, trend.scratch.second
    for i in range(0, samples, LANES):
        squares = repeated(0.0)
        for other in range(samples):
            swerve = trend.turn[other] * load(products, (other, i), 0.0)
            squares = add_product(squares, swerve, swerve)
        store_padded(margin, i, squares)
    find_jumps(network, jumps)
    turning = 1.3 * caution * arc * (1 + stretch)
    for sample in range(samples):
        margin[sample] = turning * math.sqrt(margin[sample]) + 0.8 * jumps[sample]
    return mark_close(network, trend, arc, stretch, margin, trend.scratch.second)


@inner()
def mark_close(
    network: Network, trend: Trend, arc: float, stretch: float, margin: Floats, slack: Floats
) -> int:
    """Mark the pairs that `stretch` times their last movement brings within |aₖ|·margin of zero."""
    preactivations, shift, residual = network.preactivations, trend.move.shift, network.residual
    sliding, watched = trend.sliding, trend.watched
    long_flip, count = 0.6 * arc / np.sqrt(dot(residual, residual)), 0
    for neuron in range(len(preactivations)):
        weight, any_close = abs(network.output[neuron]), 0
        for byte in range(watched.shape[1]):
            at = (neuron, LANES * byte)
            value = load(preactivations, at, math.inf)
            ahead = add_product(value, stretch, load(shift, at, 0.0))
            ahead = where(at_least(value, 0.0), ahead, -ahead)
            left = add_product(ahead, -weight, load_padded(margin, LANES * byte))
            store_padded(slack, LANES * byte, left)
            watched[neuron, byte] = close = at_least(0.0, left) | sliding[neuron, byte]
            any_close |= close
        if not any_close:
            continue
        # A flip changes the direction of the neuron's other pairs, which may then flip in turn.
        for byte in range(watched.shape[1]):
            close = signed(watched[neuron, byte])
            while close:
                lane = lowest_bit(close)
                close &= close - 1
                # A sliding pair strays by a step or two, and any other for much of the arc.
                slides, flipping = sliding[neuron, byte] >> lane & 1, LANES * byte + lane
                duration = 2 * network.time_step if slides else long_flip
                swing = -weight * abs(residual[flipping]) * duration
                for i in range(0, len(slack), LANES):
                    sizes = abs(load(network.products, (flipping, i), 0.0))
                    store_padded(slack, i, add_product(load_padded(slack, i), swing, sizes))
        for byte in range(watched.shape[1]):
            watched[neuron, byte] |= at_least(0.0, load_padded(slack, LANES * byte))
            count += count_bits(watched[neuron, byte])
    return count


@inner()
def note_dense_step(network: Network, trend: Trend, push: Floats) -> float:
    """Update the trend after a dense step with this push, and return the step's arc ‖u‖."""
    unmark_all(trend.sliding)
    residual = network.residual
    # An exact fit divides by zero, which NumPy's floats bear.
    before, after = 1 / np.sqrt(dot(push, push)), 1 / np.sqrt(dot(residual, residual))
    for sample in range(len(residual)):
        trend.turn[sample] = -after * residual[sample] - before * push[sample]
    return 1 / before


@inner()
def note_epoch(network: Network, trend: Trend, epoch: Epoch, path: Path) -> None:
    """Update the trend after an epoch whose move was accepted."""
    history, steps, pairs = path.history, len(path.speeds), len(epoch.weight)
    # The last quarter stands for the end, as single steps are noisy with chatter.
    last_quarter, arc = range(3 * steps // 4, steps), 0.0
    for step in last_quarter:
        arc += path.speeds[step]
    for i in range(0, len(trend.turn), LANES):
        pushed = repeated(0.0)
        for step in last_quarter:
            pushed = pushed + load_padded(history, (step, pairs + i))
        store(trend.turn, i, pushed / arc - load_padded(path.totals, pairs + i) / path.arc)

    unmark_all(trend.sliding)
    window, slides = min(steps // 3 + 1, LONGEST_WINDOW), 0
    for pair in range(epoch.watched):
        if pair % LANES == 0:
            slides = flips_between(history, pair, 0, window)
            slides &= flips_between(history, pair, steps - window, steps)
        k, i = signed(epoch.neuron[pair]), signed(epoch.sample[pair])
        flipped = int(path.closing[pair] >= 0) - int(epoch.opening[pair] >= 0)
        if slides >> pair % LANES & 1:
            mark(trend.sliding, k, i)
        elif flipped or path.totals[pair]:
            # The neuron will move as if the pair had had its new activation from the opening.
            missing = flipped * epoch.weight[pair] * path.totals[pairs + i] - path.totals[pair]
            add_multiple(trend.move.shift[k], missing, network.products[i])


@inner()
def flips_between(history: Floats, pair: int, first: int, last: int) -> Bits:
    """Which of eight pairs had both activations in the steps from `first` to before `last`."""
    ever, always = 0, -1
    for step in range(first, last):
        flipped = above(abs(load_padded(history, (step, pair))), 0.0)
        ever, always = ever | flipped, always & flipped
    return ever & ~always
