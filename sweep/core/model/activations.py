"""ReLU and what depends on its activations s = 1[Z ≥ 0], in compiled code."""

import numpy as np

from sweep.core.arrays import Floats
from sweep.core.compiling.jit import compiled, inner
from sweep.core.compiling.lanes import (
    LANES,
    Lanes,
    add_product,
    at_least,
    greater,
    lesser,
    load,
    store,
    where,
)
from sweep.core.compiling.vectors import BLOCK, unsigned
from sweep.core.model.gram import kernel

#: Entries of Θ, for compiled code.
kernel_entries = inner()(kernel)


@inner()
def if_active(preactivations: Lanes, values: Lanes) -> Lanes:
    """`values` for the pairs that are active, and 0 for the others."""
    return where(at_least(preactivations, 0.0), values, 0.0)


@inner()
def relu_change(value: Lanes, change: Lanes) -> Lanes:
    """relu(value + change) − relu(value), exact even where `change` is lost in the sum."""
    below = lesser(value, 0.0)
    return greater(below - value, below + change)


@inner()
def add_output_change(total: Floats, output: Floats, before: Floats, shift: Floats) -> None:
    """Add to `total` how the output changes when these neurons' Z move from `before` by `shift`."""
    for top in range(0, len(output), LANES):
        for i in range(0, len(total), LANES):
            sums = load(total, i, 0.0)
            for k in range(unsigned(top), unsigned(min(top + LANES, len(output)))):
                change = relu_change(load(before, (k, i), 0.0), load(shift, (k, i), 0.0))
                sums = add_product(sums, output[k], change)
            store(total, i, sums)


@inner()
def spread_push(preactivations: Floats, output: Floats, push: Floats, spread: Floats) -> None:
    """Set row k of `spread` to aₖ·sₖ ∘ push, for the neurons with this Z and these aₖ."""
    for neuron in range(len(output)):
        weight = output[neuron]
        for i in range(0, preactivations.shape[1], LANES):
            values = load(preactivations, (neuron, i), 0.0)
            store(spread, (neuron, i), if_active(values, weight * load(push, i, 0.0)))


_spread_push = compiled()(spread_push)


def network_gram(preactivations: Floats, output: Floats) -> Floats:
    """𝒢 of equation 11, from the (width, m) Z and the (width,) output weights."""
    samples = preactivations.shape[1]
    gram, ones, rows = np.zeros((samples, samples)), np.ones(samples), max(samples, BLOCK)
    for top in range(0, len(output), rows):
        weighted = np.empty_like(block := preactivations[top : top + rows])
        _spread_push(block, output[top : top + rows], ones, weighted)
        gram += weighted.T @ weighted
    return gram
