"""Steps that follow only the watched pairs: the same recursion, at a cost free of the width.

Let s⁰ be the activations when the epoch opens, Θ⁰ their kernel, and Vₚ = aₖ·Kᵢ ∘ s⁰ₖ for the
watched pair p = (k, i). While no other pair flips, with gₚ = (sₚ − s⁰ₚ)·uᵢ, a step is

    Δzₚ = Vₚ·u + aₖ Σ K[i, i′]·gₚ′         over the watched pairs p′ of neuron k,
    Δr  = Θ⁰u + Σₚ aₖ·gₚ·Vₚ + aₖ·(Δrelu(zₚ) − s⁰ₚ·Δzₚ) in entry i.
"""

from typing import NamedTuple

import numpy as np

from sweep.core.arrays import Floats
from sweep.core.compiling.jit import inner
from sweep.core.compiling.lanes import (
    HALF,
    LANES,
    Lanes,
    add_padded,
    add_product,
    gather,
    load_padded,
    repeated,
    scatter,
    store_padded,
    total,
    totals,
)
from sweep.core.compiling.vectors import (
    add_multiple,
    aligned_empty,
    aligned_zeros,
    dot,
    fill,
    padded,
    unsigned,
)
from sweep.core.model.activations import if_active, relu_change
from sweep.core.model.network import Network
from sweep.core.stepping.movement import Push
from sweep.core.stepping.screening.epoch import Epoch, Path, panel_from
from sweep.core.stepping.screening.siblings import moves_by_siblings
from sweep.core.stepping.screening.tally import Tally, make_tally, sums_of
from sweep.core.stepping.stepper import Pause


class Walker(NamedTuple):
    """The state from step to step, and room for one step's work."""

    residual: Floats  #: (M,)
    closing: Floats  #: zₚ, (P,)
    sums: Floats  #: the `totals` of `Path`
    shift: Floats  #: the Δzₚ, and then Tᵀu, (P + M,)
    along: Floats  #: for each row of the matrix, eight parts of its product with the factors
    unforeseen: Tally  #: the aₖ·(Δrelu(zₚ) − s⁰ₚ·Δzₚ)
    history: Floats  #: M zeros, and then the `history` of `Path`, flattened


@inner(allocates=True)
def walk(network: Network, epoch: Epoch, budget: float, pause: Pause, losses: Floats) -> Path:
    """Step until `losses` is full, the arc passes `budget` or `pause` says to stop."""
    samples, pairs, most = len(network.residual), len(epoch.weight), len(losses)
    rows, columns = padded(samples), pairs + padded(samples)
    walker = Walker(
        aligned_zeros(rows),
        aligned_zeros(pairs),
        aligned_zeros(columns),
        aligned_empty(columns),
        aligned_zeros(LANES * rows),
        make_tally(epoch.sample, samples),
        aligned_empty(rows + most * columns),
    )
    speeds = aligned_empty(most)
    steps, arc = keep_stepping(network, epoch, walker, budget, pause, speeds, losses)
    residual, closing, sums, spare, _, _, history = walker
    push = Push(sums[pairs:], epoch.neuron, epoch.sample, sums[: epoch.watched])
    taken = history[rows : rows + steps * columns].reshape(steps, columns)
    return Path(taken, speeds[:steps], arc, push, spare, sums, residual, closing)


@inner()
def keep_stepping(
    network: Network,
    epoch: Epoch,
    walker: Walker,
    budget: float,
    pause: Pause,
    speeds: Floats,
    losses: Floats,
) -> tuple[int, float]:
    """The steps of `walk`. It returns their number and their arc."""
    add_multiple(walker.residual, 1.0, network.residual)
    add_multiple(walker.closing, 1.0, epoch.opening)
    fill(walker.history[: len(walker.residual)], 0.0)
    ceiling, square = pause.ceiling, dot(network.residual, network.residual)
    steps, arc = 0, 0.0
    while steps < len(losses) and arc <= budget:
        speeds[steps] = speed = network.time_step * np.sqrt(square)
        arc += speed
        square = take_step(epoch, walker, network.time_step, steps)
        losses[steps] = loss = square / len(network.residual)
        steps += 1
        ceiling *= pause.factor
        if not pause.floor < loss <= ceiling:
            break
    return steps, arc


@inner()
def take_step(epoch: Epoch, walker: Walker, time_step: float, step: int) -> float:
    """Fill in a row of the history, move the pairs and the residual, and return ‖r‖²."""
    residual, closing, sums, shift, along, unforeseen, history = walker
    pairs, row = len(closing), len(residual) + step * len(shift)
    factors = history[row : row + len(shift)]
    for i in range(0, len(residual), LANES):
        push = -time_step * load_padded(residual, i)
        store_padded(factors, pairs + i, push)
        add_padded(sums, pairs + i, push)
        store_padded(shift, pairs + i, 0.0)
    for pair in range(0, pairs, LANES):
        now = if_active(load_padded(closing, pair), load_padded(epoch.weight, pair))
        flipped = time_step * (load_padded(epoch.opening_weight, pair) - now)
        factor = flipped * gather(residual, epoch.sample, pair)
        store_padded(factors, pair, factor)
        add_padded(sums, pair, factor)
        store_padded(shift, pair, load_padded(epoch.own_product, pair) * factor)

    multiply_both_ways(epoch, factors, shift, along, step % 2)
    for block in range(pairs // LANES):
        pair = LANES * block
        by_siblings = moves_by_siblings(epoch.siblings, block, history, row + pair)
        value, move = load_padded(closing, pair), load_padded(shift, pair) + by_siblings
        store_padded(closing, pair, value + move)
        change = load_padded(epoch.weight, pair) * relu_change(value, move)
        foreseen = load_padded(epoch.opening_weight, pair) * move
        scatter(unforeseen.table, unforeseen.slot, pair, change - foreseen)

    squares = repeated(0.0)
    for group in range(len(residual) // LANES):
        i = LANES * group
        foreseen = load_padded(shift, pairs + i) + totals(along, LANES * i)
        value = load_padded(residual, i) + foreseen + sums_of(unforeseen, group)
        store_padded(residual, i, value)
        squares = add_product(squares, value, value)
    return total(squares)


@inner()
def multiply_both_ways(
    epoch: Epoch, factors: Floats, shift: Floats, along: Floats, backward: int
) -> None:
    """Add matrixᵀ·u to `shift`, and put matrix·factors in `along`, in one reading of the matrix.

    Every other step reads it `backward`, and so begins with the panels that are still in the cache.
    """
    pairs, panels, count = len(epoch.weight), epoch.panels, (epoch.samples + HALF - 1) // HALF
    for turn in range(count):
        top = HALF * (count - 1 - turn if backward else turn)
        u0, u1 = factors[unsigned(pairs + top)], factors[unsigned(pairs + top + 1)]
        u2, u3 = factors[unsigned(pairs + top + 2)], factors[unsigned(pairs + top + 3)]
        # The four rows' sums have a name each, so that they stay in registers.
        s0 = s1 = s2 = s3 = repeated(0.0)
        place, column = panel_from(top, pairs), 0
        while column <= pairs + top:
            f, down = load_padded(factors, column), load_padded(shift, column)
            s0, down = add_row(load_padded(panels, place), f, u0, s0, down)
            s1, down = add_row(load_padded(panels, place + LANES), f, u1, s1, down)
            s2, down = add_row(load_padded(panels, place + 2 * LANES), f, u2, s2, down)
            s3, down = add_row(load_padded(panels, place + 3 * LANES), f, u3, s3, down)
            store_padded(shift, column, down)
            place, column = place + HALF * LANES, column + LANES
        store_padded(along, LANES * top, s0)
        store_padded(along, LANES * (top + 1), s1)
        store_padded(along, LANES * (top + 2), s2)
        store_padded(along, LANES * (top + 3), s3)


@inner()
def add_row(
    row: Lanes, factors: Lanes, push: float, along: Lanes, down: Lanes
) -> tuple[Lanes, Lanes]:
    """Add eight entries of a row to the sum along the row, and to the sums down the columns."""
    return add_product(along, row, factors), add_product(down, row, push)
