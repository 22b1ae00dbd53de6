"""A network in training, and the dense step of equations 8–10.

With s = 1[Z ≥ 0] and the push u = −(2η/m)·r, a step is Z[k] += aₖ·K(sₖ ∘ u). The residual r
and Z advance by increments and are never recomputed from the weights. So rounding sets no
floor under the loss, which would fake a violation when the envelope came down to it.
"""

from typing import NamedTuple

import numpy as np

from sweep.core.arrays import Floats
from sweep.core.jit import accumulate, compiled, dot
from sweep.core.problem import Problem
from sweep.core.start import Start


class Network(NamedTuple):
    """The state of one descent; the compiled loops update its arrays in place.

    Where dim is large, a neuron's movement is cheaper to keep as a combination of the m
    inputs than as a vector. `moved` then has m columns, and `by_sample` is set.
    """

    step_size: float  #: h = 2η/m
    bias: float  #: 1 where the biases train, else 0
    by_sample: bool
    inputs: Floats  #: X̃, (m, dim + 1)
    readout: Floats  #: takes `moved` to Z's movement: X̃ᵀ, or K if `by_sample`
    products: Floats  #: K, (m, m)
    output: Floats  #: a, (width,)
    preactivations: Floats  #: Z, (width, m)
    residual: Floats  #: r, (m,)
    gram: Floats  #: 𝒢, (m, m)
    moved: Floats  #: the hidden weights and biases less their start
    pushed: Floats  #: Σu over all steps, (m,); its sum is the output bias
    last_moved: Floats  #: the latest change of `moved`
    last_shift: Floats  #: the latest change of Z
    last_turn: Floats  #: the direction of u when they ended, less its mean direction, (m,)


def build_network(problem: Problem, start: Start, eta: float) -> Network:
    samples, columns = problem.inputs.shape
    by_sample = 2 * columns >= samples
    readout = problem.products if by_sample else np.ascontiguousarray(problem.inputs.T)
    moved = np.zeros((len(start.output), len(readout)))
    return Network(
        step_size=2 * eta / samples,
        bias=float(problem.setting.biases),
        by_sample=by_sample,
        inputs=problem.inputs,
        readout=readout,
        products=problem.products,
        output=start.output,
        preactivations=start.preactivations.copy(),
        residual=start.residual.copy(),
        gram=start.gram_g.copy(),
        moved=moved,
        pushed=np.zeros(samples),
        last_moved=np.empty_like(moved),
        last_shift=np.empty_like(start.preactivations),
        last_turn=np.zeros(samples),
    )


def weight_movement(network: Network) -> Floats:
    """Each neuron's weights, then its bias if it has one, less their start."""
    return network.moved @ network.inputs if network.by_sample else network.moved


@compiled
def relu_change(value: float, change: float) -> float:
    """relu(value + change) − relu(value), exact even where `change` is lost in the sum."""
    below = value if value < 0 else 0.0
    above = 0.0 if value < 0 else value
    return change + below if change + below > -above else -above


@compiled
def spread_push(network: Network, push: Floats) -> Floats:
    """aₖ·sₖ ∘ push for each neuron k, (width, m), in the buffer that `propose` reads."""
    preactivations, output = network.preactivations, network.output
    shares = network.last_moved if network.by_sample else network.last_shift
    for neuron in range(len(output)):
        weight = output[neuron]
        for sample in range(len(push)):
            share = weight * push[sample]
            shares[neuron, sample] = share if preactivations[neuron, sample] >= 0 else 0.0
    return shares


@compiled
def propose(network: Network) -> None:
    """Turn the spread push into `last_moved` and `last_shift`."""
    if not network.by_sample:
        np.dot(network.last_shift, network.inputs, network.last_moved)
    np.dot(network.last_moved, network.readout, network.last_shift)


@compiled
def accept(network: Network, pushed: Floats) -> None:
    """Apply the proposed movement to the weights."""
    accumulate(network.moved.ravel(), network.last_moved.ravel())
    accumulate(network.pushed, pushed)


@compiled
def dense_step(network: Network) -> float:
    """One step on every neuron; gives ‖u‖. It leaves `gram` stale: see `refresh_gram`."""
    residual, push, output = network.residual, network.last_turn, network.output
    preactivations, shift = network.preactivations, network.last_shift
    bias_change = 0.0
    for sample in range(len(push)):
        push[sample] = -network.step_size * residual[sample]
        bias_change += network.bias * push[sample]
    spread_push(network, push)
    propose(network)
    # Summed apart from r: added to it one by one, a wide network's tiny shares would all be lost.
    change = np.full(len(push), bias_change)
    for neuron in range(len(output)):
        weight = output[neuron]
        for sample in range(len(push)):
            value, move = preactivations[neuron, sample], shift[neuron, sample]
            change[sample] += weight * relu_change(value, move)
            preactivations[neuron, sample] = value + move
    accumulate(residual, change)
    accept(network, push)
    # The buffer now becomes `last_turn`. An exact fit divides by zero, which NumPy's floats bear.
    before, after = 1 / np.sqrt(dot(push, push)), 1 / np.sqrt(dot(residual, residual))
    for sample in range(len(push)):
        push[sample] = -after * residual[sample] - before * push[sample]
    return 1 / before


@compiled
def refresh_gram(network: Network) -> None:
    """Recompute 𝒢 (equation 11) from the activations."""
    preactivations, output = network.preactivations, network.output
    weighted = np.empty(preactivations.shape)
    for neuron in range(len(output)):
        weight = output[neuron]
        for sample in range(preactivations.shape[1]):
            weighted[neuron, sample] = weight if preactivations[neuron, sample] >= 0 else 0.0
    np.dot(weighted.T, weighted, network.gram)
