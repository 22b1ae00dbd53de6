"""The movement of all neurons that a push causes."""

from typing import NamedTuple

from sweep.core.arrays import Floats, Indices, aligned_like
from sweep.core.compiling.jit import inner
from sweep.core.compiling.lanes import (
    HALF,
    LANES,
    add_product,
    load,
    load_padded,
    repeated,
    store,
    store_padded,
)
from sweep.core.compiling.vectors import add_multiple, aligned_empty, multiply, signed
from sweep.core.model.activations import if_active, spread_push
from sweep.core.model.marks import Marks, mark_active, no_marks
from sweep.core.model.network import NARROW, Network

#: Of the samples of a half byte of `Marks`.
SUBSETS = 2**HALF
#: The columns that are summed at a time.
STRIP = 2 * LANES


class Move(NamedTuple):
    """A movement of all neurons. It is worked out first, and applied only if it is accepted."""

    shift: Floats  #: the change of Z, (width, m)
    #: The change of `Network.moved`. With `Network.by_sample` that is too simple to be worth
    #: keeping, and this is `shift` again.
    weights: Floats
    spread: Floats  #: room for a narrow network's aₖ·sₖ ∘ u, and otherwise empty
    active: Marks  #: room for the activations s
    table: Floats  #: room for `sum_active_rows`


def empty_move(network: Network) -> Move:
    shift, active = aligned_like(network.preactivations), no_marks(network)
    weights = shift if network.by_sample else aligned_like(network.moved)
    spread = aligned_like(shift) if len(shift) <= NARROW else shift[:0]
    table = aligned_empty(2 * active.shape[1] * SUBSETS * STRIP)
    return Move(shift, weights, spread, active, table)


class Push(NamedTuple):
    """Neuron k moves by X̃ᵀ(aₖ·sₖ ∘ u), and by x̃ᵢ times the `extra` of each listed pair (k, i)."""

    total: Floats  #: u, with at least m entries
    neuron: Indices
    sample: Indices
    extra: Floats


@inner()
def work_out(network: Network, push: Push, move: Move) -> None:
    """Fill in `move`."""
    rows = network.products if network.by_sample else network.inputs
    if len(move.spread):
        spread_push(network.preactivations, network.output, push.total, move.spread)
        multiply(move.spread, rows, move.weights)
    else:
        mark_active(network.preactivations, move.active)
        sum_active_rows(move.active, network.output, push.total, rows, move.weights, move.table)
    for pair in range(len(push.extra)):
        if push.extra[pair]:
            add_multiple(move.weights[push.neuron[pair]], push.extra[pair], rows[push.sample[pair]])
    if not network.by_sample:
        multiply(move.weights, network.readout, move.shift)


@inner()
def sum_active_rows(
    active: Marks, output: Floats, push: Floats, rows: Floats, sums: Floats, table: Floats
) -> None:
    """Set sums[k] to aₖ Σᵢ sₖᵢ·push[i]·rows[i].

    All neurons sum subsets of the same rows. So the sums of all subsets of each four rows are put
    in `table`, and a neuron looks them up: a quarter of the additions of a matrix product.
    """
    for column in range(0, rows.shape[1], STRIP):
        tabulate_subsets(push, rows, column, table)
        for neuron in range(len(output)):
            left = right = repeated(0.0)
            for byte in range(active.shape[1]):
                bits, origin = signed(active[neuron, byte]), 2 * byte * SUBSETS
                lower = STRIP * (origin + bits % SUBSETS)
                upper = STRIP * (origin + SUBSETS + bits // SUBSETS)
                left = left + (load_padded(table, lower) + load_padded(table, upper))
                lower, upper = lower + LANES, upper + LANES
                right = right + (load_padded(table, lower) + load_padded(table, upper))
            store(sums, (neuron, column), output[neuron] * left)
            store(sums, (neuron, column + LANES), output[neuron] * right)


@inner()
def tabulate_subsets(push: Floats, rows: Floats, column: int, table: Floats) -> None:
    """For each four rows times their push, the sums of all subsets, in the strip from `column`."""
    for half in range(len(table) // (SUBSETS * STRIP)):
        origin = half * SUBSETS * STRIP
        store_padded(table, origin, 0.0)
        store_padded(table, origin + LANES, 0.0)
        for bit in range(HALF):
            i, known, left, right = HALF * half + bit, STRIP << bit, repeated(0.0), repeated(0.0)
            if i < len(rows):
                left = push[i] * load(rows, (i, column), 0.0)
                right = push[i] * load(rows, (i, column + LANES), 0.0)
            for place in range(origin, origin + known, STRIP):
                with_row = place + known
                store_padded(table, with_row, load_padded(table, place) + left)
                store_padded(table, with_row + LANES, load_padded(table, place + LANES) + right)


@inner()
def apply_move(network: Network, push: Push, move: Move) -> None:
    """Apply a move to Z, the weights and the biases."""
    preactivations, moved = network.preactivations, network.moved
    add_multiple(network.pushed, 1.0, push.total)
    if not network.by_sample:
        add_multiple(preactivations, 1.0, move.shift)
        add_multiple(moved, 1.0, move.weights)
        return
    for neuron in range(len(moved)):
        weight = network.output[neuron]
        for i in range(0, moved.shape[1], LANES):
            at = (neuron, i)
            values = load(preactivations, at, 0.0)
            store(preactivations, at, values + load(move.shift, at, 0.0))
            part = if_active(values, load(push.total, i, 0.0))
            store(moved, at, add_product(load(moved, at, 0.0), weight, part))
    for pair in range(len(push.extra)):
        moved[push.neuron[pair], push.sample[pair]] += push.extra[pair]
