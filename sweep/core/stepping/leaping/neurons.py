"""Work out where a leap's push takes all neurons, without changing the network."""

from typing import NamedTuple

import numpy as np

from sweep.core.arrays import Booleans, Floats, Integers
from sweep.core.compiling.jit import compiled, inner
from sweep.core.model.activations import add_output_change, spread_push
from sweep.core.model.network import Network
from sweep.core.stepping.leaping.shares import Members, no_members, settle_shares
from sweep.core.stepping.leaping.sliding import SlidingSets, Span, empty_span, no_sliding

#: Neurons are moved a block at a time, of about this many pairs, so that a block stays in cache.
BLOCK_PAIRS = 2**15
#: Where a pair rests that ends a leap at zero, if it is to count as inactive.
JUST_BELOW_ZERO = -1e-300
#: A pair is put to rest if it ends within this share of its own pull from zero.
AT_REST = 1e-7


class Landing(NamedTuple):
    """Where a leap would end."""

    preactivations: Floats  #: the new Z
    sliding: SlidingSets
    weights: Floats  #: the change of `Network.moved`
    changed: Booleans  #: for each neuron, whether its activations or sliding pairs may differ


def empty_landing(network: Network) -> Landing:
    width, samples = network.preactivations.shape
    return Landing(
        np.empty((width, samples)),
        no_sliding(width, samples),
        np.empty_like(network.moved),
        np.empty(width, np.bool_),
    )


class Scratch(NamedTuple):
    """Arrays that are used again for each block or neuron."""

    shift: Floats  #: a block's change of Z
    members: Members
    span: Span
    held: Integers


def empty_scratch(network: Network) -> Scratch:
    samples, columns = network.inputs.shape
    shift = np.empty((max(BLOCK_PAIRS // samples, 64), samples))
    span = empty_span(samples, columns)
    return Scratch(shift, no_members(samples), span, np.empty_like(span.samples))


@compiled(allocates=True, long_loops=True)
def land(
    network: Network, sliding: SlidingSets, push: Floats, landing: Landing, scratch: Scratch
) -> Floats:
    """Fill in `landing`, and return the change of the residual."""
    preactivations, output, samples = network.preactivations, network.output, len(push)
    change = np.full(samples, network.bias_term * push.sum())
    for first in range(0, len(output), len(scratch.shift)):
        last = min(first + len(scratch.shift), len(output))
        # First as if no pair flipped.
        shift, weights = scratch.shift[: last - first], landing.weights[first:last]
        spread_push(
            preactivations[first:last],
            output[first:last],
            push,
            weights if network.by_sample else shift,
        )
        if not network.by_sample:
            np.dot(shift, network.inputs, weights)
        np.dot(weights, network.readout, shift)
        land_block(network, sliding, push, first, last, landing, scratch)
        add_output_change(change, output[first:last], preactivations[first:last], shift)
    return change


@inner(long_loops=True)
def land_block(
    network: Network,
    sliding: SlidingSets,
    push: Floats,
    first: int,
    last: int,
    landing: Landing,
    scratch: Scratch,
) -> None:
    """Correct these neurons for the pairs that meet zero."""
    for neuron in range(first, last):
        shift = scratch.shift[neuron - first]
        before, after = network.preactivations[neuron], landing.preactivations[neuron]
        count = move_members(network, sliding, push, neuron, shift, scratch)
        for sample in range(len(push)):
            after[sample] = before[sample] + shift[sample]
        note_members(network, sliding, neuron, count, scratch.members, landing)


@inner(long_loops=True)
def move_members(
    network: Network,
    sliding: SlidingSets,
    push: Floats,
    neuron: int,
    shift: Floats,
    scratch: Scratch,
) -> int:
    """Find the neuron's members and their shares, correct its `shift` for them, and count them."""
    before, products, members = network.preactivations[neuron], network.products, scratch.members
    count, settled = sliding.counts[neuron], 0
    for member in range(count):
        members.sample[member], members.slides[member] = sliding.samples[neuron, member], True
    while True:
        for member in range(settled, count):
            sample = members.sample[member]
            members.listed[sample] = True
            members.before[member], members.end[member] = (
                before[sample],
                before[sample] + shift[sample],
            )
            members.pull[member] = network.output[neuron] * push[sample]
            members.share[member] = members.applied[member] = before[sample] >= 0
        if count:
            settle_shares(members, count, products, scratch.span, scratch.held)
        for member in range(count):
            pull = (members.share[member] - members.applied[member]) * members.pull[member]
            if pull != 0:
                members.applied[member], source = members.share[member], members.sample[member]
                for sample in range(len(shift)):
                    shift[sample] += pull * products[source, sample]

        # Any other pair that now ends across zero becomes a member.
        settled, crossing = count, 0
        for sample in range(len(shift)):
            crosses = (before[sample] >= 0) != (before[sample] + shift[sample] >= 0)
            crossing += crosses > members.listed[sample]
        if not crossing:
            return count
        sample = 0
        while count < settled + crossing:
            crosses = (before[sample] >= 0) != (before[sample] + shift[sample] >= 0)
            members.sample[count], members.slides[count] = sample, False
            count += crosses > members.listed[sample]
            sample += 1


@inner(long_loops=True)
def note_members(
    network: Network,
    sliding: SlidingSets,
    neuron: int,
    count: int,
    members: Members,
    landing: Landing,
) -> None:
    """Enter the members' shares in the neuron's weights, and put those at zero to rest."""
    after, weights = landing.preactivations[neuron], landing.weights[neuron]
    sliders, changed = 0, count > sliding.counts[neuron]
    for member in range(count):
        sample, was_active = members.sample[member], members.before[member] >= 0
        members.listed[sample] = False
        pull = (members.share[member] - was_active) * members.pull[member]
        if network.by_sample:
            weights[sample] += pull
        else:
            for column in range(len(weights)):
                weights[column] += pull * network.inputs[sample, column]
        if members.slides[member]:
            landing.sliding.samples[neuron, sliders] = sample
            sliders += 1
        own = members.pull[member] * network.products[sample, sample]
        if abs(after[sample]) <= AT_REST * abs(own) and members.share[member] < 1:
            # A pair that nothing pushes back is left below zero, as a step would overshoot.
            mostly_active = members.slides[member] and members.share[member] >= 0.5
            after[sample] = 0.0 if mostly_active else JUST_BELOW_ZERO
        changed |= not members.slides[member] or was_active != (after[sample] >= 0)
    landing.sliding.counts[neuron], landing.changed[neuron] = sliders, changed
