"""The (neuron, sample) pairs that are near the kink of their ReLU."""

import math

import numpy as np

from sweep.core.arrays import Booleans, Floats, Integers
from sweep.core.compiling.jit import compiled, inner
from sweep.core.compiling.lanes import LANES, above, count_bits, load
from sweep.core.compiling.vectors import dot
from sweep.core.model.network import Network


@compiled(allocates=True, long_loops=True)
def within_reach(network: Network, reach: Floats) -> Booleans:
    """The pairs with |Z[k, i]| ≤ |aₖ|·reach[i], as a (width, m) mask."""
    preactivations, output = network.preactivations, network.output
    marked = np.empty(preactivations.shape, np.bool_)
    for neuron in range(len(output)):
        weight = abs(output[neuron])
        for sample in range(len(reach)):
            marked[neuron, sample] = abs(preactivations[neuron, sample]) <= weight * reach[sample]
    return marked


@compiled()
def count_within_reach(network: Network, reach: Floats) -> int:
    """How many pairs `within_reach` would mark. A reach of NaN takes in all, so proves nothing."""
    count = 0
    for neuron in range(len(network.output)):
        weight = abs(network.output[neuron])
        for i in range(0, len(reach), LANES):
            distance = abs(load(network.preactivations, (neuron, i), math.inf))
            count += LANES - count_bits(above(distance, weight * load(reach, i, 0.0)))
    return count


@inner(long_loops=True)
def list_marked(marked: Booleans, room: Integers) -> int:
    """Put the indices of the marked entries at the start of `room`, and count them.

    To spare a branch every index is stored, so `room` needs one place more than the count.
    """
    count = 0
    for index in range(len(marked)):
        room[count] = index
        count += marked[index]
    return count


@compiled(allocates=True)
def sliding_pairs(network: Network) -> Booleans:
    """The pairs that flip back and forth at Z = 0, as a (width, m) mask.

    Such a pair is within a step of zero, and is pushed back from both sides. Its share of
    time spent active, the duty, is the one that makes the neuron's gradient shortest.
    """
    preactivations, products, residual = network.preactivations, network.products, network.residual
    samples = len(residual)
    reach = np.zeros(samples)
    for other in range(samples):
        for sample in range(samples):
            reach[sample] += network.time_step * abs(products[other, sample] * residual[other])
    marked = within_reach(network, reach)

    near, duty = np.empty(samples + 1, np.int64), np.empty(samples)
    pull = np.empty(samples)  # duty ∘ r
    for neuron in range(len(marked)):
        count = list_marked(marked[neuron], near)
        if count == 0:
            continue
        for sample in range(samples):
            duty[sample] = preactivations[neuron, sample] >= 0
            pull[sample] = duty[sample] * residual[sample]
        # Coordinate descent on the duties. Rough ones do, as only 0 < duty < 1 matters.
        for _ in range(30):
            largest = 0.0
            for index in range(count):
                i = near[index]
                if network.output[neuron] * residual[i] > 0:
                    best = duty[i] - dot(products[i], pull) / (products[i, i] * residual[i])
                    best = min(max(best, 0.0), 1.0)
                    largest = max(largest, abs(best - duty[i]))
                    duty[i], pull[i] = best, best * residual[i]
            if largest < 1e-3 or count == 1:
                break
        for index in range(count):
            marked[neuron, near[index]] = 0 < duty[near[index]] < 1
    return marked
