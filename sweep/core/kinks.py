"""Pairs at the kink of their ReLU, and the kernel that is left when they are pinned there."""

import math
from typing import NamedTuple

import numpy as np

from sweep.core.arrays import Booleans, Floats
from sweep.core.jit import compiled
from sweep.core.network import Network, dot

#: An input this close to a span, relative to its norm, lies in it up to rounding.
IN_SPAN = 1e-13


class PinnedKernel(NamedTuple):
    """For marked samples Uₖ of each neuron k, with Qₖ the projection on span{x̃ᵢ : i ∈ Uₖ}.

    Let tₖ be the activations with ½ on Uₖ. Then low + lost is the kernel of those slopes.
    """

    low: Floats  #: Θ_low = Σ aₖ² diag(tₖ) X̃ (I − Qₖ) X̃ᵀ diag(tₖ) + 11ᵀ
    lost: Floats  #: Σ aₖ² diag(tₖ) X̃ Qₖ X̃ᵀ diag(tₖ)
    chatter: Floats  #: D, with Dᵢ = Σ over k with i ∈ Uₖ of aₖ² Σ_{j ∈ Uₖ} |Kᵢⱼ|


@compiled
def within_reach(network: Network, reach: Floats) -> tuple[Booleans, float]:
    """The pairs with |Z[k, i]| ≤ |aₖ|·reach[i], and their share when weighted by aₖ²."""
    preactivations, output = network.preactivations, network.output
    marked = np.empty(preactivations.shape, np.bool_)
    total = 0.0
    for neuron in range(len(output)):
        weight, count = abs(output[neuron]), 0
        for sample in range(len(reach)):
            near = abs(preactivations[neuron, sample]) <= weight * reach[sample]
            marked[neuron, sample] = near
            count += near
        total += count * weight**2
    return marked, total / (len(reach) * dot(output, output))


@compiled
def list_marked(marked: Booleans, room: np.ndarray) -> int:
    """Put the indices of the marked entries at the start of `room`, and count them."""
    count = 0
    for index in range(len(marked)):
        room[count] = index
        count += marked[index]
    return count


@compiled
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
            reach[sample] += network.step_size * abs(products[other, sample] * residual[other])
    marked, _ = within_reach(network, reach)

    near, duty = np.empty(samples + 1, np.int64), np.empty(samples)
    pull = np.empty(samples)  # duty ∘ r
    for neuron in range(len(marked)):
        count = list_marked(marked[neuron], near)
        if count == 0:
            continue
        for sample in range(samples):
            duty[sample] = preactivations[neuron, sample] >= 0
            pull[sample] = duty[sample] * residual[sample]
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


@compiled
def extend_basis(basis: Floats, size: int, vector: Floats) -> int:
    """Add `vector` to the span of the first `size` orthonormal rows; give the new size."""
    fresh = basis[size]
    for index in range(len(vector)):
        fresh[index] = vector[index]
    # A second round of Gram–Schmidt removes what rounding left of the first.
    for _ in range(2):
        for row in range(size):
            overlap = dot(basis[row], fresh)
            for index in range(len(vector)):
                fresh[index] -= overlap * basis[row, index]
    norm = math.sqrt(dot(fresh, fresh))
    if norm <= IN_SPAN * math.sqrt(dot(vector, vector)):
        return size
    for index in range(len(vector)):
        fresh[index] *= 1 / norm
    return size + 1


@compiled
def pin_neurons(
    network: Network,
    marked: Booleans,
    first: int,
    basis: Floats,
    owners: np.ndarray,
    chatter: Floats,
) -> tuple[int, int]:
    """Fill `basis` with orthonormal bases of the spans of neuron `first` and those after it.

    Notes each row's neuron in `owners` and adds to D. Gives the next neuron and the rows used.
    """
    samples, rows = len(chatter), 0
    pinned = np.empty(samples + 1, np.int64)
    for neuron in range(first, len(marked)):
        count = list_marked(marked[neuron], pinned)
        if rows + count > len(basis):
            return neuron, rows
        size = 0
        for i in pinned[:count]:
            owners[rows + size] = neuron
            size = extend_basis(basis[rows:], size, network.inputs[i])
            for j in pinned[:count]:
                chatter[i] += network.output[neuron] ** 2 * abs(network.products[i, j])
        rows += size
    return len(marked), rows


def pin(network: Network, marked: Booleans) -> PinnedKernel:
    """Split the kernel at the (width, m) marked pairs."""
    samples, columns = network.inputs.shape
    slopes = (network.preactivations >= 0).astype(float)
    slopes[marked] = 0.5
    slopes *= network.output[:, None]
    lost, chatter = np.zeros((samples, samples)), np.zeros(samples)
    basis, owners = np.empty((samples + 512, columns)), np.empty(samples + 512, np.int64)
    neuron = 0
    while neuron < len(slopes):
        neuron, rows = pin_neurons(network, marked, neuron, basis, owners, chatter)
        images = basis[:rows] @ network.inputs.T
        images *= slopes[owners[:rows]]
        lost += images.T @ images
    low = network.products * (slopes.T @ slopes) + network.bias - lost
    return PinnedKernel(low, lost, chatter)
