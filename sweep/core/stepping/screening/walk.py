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
    eight_from,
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
)
from sweep.core.model.activations import if_active, relu_change
from sweep.core.model.network import Network
from sweep.core.stepping.movement import Push
from sweep.core.stepping.screening.epoch import Epoch, Path, strips_from
from sweep.core.stepping.screening.siblings import moves_by_siblings
from sweep.core.stepping.screening.tally import Tally, make_tally, sums_of
from sweep.core.stepping.stepper import Pause


class Walker(NamedTuple):
    """The state from step to step, and room for one step's work."""

    residual: Floats  #: (M,)
    closing: Floats  #: zₚ, (P,)
    sums: Floats  #: the `totals` of `Path`
    shift: Floats  #: the Δzₚ, and then Tᵀu, (P + M,)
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
        make_tally(epoch.sample, samples),
        aligned_empty(rows + most * columns),
    )
    speeds = aligned_empty(most)
    steps, arc = keep_stepping(network, epoch, walker, budget, pause, speeds, losses)
    residual, closing, sums, spare, _, history = walker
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
    residual, closing, sums, shift, unforeseen, history = walker
    pairs, row = len(closing), len(residual) + step * len(shift)
    factors = history[row : row + len(shift)]
    for i in range(0, len(residual), LANES):
        push = -time_step * load_padded(residual, i)
        store_padded(factors, pairs + i, push)
        add_padded(sums, pairs + i, push)
        store_padded(shift, pairs + i, 0.0)
    for pair in range(0, pairs, LANES):
        weight = -time_step * load_padded(epoch.weight, pair)
        now, then = load_padded(closing, pair), load_padded(epoch.opening, pair)
        flipped = if_active(now, weight) - if_active(then, weight)
        factor = flipped * gather(residual, epoch.sample, pair)
        store_padded(factors, pair, factor)
        add_padded(sums, pair, factor)
        store_padded(shift, pair, load_padded(epoch.own_product, pair) * factor)

    multiply_both_ways(epoch, factors, shift, residual, step % 2)
    for pair in range(0, pairs, LANES):
        by_siblings = moves_by_siblings(epoch.siblings, pair // LANES, history, row + pair)
        value, move = load_padded(closing, pair), load_padded(shift, pair) + by_siblings
        store_padded(closing, pair, value + move)
        change = relu_change(value, move) - if_active(load_padded(epoch.opening, pair), move)
        scatter(unforeseen.table, unforeseen.slot, pair, load_padded(epoch.weight, pair) * change)

    squares = repeated(0.0)
    for i in range(0, len(residual), LANES):
        change = load_padded(shift, pairs + i) + sums_of(unforeseen, i // LANES)
        value = load_padded(residual, i) + change
        store_padded(residual, i, value)
        squares = add_product(squares, value, value)
    return total(squares)


@inner()
def multiply_both_ways(
    epoch: Epoch, factors: Floats, shift: Floats, residual: Floats, backward: int
) -> None:
    """shift += matrixᵀ·u and residual += matrix·factors, in one reading of the matrix.

    Every other step reads it `backward`, and so begins with the rows that are still in the cache.
    """
    pairs, groups, nothing = len(epoch.weight), len(residual) // LANES, repeated(0.0)
    for turn in range(groups):
        top = LANES * (groups - 1 - turn if backward else turn)
        u, (upper, lower, end) = eight_from(factors, pairs + top), strips_from(top, pairs)
        first = multiply_strip(epoch.strips, upper, lower, factors, u[:HALF], shift)
        second = nothing, nothing, nothing, nothing
        if top + HALF < epoch.samples:
            second = multiply_strip(epoch.strips, lower, end, factors, u[HALF:], shift)
        add_padded(residual, top, totals(first + second))


@inner()
def multiply_strip(
    strips: Floats, place: int, end: int, factors: Floats, u: tuple[float, ...], shift: Floats
) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """Add a strip's part to `shift`, and give the sums along its four rows, lane by lane."""
    s0 = s1 = s2 = s3 = repeated(0.0)
    column = 0
    while place < end:
        f, down = load_padded(factors, column), load_padded(shift, column)
        s0, down = add_row(load_padded(strips, place), f, u[0], s0, down)
        s1, down = add_row(load_padded(strips, place + LANES), f, u[1], s1, down)
        s2, down = add_row(load_padded(strips, place + 2 * LANES), f, u[2], s2, down)
        s3, down = add_row(load_padded(strips, place + 3 * LANES), f, u[3], s3, down)
        store_padded(shift, column, down)
        place, column = place + HALF * LANES, column + LANES
    return s0, s1, s2, s3


@inner()
def add_row(
    row: Lanes, factors: Lanes, push: float, along: Lanes, down: Lanes
) -> tuple[Lanes, Lanes]:
    """Add eight entries of a row to the sum along the row, and to the sums down the columns."""
    return add_product(along, row, factors), add_product(down, row, push)
