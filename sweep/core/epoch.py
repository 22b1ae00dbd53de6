"""Steps that follow only the watched pairs: the same recursion, at a cost free of the width.

Let s⁰ be the activations when the epoch opens, Θ⁰ their kernel, and Vₚ = aₖ·Kᵢ ∘ s⁰ₖ for the
watched pair p = (k, i). While no other pair flips, with gₚ = (sₚ − s⁰ₚ)·uᵢ, a step is

    Δzₚ = Vₚ·u + aₖ Σ K[i, i′]·gₚ′         over the watched pairs p′ of neuron k,
    Δr  = Θ⁰u + Σₚ aₖ·gₚ·Vₚ + aₖ·(Δrelu(zₚ) − s⁰ₚ·Δzₚ) in entry i.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sweep.core.arrays import Floats, Integers
from sweep.core.jit import compiled
from sweep.core.network import Network, accept, accumulate, dot, propose, relu_change, spread_push

Indices = NDArray[np.uint64]  # unsigned, so that Numba does not test each for a negative value


class Corridor(NamedTuple):
    """Descent pauses once the loss is at most `floor`, or above ceiling·shrinkⁿ after n steps."""

    floor: float
    ceiling: float
    shrink: float


class Epoch(NamedTuple):
    """P watched pairs and what their steps need. Idle pairs pad P to whole vectors."""

    neuron: Indices  #: k, without the padding
    sample: Indices  #: i, (P,)
    weight: Floats  #: aₖ, (P,)
    opening: Floats  #: zₚ when the epoch opened, (P,)
    own_product: Floats  #: K[i, i], (P,)
    matrix: Floats  #: [V | T], (m, P + m) with m padded too, where T + Tᵀ = Θ⁰ and T is triangular


class Couples(NamedTuple):
    """All twos of watched pairs that share a neuron."""

    first: Indices
    second: Indices
    product: Floats  #: K[i, i′]


class Path(NamedTuple):
    """Where an epoch's steps led."""

    pushes: Floats  #: u at each step, (steps, m)
    speeds: Floats  #: ‖u‖ at each step, (steps,)
    arc: float  #: Σ‖u‖
    pushed: Floats  #: Σu, (m,)
    residual: Floats
    closing: Floats  #: zₚ, (P,)
    flipped_push: Floats  #: aₖ·Σgₚ, (P,)


@compiled
def open_epoch(network: Network, watched: Integers) -> Epoch:
    preactivations, products = network.preactivations, network.products
    samples = len(products)
    pairs, rows = -(-len(watched) // 4) * 4, -(-samples // 4) * 4
    neuron, sample = np.empty(len(watched), np.uint64), np.empty(pairs, np.uint64)
    weight, opening, own_product = np.zeros(pairs), np.zeros(pairs), np.zeros(pairs)
    matrix = np.zeros((rows, pairs + rows))
    for pair in range(len(watched)):
        k, i = watched[pair] // samples, watched[pair] % samples
        neuron[pair], sample[pair] = k, i
        weight[pair] = output = network.output[k]
        opening[pair], own_product[pair] = preactivations[k, i], products[i, i]
        for other in range(samples):
            matrix[other, pair] = output * products[i, other] * (preactivations[k, other] >= 0)
    for pair in range(len(watched), pairs):
        sample[pair] = pair % samples
    for i in range(samples):
        for other in range(i + 1):
            matrix[i, pairs + other] = products[i, other] * network.gram[i, other] + network.bias
        matrix[i, pairs + i] /= 2
    return Epoch(neuron, sample, weight, opening, own_product, matrix)


@compiled
def find_couples(epoch: Epoch, products: Floats) -> Couples:
    neuron, sample = epoch.neuron, epoch.sample
    total = earlier = 0
    for pair in range(1, len(neuron)):
        earlier = earlier + 1 if neuron[pair - 1] == neuron[pair] else 0
        total += earlier
    first, second, product = np.empty(total, np.uint64), np.empty(total, np.uint64), np.empty(total)
    # Ordered by distance, so that consecutive couples seldom wait for each other's sums.
    couple = distance = 0
    while couple < total:
        distance += 1
        for pair in range(distance, len(neuron)):
            if neuron[pair - distance] == neuron[pair]:
                first[couple], second[couple] = pair - distance, pair
                product[couple] = products[sample[pair - distance], sample[pair]]
                couple += 1
    return Couples(first, second, product)


@compiled
def walk(network: Network, epoch: Epoch, budget: float, corridor: Corridor, losses: Floats) -> Path:
    """Step until `losses` is full, the arc passes `budget` or the loss leaves the corridor."""
    _, sample, weight, opening, own_product, matrix = epoch
    first, second, product = find_couples(epoch, network.products)
    pairs, rows, samples = len(weight), len(matrix), len(network.residual)
    residual, closing, flipped_push = np.zeros(rows), opening.copy(), np.zeros(pairs)
    accumulate(residual[:samples], network.residual)
    factors, shift, scratch = np.zeros(pairs + rows), np.zeros(pairs + rows), np.zeros(pairs)
    push, residual_shift = factors[pairs:], shift[pairs:]  # factors holds aₖ·gₚ and then u
    pushes, speeds = np.empty((len(losses), samples)), np.empty(len(losses))
    step_size, ceiling, square = network.step_size, corridor.ceiling, dot(residual, residual)
    steps, arc = 0, 0.0

    while steps < len(losses) and arc < budget:
        speeds[steps] = speed = step_size * math.sqrt(square)
        arc += speed
        for pair in range(pairs):
            scratch[pair] = residual[sample[pair]]
        for i in range(samples):
            pushes[steps, i] = push[i] = -step_size * residual[i]
        for pair in range(pairs):
            flipped = (1.0 if closing[pair] >= 0 else 0.0) - (1.0 if opening[pair] >= 0 else 0.0)
            factors[pair] = factor = weight[pair] * flipped * -step_size * scratch[pair]
            flipped_push[pair] += factor
            shift[pair] = own_product[pair] * factor
        for couple in range(len(product)):
            shift[first[couple]] += product[couple] * factors[second[couple]]
            shift[second[couple]] += product[couple] * factors[first[couple]]

        # shift += matrixᵀ·push and residual += matrix·factors, in one reading of the matrix.
        for block in range(rows // 4):
            i = 4 * block
            push0, push1, push2, push3 = push[i], push[i + 1], push[i + 2], push[i + 3]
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

        for pair in range(pairs):
            value, move = closing[pair], shift[pair]
            foreseen = move if opening[pair] >= 0 else 0.0
            scratch[pair] = weight[pair] * (relu_change(value, move) - foreseen)
            closing[pair] = value + move
        for pair in range(pairs):
            residual[sample[pair]] += scratch[pair]
        square = 0.0
        for i in range(rows):
            residual[i] += residual_shift[i]
            residual_shift[i] = 0.0
            square += residual[i] * residual[i]

        losses[steps] = loss = square / samples
        steps += 1
        ceiling *= corridor.shrink
        if not corridor.floor < loss <= ceiling:
            break

    pushed = np.zeros(samples)
    for step in range(steps):
        for i in range(samples):
            pushed[i] += pushes[step, i]
    return Path(pushes[:steps], speeds[:steps], arc, pushed, residual, closing, flipped_push)


@compiled
def propose_path(network: Network, epoch: Epoch, path: Path) -> None:
    """Work out how the path moves the whole network, if no unwatched pair flipped on it."""
    shares = spread_push(network, path.pushed)
    for pair in range(len(epoch.neuron)):
        shares[epoch.neuron[pair], epoch.sample[pair]] += path.flipped_push[pair]
    propose(network)


@compiled
def close_epoch(network: Network, epoch: Epoch, path: Path) -> None:
    """Accept the proposed path, and bring 𝒢 and the last movement up to the new activations."""
    preactivations, shift, products = network.preactivations, network.last_shift, network.products
    samples = len(products)
    for i in range(samples):
        network.residual[i], network.last_push[i] = path.residual[i], path.pushed[i]
    accept(network)
    for pair in range(len(epoch.neuron)):
        preactivations[epoch.neuron[pair], epoch.sample[pair]] = epoch.opening[pair]

    half_change = np.zeros((samples, samples))
    for pair in range(len(epoch.neuron)):
        k, i, weight = epoch.neuron[pair], epoch.sample[pair], epoch.weight[pair]
        # The path's own value of zₚ is the sharper one: it may be far below rounding in Z.
        preactivations[k, i] = path.closing[pair]
        flipped = int(path.closing[pair] >= 0) - int(epoch.opening[pair] >= 0)
        if flipped:
            square = flipped * weight**2
            for other in range(samples):
                half_change[i, other] += square if preactivations[k, other] >= 0 else 0.0
            half_change[i, i] -= weight**2 / 2
        late = flipped * weight * path.pushed[i] - path.flipped_push[pair]
        if late:
            for other in range(samples):
                shift[k, other] += late * products[i, other]
    for i in range(samples):
        for j in range(samples):
            network.gram[i, j] += half_change[i, j] + half_change[j, i]
