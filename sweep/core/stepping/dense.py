"""The dense step of equations 8–10, and the movement of all neurons that a push causes."""

from typing import NamedTuple

import numpy as np

from sweep.core.arrays import Floats
from sweep.core.jit import accumulate, compiled
from sweep.core.model.network import Network


class Move(NamedTuple):
    """A movement of all neurons. It is worked out first, and applied only if it is accepted."""

    weights: Floats  #: the change of `Network.moved`
    shift: Floats  #: the change of Z, (width, m)
    #: Each neuron's part of the push, aₖ·sₖ ∘ u, from which the other two follow. To save memory
    #: it is the same array as one of them, so it is valid only until `work_out` is called.
    spread: Floats


def empty_move(network: Network) -> Move:
    weights, shift = np.empty_like(network.moved), np.empty_like(network.preactivations)
    return Move(weights, shift, spread=weights if network.by_sample else shift)


@compiled
def relu_change(value: float, change: float) -> float:
    """relu(value + change) − relu(value), exact even where `change` is lost in the sum."""
    below = value if value < 0 else 0.0
    above = 0.0 if value < 0 else value
    return change + below if change + below > -above else -above


@compiled
def spread_push(preactivations: Floats, output: Floats, push: Floats, spread: Floats) -> None:
    """Set row k of `spread` to aₖ·sₖ ∘ push, for the neurons with this Z and these aₖ."""
    for neuron in range(len(output)):
        weight = output[neuron]
        for sample in range(len(push)):
            part = weight * push[sample]
            spread[neuron, sample] = part if preactivations[neuron, sample] >= 0 else 0.0


@compiled
def work_out(network: Network, move: Move) -> None:
    """Compute `move.weights` and `move.shift` from `move.spread`."""
    if not network.by_sample:
        np.dot(move.spread, network.inputs, move.weights)
    np.dot(move.weights, network.readout, move.shift)


@compiled
def move_weights(network: Network, move: Move, push: Floats) -> None:
    """Apply a move, and the push that caused it, to the weights and biases."""
    accumulate(network.moved.ravel(), move.weights.ravel())
    accumulate(network.pushed, push)


@compiled
def dense_step(network: Network, move: Move) -> Floats:
    """Take one step on every neuron, and return its push u. Call `refresh_gram` afterwards."""
    residual, output = network.residual, network.output
    preactivations, shift = network.preactivations, move.shift
    push, bias_change = np.empty(len(residual)), 0.0
    for sample in range(len(push)):
        push[sample] = -network.time_step * residual[sample]
        bias_change += network.bias_term * push[sample]
    spread_push(preactivations, output, push, move.spread)
    work_out(network, move)
    # Summed apart from r: added to it one by one, a wide network's tiny parts would all be lost.
    change = np.full(len(push), bias_change)
    for neuron in range(len(output)):
        weight = output[neuron]
        for sample in range(len(push)):
            value, movement = preactivations[neuron, sample], shift[neuron, sample]
            change[sample] += weight * relu_change(value, movement)
            preactivations[neuron, sample] = value + movement
    accumulate(residual, change)
    move_weights(network, move, push)
    return push


@compiled
def refresh_gram(network: Network) -> None:
    """Recompute 𝒢 (equation 11) from the activations."""
    weighted = np.empty(network.preactivations.shape)
    spread_push(network.preactivations, network.output, np.ones(len(network.residual)), weighted)
    np.dot(weighted.T, weighted, network.gram)
