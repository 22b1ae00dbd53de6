"""The kernel that is left when some (neuron, sample) pairs are pinned at Z = 0."""

import math
from typing import NamedTuple

import numpy as np

from sweep.core.arrays import Booleans, Floats, Integers
from sweep.core.compiling.jit import compiled, inner
from sweep.core.compiling.lanes import LANES, load, store
from sweep.core.compiling.vectors import BLOCK, add_multiple, dot
from sweep.core.model.activations import if_active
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
    volume: Floats  #: what each neuron's marked inputs span, if scaled to unit length


class Pinning(NamedTuple):
    """What `pin_neurons` fills in."""

    half_change: Floats  #: half of what the slopes of ½ add to 𝒢, (m, m)
    chatter: Floats  #: as in `PinnedKernel`
    volume: Floats  #: likewise
    basis: Floats  #: one row for each vector of each neuron's orthonormal basis
    slopes: Floats  #: for each of those rows, its neuron's aₖ·tₖ
    pinned: Integers  #: room for one neuron's marked samples


def pin(network: Network, marked: Booleans) -> PinnedKernel:
    """Split the kernel at the (width, m) marked pairs."""
    samples, columns = network.inputs.shape
    half_change, lost = np.zeros((2, samples, samples))
    basis, slopes = np.empty((samples + BLOCK, columns)), np.empty((samples + BLOCK, samples))
    chatter, volume = np.zeros(samples), np.ones(len(marked))
    work = Pinning(half_change, chatter, volume, basis, slopes, np.empty(samples + 1, np.int64))
    neuron = 0
    while neuron < len(marked):
        neuron, rows = pin_neurons(network, marked, neuron, work)
        images = basis[:rows] @ network.inputs.T
        images *= slopes[:rows]
        lost += images.T @ images
    gram = network.gram + half_change + half_change.T
    low = kernel(network.products, gram, network.bias_term) - lost
    return PinnedKernel(low, lost, chatter, volume)


@compiled()
def pin_neurons(network: Network, marked: Booleans, first: int, work: Pinning) -> tuple[int, int]:
    """Pin from neuron `first` on, until a block of rows is full.

    It returns the next neuron, and the number of rows.
    """
    half_change, chatter, volume, basis, slopes, pinned = work
    rows = 0
    for neuron in range(first, len(marked)):
        if rows >= BLOCK:
            return neuron, rows
        count = list_marked(marked[neuron], pinned)
        if count == 0:
            continue
        weight, own = network.output[neuron], slopes[rows]
        for j in range(0, len(own), LANES):
            store(own, j, if_active(load(network.preactivations, (neuron, j), 0.0), weight))
        size = 0
        for place in range(count):
            i = pinned[place]
            change = weight / 2 - own[i]
            add_multiple(half_change[i], change, own)
            half_change[i, i] += change * change / 2
            own[i] = weight / 2
            for other in range(count):
                chatter[i] += weight * weight * abs(network.products[i, pinned[other]])
            sine = extend_basis(basis, rows, size, network.inputs[i])
            volume[neuron] *= sine
            size += sine > 0
        for row in range(rows + 1, rows + size):
            for j in range(0, len(own), LANES):
                store(slopes, (row, j), load(own, j, 0.0))
        rows += size
    return len(marked), rows


@inner()
def extend_basis(basis: Floats, first: int, size: int, vector: Floats) -> float:
    """Add `vector` to the span of `size` orthonormal rows from `first` on.

    It returns the sine of their angle, or 0 if the vector lies in the span and adds no row.
    """
    fresh = basis[first + size]
    for index in range(0, len(vector), LANES):
        store(fresh, index, load(vector, index, 0.0))
    # A second round of Gram–Schmidt removes what rounding left of the first.
    for _ in range(2):
        for row in range(first, first + size):
            add_multiple(fresh, -dot(basis[row], fresh), basis[row])
    square = dot(fresh, fresh)
    sine = math.sqrt(square / dot(vector, vector))
    if sine <= IN_SPAN:
        return 0.0
    scale = 1 / math.sqrt(square)
    for index in range(0, len(vector), LANES):
        store(fresh, index, scale * load(fresh, index, 0.0))
    return sine
