"""Steps that follow only the watched pairs: the same recursion, at a cost free of the width.

Let s⁰ be the activations when the epoch opens, Θ⁰ their kernel, and Vₚ = aₖ·Kᵢ ∘ s⁰ₖ for the
watched pair p = (k, i). While no other pair flips, with gₚ = (sₚ − s⁰ₚ)·uᵢ, a step is

    Δzₚ = Vₚ·u + aₖ Σ K[i, i′]·gₚ′         over the watched pairs p′ of neuron k,
    Δr  = Θ⁰u + Σₚ aₖ·gₚ·Vₚ + aₖ·(Δrelu(zₚ) − s⁰ₚ·Δzₚ) in entry i.
"""

import math
from typing import NamedTuple

import numpy as np

from sweep.core.arrays import Floats, Indices
from sweep.core.jit import accumulate, compiled, compiled_sums, dot, set_apart
from sweep.core.model.network import Network
from sweep.core.stepping.dense import relu_change
from sweep.core.stepping.screening.epoch import Epoch, Path
from sweep.core.stepping.stepper import Pause


class Siblings(NamedTuple):
    """Each way to choose two watched pairs of the same neuron. A flip of one moves the other."""

    first: Indices
    second: Indices
    product: Floats  #: K[i, i′]


@compiled
def find_siblings(epoch: Epoch, products: Floats) -> Siblings:
    neuron, sample = epoch.neuron, epoch.sample
    total = earlier = 0
    for pair in range(1, len(neuron)):
        earlier = earlier + 1 if neuron[pair - 1] == neuron[pair] else 0
        total += earlier
    first, second, product = np.empty(total, np.uint64), np.empty(total, np.uint64), np.empty(total)
    # Ordered by distance, so that consecutive entries seldom wait for each other's sums.
    entry = distance = 0
    while entry < total:
        distance += 1
        for pair in range(distance, len(neuron)):
            if neuron[pair - distance] == neuron[pair]:
                first[entry], second[entry] = pair - distance, pair
                product[entry] = products[sample[pair - distance], sample[pair]]
                entry += 1
    return Siblings(first, second, product)


@compiled
def walk(network: Network, epoch: Epoch, budget: float, pause: Pause, losses: Floats) -> Path:
    """Step until `losses` is full, the arc passes `budget` or `pause` says to stop."""
    _, sample, weight, opening, own_product, matrix = epoch
    first, second, product = find_siblings(epoch, network.products)
    pairs, rows, samples = len(weight), len(matrix), len(network.residual)
    residual, closing, totals = np.zeros(rows), opening.copy(), np.zeros(pairs + rows)
    accumulate(residual[:samples], network.residual)
    factors, shift, scratch = np.zeros(pairs + rows), set_apart(pairs + rows), np.zeros(pairs)
    push, residual_shift = factors[pairs:], shift[pairs:]  # factors holds aₖ·gₚ and then u
    history, speeds = np.empty((len(losses), pairs + rows)), np.empty(len(losses))
    time_step, ceiling, square = network.time_step, pause.ceiling, dot(residual, residual)
    steps, arc = 0, 0.0

    while steps < len(losses) and arc < budget:
        speeds[steps] = speed = time_step * math.sqrt(square)
        arc += speed
        for pair in range(pairs):
            scratch[pair] = residual[sample[pair]]
        for i in range(rows):
            push[i] = -time_step * residual[i]
        for pair in range(pairs):
            flipped = (1.0 if closing[pair] >= 0 else 0.0) - (1.0 if opening[pair] >= 0 else 0.0)
            factors[pair] = factor = weight[pair] * flipped * -time_step * scratch[pair]
            shift[pair] = own_product[pair] * factor
        for entry in range(len(product)):
            shift[first[entry]] += product[entry] * factors[second[entry]]
            shift[second[entry]] += product[entry] * factors[first[entry]]
        for column in range(pairs + rows):
            history[steps, column] = factors[column]
            totals[column] += factors[column]

        multiply_both_ways(matrix, factors, shift, residual)
        for pair in range(pairs):
            value, move = closing[pair], shift[pair]
            foreseen = move if opening[pair] >= 0 else 0.0
            scratch[pair] = weight[pair] * (relu_change(value, move) - foreseen)
            closing[pair] = value + move
        for pair in range(pairs):
            residual[sample[pair]] += scratch[pair]
        for i in range(rows):
            residual[i] += residual_shift[i]
            residual_shift[i] = 0.0
        square = dot(residual, residual)

        losses[steps] = loss = square / samples
        steps += 1
        ceiling *= pause.factor
        if not pause.floor < loss <= ceiling:
            break

    flipped_push, pushed = totals[:pairs], totals[pairs : pairs + samples]
    return Path(history[:steps], speeds[:steps], arc, flipped_push, pushed, residual, closing)


@compiled_sums
def multiply_both_ways(matrix: Floats, factors: Floats, shift: Floats, residual: Floats) -> None:
    """shift += matrixᵀ·u and residual += matrix·factors, in one reading of the matrix."""
    rows = len(matrix)
    pairs = len(factors) - rows
    for block in range(rows // 4):
        i = 4 * block
        push0, push1 = factors[np.uint64(pairs + i)], factors[np.uint64(pairs + i + 1)]
        push2, push3 = factors[np.uint64(pairs + i + 2)], factors[np.uint64(pairs + i + 3)]
        sum0 = sum1 = sum2 = sum3 = 0.0
        for column in range(pairs + i + 4):
            entry0, entry1 = matrix[i, column], matrix[i + 1, column]
            entry2, entry3 = matrix[i + 2, column], matrix[i + 3, column]
            factor = factors[column]
            shift[column] += entry0 * push0 + entry1 * push1 + entry2 * push2 + entry3 * push3
            sum0 += entry0 * factor
            sum1 += entry1 * factor
            sum2 += entry2 * factor
            sum3 += entry3 * factor
        residual[i] += sum0
        residual[i + 1] += sum1
        residual[i + 2] += sum2
        residual[i + 3] += sum3
