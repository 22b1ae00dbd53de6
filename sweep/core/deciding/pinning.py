"""The kernel that is left when some (neuron, sample) pairs are pinned at Z = 0."""

import math
from typing import NamedTuple

import numpy as np

from sweep.core.arrays import Booleans, Floats
from sweep.core.jit import accumulate, compiled, dot
from sweep.core.model.gram import kernel
from sweep.core.model.network import Network
from sweep.core.model.pairs import list_marked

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
def pin_neurons(network: Network, marked: Booleans) -> tuple[Floats, Floats, Floats]:
    """Half of what the slopes of ½ add to 𝒢, then `lost` and `chatter` of `PinnedKernel`."""
    samples, columns = network.inputs.shape
    half_change, lost = np.zeros((samples, samples)), np.zeros((samples, samples))
    chatter, pinned = np.zeros(samples), np.empty(samples + 1, np.int64)
    # One row for each vector of each neuron's orthonormal basis, summed up a block at a time.
    basis, slopes = np.empty((samples + 128, columns)), np.empty((samples + 128, samples))
    rows = 0
    for neuron in range(len(marked)):
        count = list_marked(marked[neuron], pinned)
        if count == 0:
            continue
        if rows + count > len(basis):
            add_squares(lost, basis[:rows], slopes[:rows], network.inputs)
            rows = 0
        weight, own = network.output[neuron], slopes[rows]
        for j in range(samples):
            own[j] = weight if network.preactivations[neuron, j] >= 0 else 0.0
        size = 0
        for i in pinned[:count]:
            change = weight / 2 - own[i]
            for j in range(samples):
                half_change[i, j] += change * own[j]
            half_change[i, i] += change**2 / 2
            own[i] = weight / 2
            for j in pinned[:count]:
                chatter[i] += weight**2 * abs(network.products[i, j])
            size = extend_basis(basis[rows:], size, network.inputs[i])
        for row in range(rows + 1, rows + size):
            for j in range(samples):
                slopes[row, j] = own[j]
        rows += size
    add_squares(lost, basis[:rows], slopes[:rows], network.inputs)
    return half_change, lost, chatter


@compiled
def add_squares(total: Floats, basis: Floats, slopes: Floats, inputs: Floats) -> None:
    """Add vvᵀ to `total` for v = slopes ∘ X̃q, for each row q of `basis`."""
    images, squares = np.empty(slopes.shape), np.empty(total.shape)
    np.dot(basis, inputs.T, images)
    for row in range(len(images)):
        for sample in range(len(inputs)):
            images[row, sample] *= slopes[row, sample]
    np.dot(images.T, images, squares)
    accumulate(total.ravel(), squares.ravel())


def pin(network: Network, marked: Booleans) -> PinnedKernel:
    """Split the kernel at the (width, m) marked pairs."""
    half_change, lost, chatter = pin_neurons(network, marked)
    gram = network.gram + half_change + half_change.T
    return PinnedKernel(kernel(network.products, gram, network.bias_term) - lost, lost, chatter)
