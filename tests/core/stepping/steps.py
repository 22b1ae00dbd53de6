"""The dense step, with an entry for Python."""

from sweep.core.compiling.jit import compiled
from sweep.core.stepping import dense


@compiled(allocates=True)
def dense_step(network, move):
    return dense.dense_step(network, move)
