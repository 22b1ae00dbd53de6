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
from sweep.core.network import Network, accept, dot, propose, relu_change, spread_push

Indices = NDArray[np.uint64]  # unsigned, so that Numba does not test each for a negative value


class Corridor(NamedTuple):
    """Descent pauses once the loss is at most `floor`, or above ceiling·shrinkⁿ after n steps."""

    floor: float
    ceiling: float
    shrink: float


class Epoch(NamedTuple):
    """P watched pairs and what their steps need."""

    neuron: Indices  #: k, (P,)
    sample: Indices  #: i, (P,)
    weight: Floats  #: aₖ, (P,)
    opening: Floats  #: zₚ when the epoch opened, (P,)
    matrix: Floats  #: [V | Θ⁰], (m, P + m) padded with zeros to whole vectors
    own_product: Floats  #: K[i, i], (P,)
    siblings: Indices  #: the couples p′ < p on one neuron, (2, couples)
    sibling_product: Floats  #: their K[i, i′], (couples,)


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
    pairs, samples = len(watched), len(products)
    neuron, sample = np.empty(pairs, np.uint64), np.empty(pairs, np.uint64)
    weight, opening, own_product = np.empty(pairs), np.empty(pairs), np.empty(pairs)
    matrix = np.zeros((-(-samples // 4) * 4, -(-(pairs + samples) // 8) * 8))
    couples = earlier = 0
    for pair in range(pairs):
        k, i = divmod(watched[pair], samples)
        neuron[pair], sample[pair] = k, i
        weight[pair] = output = network.output[k]
        opening[pair] = preactivations[k, i]
        own_product[pair] = products[i, i]
        for other in range(samples):
            matrix[other, pair] = output * products[i, other] * (preactivations[k, other] >= 0)
        earlier = earlier + 1 if pair and neuron[pair - 1] == neuron[pair] else 0
        couples += earlier
    for i in range(samples):
        for other in range(samples):
            matrix[i, pairs + other] = products[i, other] * network.gram[i, other] + network.bias

    siblings, sibling_product = np.empty((2, couples), np.uint64), np.empty(couples)
    # Ordered by distance, so that consecutive couples seldom wait for each other's sums.
    couple = distance = 0
    while couple < couples:
        distance += 1
        for pair in range(distance, pairs):
            if neuron[pair - distance] == neuron[pair]:
                siblings[0, couple], siblings[1, couple] = pair - distance, pair
                sibling_product[couple] = products[sample[pair - distance], sample[pair]]
                couple += 1
    return Epoch(neuron, sample, weight, opening, matrix, own_product, siblings, sibling_product)


@compiled
def walk(network: Network, epoch: Epoch, budget: float, corridor: Corridor, losses: Floats) -> Path:
    """Step until `losses` is full, the arc passes `budget` or the loss leaves the corridor."""
    _, sample, weight, opening, matrix, own_product, siblings, sibling_product = epoch
    pairs, samples = len(weight), len(network.residual)
    rows, columns = matrix.shape
    residual, closing = network.residual.copy(), opening.copy()
    push, change = np.zeros(rows), np.empty(rows)
    factors, shift = np.zeros(columns), np.zeros(columns)
    pushed, flipped_push = np.zeros(samples), np.zeros(pairs)
    pushes, speeds = np.empty((len(losses), samples)), np.empty(len(losses))
    step_size, ceiling, square = network.step_size, corridor.ceiling, dot(residual, residual)
    steps, arc = 0, 0.0

    while steps < len(losses) and arc < budget:
        speeds[steps] = speed = step_size * math.sqrt(square)
        arc += speed
        for i in range(samples):
            pushes[steps, i] = push[i] = -step_size * residual[i]
            pushed[i] += push[i]
        for i in range(samples):
            factors[np.uint64(pairs + i)] = push[i]
        for pair in range(pairs):
            shift[pair] = push[sample[pair]]
        for pair in range(pairs):
            flipped = (1.0 if closing[pair] >= 0 else 0.0) - (1.0 if opening[pair] >= 0 else 0.0)
            factors[pair] = factor = weight[pair] * flipped * shift[pair]
            flipped_push[pair] += factor
            shift[pair] = own_product[pair] * factor
        for couple in range(len(sibling_product)):
            first, second = siblings[0, couple], siblings[1, couple]
            shift[first] += sibling_product[couple] * factors[second]
            shift[second] += sibling_product[couple] * factors[first]

        # shift += matrixᵀ·push and change = matrix·factors, in one reading of the matrix.
        for block in range(rows // 4):
            i = 4 * block
            push0, push1, push2, push3 = push[i], push[i + 1], push[i + 2], push[i + 3]
            sum0 = sum1 = sum2 = sum3 = 0.0
            for column in range(columns):
                entry0, entry1 = matrix[i, column], matrix[i + 1, column]
                entry2, entry3 = matrix[i + 2, column], matrix[i + 3, column]
                factor = factors[column]
                shift[column] += entry0 * push0 + entry1 * push1 + entry2 * push2 + entry3 * push3
                sum0 += entry0 * factor
                sum1 += entry1 * factor
                sum2 += entry2 * factor
                sum3 += entry3 * factor
            change[i], change[i + 1], change[i + 2], change[i + 3] = sum0, sum1, sum2, sum3

        for pair in range(pairs):
            value, move = closing[pair], shift[pair]
            foreseen = move if opening[pair] >= 0 else 0.0
            shift[pair] = weight[pair] * (relu_change(value, move) - foreseen)
            closing[pair] = value + move
        for pair in range(pairs):
            change[sample[pair]] += shift[pair]
        square = 0.0
        for i in range(samples):
            residual[i] += change[i]
            square += residual[i] * residual[i]

        losses[steps] = loss = square / samples
        steps += 1
        ceiling *= corridor.shrink
        if not corridor.floor < loss <= ceiling:
            break

    return Path(pushes[:steps], speeds[:steps], arc, pushed, residual, closing, flipped_push)


@compiled
def propose_path(network: Network, epoch: Epoch, path: Path) -> None:
    """Work out how the path moves the whole network, if no unwatched pair flipped on it."""
    shares = spread_push(network, path.pushed)
    for pair in range(len(epoch.weight)):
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
    for pair in range(len(epoch.weight)):
        preactivations[epoch.neuron[pair], epoch.sample[pair]] = epoch.opening[pair]

    half_change = np.zeros((samples, samples))
    for pair in range(len(epoch.weight)):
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
