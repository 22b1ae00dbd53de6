"""An epoch: the watched pairs are taken out of the network, walked, and put back."""

from typing import NamedTuple

import numpy as np

from sweep.core.arrays import Floats, Indices
from sweep.core.compiling.jit import inner
from sweep.core.compiling.lanes import (
    HALF,
    LANES,
    Lanes,
    add_padded,
    load,
    store,
    store_padded,
    transpose,
)
from sweep.core.compiling.vectors import aligned_empty, aligned_zeros, fill, padded, unsigned
from sweep.core.model.activations import if_active, kernel_entries
from sweep.core.model.marks import Marks, list_marks
from sweep.core.model.network import Network
from sweep.core.stepping.movement import Move, Push, apply_move
from sweep.core.stepping.screening.scratch import Scratch
from sweep.core.stepping.screening.siblings import Siblings, find_siblings


class Epoch(NamedTuple):
    """The watched pairs and what their steps need, as the module `walk` defines it.

    Idle pairs pad their number to P, and idle samples pad m to M, both multiples of eight.
    """

    watched: int  #: how many pairs are not idle
    samples: int  #: m
    neuron: Indices  #: k, (P,)
    sample: Indices  #: i, (P,)
    weight: Floats  #: aₖ, (P,)
    opening: Floats  #: zₚ when the epoch opened, (P,)
    opening_weight: Floats  #: aₖ·s⁰ₚ, (P,)
    own_product: Floats  #: K[i, i], (P,)
    siblings: Siblings
    #: The (M, P + M) matrix [V | T], where T + Tᵀ = Θ⁰, in panels of four rows, whose sums fit in
    #: the registers. A panel lies eight columns at a time. It ends with T's 8 × 8 diagonal block,
    #: past which T is zero.
    panels: Floats


class Path(NamedTuple):
    """Where an epoch's steps led."""

    history: Floats  #: at each step the P values aₖ·gₚ and then u, (steps, P + M)
    speeds: Floats  #: ‖u‖ at each step, (steps,)
    arc: float  #: Σ‖u‖
    push: Push  #: what it does to the whole network, if no unwatched pair flipped on it
    gaps: Floats  #: room for the verification, (P + M,)
    totals: Floats  #: the sum of `history` over the steps: aₖ·Σgₚ and then Σu, (P + M,)
    residual: Floats  #: (M,)
    closing: Floats  #: zₚ, (P,)


@inner(allocates=True)
def open_epoch(network: Network, marks: Marks, watched: int) -> Epoch:
    """Take out the marked pairs, of which there are `watched`."""
    samples = len(network.residual)
    pairs = padded(watched)
    neuron, sample = np.empty(pairs, np.uint64), np.empty(pairs, np.uint64)
    list_marks(marks, neuron, sample)
    weight, opening = aligned_zeros(pairs), aligned_zeros(pairs)
    opening_weight, own_product = aligned_zeros(pairs), aligned_zeros(pairs)
    for pair in range(watched):
        k, i = neuron[pair], sample[pair]
        weight[pair], opening[pair] = network.output[k], network.preactivations[k, i]
        opening_weight[pair] = weight[pair] * (opening[pair] >= 0)
        own_product[pair] = network.products[i, i]
    for pair in range(watched, pairs):
        neuron[pair], sample[pair] = 0, pair % samples
    siblings = find_siblings(neuron, sample, watched, network.products)
    panels = aligned_empty(panel_from(padded(samples), pairs))
    epoch = Epoch(
        watched,
        samples,
        neuron,
        sample,
        weight,
        opening,
        opening_weight,
        own_product,
        siblings,
        panels,
    )
    for top in range(0, samples, LANES):
        fill_panels(network, epoch, top)
    return epoch


@inner()
def panel_from(top: int, pairs: int) -> int:
    """Where the panel of the four rows from `top` on begins."""
    block = top // LANES * LANES
    return top * (pairs + block + LANES) - block * (block // 2 + HALF)


@inner()
def fill_panels(network: Network, epoch: Epoch, top: int) -> None:
    """Fill in the eight rows from `top` on."""
    products, panels, pairs = network.products, epoch.panels, len(epoch.weight)
    upper, lower = panel_from(top, pairs), panel_from(top + HALF, pairs)
    for left in range(0, pairs, LANES):
        for row in range(LANES):
            pair, first = unsigned(left + row), upper if row < HALF else lower
            k, i = epoch.neuron[pair], epoch.sample[pair]
            entries = response_of(network, epoch.weight[pair], k, i, top)
            store_padded(panels, first + HALF * left + LANES * (row % HALF), entries)
        transpose(panels, upper + HALF * left, lower + HALF * left)
    for row in range(LANES):
        first = (upper if row < HALF else lower) + HALF * pairs + LANES * (row % HALF)
        for left in range(0, top + LANES, LANES):
            place, at = first + HALF * left, (top + row, left)
            store_padded(panels, place, 0.0)
            if top + row < epoch.samples:
                product, gram = load(products, at, 0.0), load(network.gram, at, 0.0)
                share = 0.5 if left == top else 1.0
                entries = share * kernel_entries(product, gram, network.bias_term)
                store(panels[: place + epoch.samples - left], place, entries)


@inner()
def response_of(network: Network, weight: float, neuron: int, sample: int, first: int) -> Lanes:
    """Eight entries of a pair's V, from `first` on. `weight` is aₖ, or 0 for an idle pair."""
    values = load(network.preactivations, (neuron, first), 0.0)
    return if_active(values, weight * load(network.products, (sample, first), 0.0))


@inner()
def close_epoch(network: Network, epoch: Epoch, path: Path, move: Move, scratch: Scratch) -> None:
    """Accept the proposed path, and bring 𝒢 up to the new activations."""
    preactivations, samples = network.preactivations, len(network.residual)
    for i in range(samples):
        network.residual[i] = path.residual[i]
    apply_move(network, path.push, move)

    # The watched pairs take their new values one at a time, each changing a row and a column.
    for pair in range(epoch.watched):
        preactivations[epoch.neuron[pair], epoch.sample[pair]] = epoch.opening[pair]
    half_change = scratch.square
    for i in range(samples):
        fill(half_change[i], 0.0)
    for pair in range(epoch.watched):
        k, i, weight = epoch.neuron[pair], epoch.sample[pair], epoch.weight[pair]
        preactivations[k, i] = path.closing[pair]
        flipped = int(path.closing[pair] >= 0) - int(epoch.opening[pair] >= 0)
        if flipped:
            square = flipped * weight * weight
            for other in range(0, samples, LANES):
                change = if_active(load(preactivations, (k, other), 0.0), square)
                add_padded(half_change, (i, other), change)
            half_change[i, i] -= weight * weight / 2
    for i in range(unsigned(samples)):
        for j in range(unsigned(samples)):
            network.gram[i, j] += half_change[i, j] + half_change[j, i]
