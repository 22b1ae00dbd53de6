"""An epoch: the watched pairs are taken out of the network, walked, and put back."""

from typing import NamedTuple

import numpy as np

from sweep.core.arrays import Floats, Indices, Integers
from sweep.core.jit import accumulate, compiled
from sweep.core.model.gram import kernel
from sweep.core.model.network import Network
from sweep.core.stepping.dense import Move, move_weights, spread_push, work_out

kernel_entry = compiled(kernel)


class Epoch(NamedTuple):
    """P watched pairs and what their steps need, as the module `walk` defines it.

    Idle pairs pad P to whole vectors.
    """

    neuron: Indices  #: k, without the padding
    sample: Indices  #: i, (P,)
    weight: Floats  #: aₖ, (P,)
    opening: Floats  #: zₚ when the epoch opened, (P,)
    own_product: Floats  #: K[i, i], (P,)
    matrix: Floats  #: [V | T], (m, P + m) with m padded too, where T + Tᵀ = Θ⁰ and T is triangular


class Path(NamedTuple):
    """Where an epoch's steps led."""

    history: Floats  #: at each step the P values aₖ·gₚ and then u, (steps, P + m) padded
    speeds: Floats  #: ‖u‖ at each step, (steps,)
    arc: float  #: Σ‖u‖
    flipped_push: Floats  #: aₖ·Σgₚ, (P,)
    pushed: Floats  #: Σu, (m,)
    residual: Floats
    closing: Floats  #: zₚ, (P,)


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
            entry = kernel_entry(products[i, other], network.gram[i, other], network.bias_term)
            matrix[i, pairs + other] = entry
        matrix[i, pairs + i] /= 2
    return Epoch(neuron, sample, weight, opening, own_product, matrix)


@compiled
def propose_path(network: Network, epoch: Epoch, path: Path, move: Move) -> None:
    """Work out how the path moves the whole network, if no unwatched pair flipped on it."""
    spread_push(network.preactivations, network.output, path.pushed, move.spread)
    for pair in range(len(epoch.neuron)):
        move.spread[epoch.neuron[pair], epoch.sample[pair]] += path.flipped_push[pair]
    work_out(network, move)


@compiled
def close_epoch(network: Network, epoch: Epoch, path: Path, move: Move) -> None:
    """Accept the proposed path, and bring 𝒢 up to the new activations."""
    preactivations, samples = network.preactivations, len(network.residual)
    for i in range(samples):
        network.residual[i] = path.residual[i]
    accumulate(preactivations.ravel(), move.shift.ravel())
    move_weights(network, move, path.pushed)

    # The watched pairs take their new values one at a time, each changing a row and a column.
    for pair in range(len(epoch.neuron)):
        preactivations[epoch.neuron[pair], epoch.sample[pair]] = epoch.opening[pair]
    half_change = np.zeros((samples, samples))
    for pair in range(len(epoch.neuron)):
        k, i, weight = epoch.neuron[pair], epoch.sample[pair], epoch.weight[pair]
        preactivations[k, i] = path.closing[pair]
        flipped = int(path.closing[pair] >= 0) - int(epoch.opening[pair] >= 0)
        if flipped:
            square = flipped * weight**2
            for other in range(samples):
                half_change[i, other] += square if preactivations[k, other] >= 0 else 0.0
            half_change[i, i] -= weight**2 / 2
    for i in range(samples):
        for j in range(samples):
            network.gram[i, j] += half_change[i, j] + half_change[j, i]
