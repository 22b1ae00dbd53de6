"""The dense step of equations 8–10."""

import numpy as np

from sweep.core.arrays import Floats
from sweep.core.compiling.jit import inner
from sweep.core.compiling.lanes import LANES, load, repeated, store_padded, total
from sweep.core.compiling.vectors import add_multiple, aligned_empty, fill, padded
from sweep.core.model.activations import add_output_change
from sweep.core.model.network import Network
from sweep.core.stepping.movement import Move, Push, apply_move, work_out


@inner()
def dense_step(network: Network, move: Move, push: Push, change: Floats) -> None:
    """Take one step on every neuron. It leaves 𝒢 out of date.

    `push` is a `plain_push`, which is filled in with the step's u, and `change` is room for Δr.
    """
    residual, preactivations, pushes = network.residual, network.preactivations, repeated(0.0)
    for i in range(0, len(residual), LANES):
        u = -network.time_step * load(residual, i, 0.0)
        store_padded(push.total, i, u)
        pushes = pushes + u
    work_out(network, push, move)
    # Summed apart from r: added to it one by one, a wide network's tiny parts would all be lost.
    fill(change, network.bias_term * total(pushes))
    add_output_change(change, network.output, preactivations, move.shift)
    add_multiple(residual, 1.0, change)
    apply_move(network, push, move)


@inner(allocates=True)
def plain_push(samples: int) -> Push:
    """Room for a push in which no pair has a part of its own."""
    room, no_pairs = aligned_empty(padded(samples)), np.empty(0, np.uint64)
    return Push(room, no_pairs, no_pairs, room[:0])
