"""The dense step, with an entry for Python."""

from sweep.core.compiling.jit import compiled
from sweep.core.stepping import dense


@compiled(allocates=True)
def dense_step(network, move):
    change = network.residual.copy()
    dense.dense_step(network, move, dense.plain_push(len(change)), change)
