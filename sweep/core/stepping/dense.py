"""The dense step of equations 8–10."""

import numpy as np

from sweep.core.arrays import Floats
from sweep.core.compiling.jit import inner
from sweep.core.compiling.vectors import add_multiple, aligned_empty, fill
from sweep.core.model.activations import add_output_change
from sweep.core.model.network import Network
from sweep.core.stepping.movement import Move, Push, apply_move, work_out


@inner(allocates=True)
def dense_step(network: Network, move: Move) -> Floats:
    """Take one step on every neuron, and return its push u. It leaves 𝒢 out of date."""
    residual, preactivations, shift = network.residual, network.preactivations, move.shift
    total, change, bias_change = aligned_empty(len(residual)), aligned_empty(len(residual)), 0.0
    for sample in range(len(total)):
        total[sample] = -network.time_step * residual[sample]
        bias_change += network.bias_term * total[sample]
    no_pairs = np.empty(0, np.uint64)
    push = Push(total, no_pairs, no_pairs, total[:0])
    work_out(network, push, move)
    # Summed apart from r: added to it one by one, a wide network's tiny parts would all be lost.
    fill(change, bias_change)
    for neuron in range(len(shift)):
        add_output_change(change, network.output[neuron], preactivations[neuron], shift[neuron])
    add_multiple(residual, 1.0, change)
    apply_move(network, push, move)
    return total
