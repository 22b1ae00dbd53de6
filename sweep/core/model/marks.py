"""A set of (neuron, sample) pairs, as one bit for each pair.

Row k of the bytes belongs to neuron k, and each byte holds the `Bits` of eight samples.
"""

import numpy as np

from sweep.core.arrays import Bytes, Floats, Indices
from sweep.core.compiling.jit import inner
from sweep.core.compiling.lanes import LANES, at_least, load, lowest_bit
from sweep.core.compiling.vectors import padded, signed
from sweep.core.model.network import Network

Marks = Bytes


def no_marks(network: Network) -> Marks:
    width, samples = network.preactivations.shape
    return np.zeros((width, padded(samples) // LANES), np.uint8)


@inner()
def mark(marks: Marks, neuron: int, sample: int) -> None:
    marks[neuron, sample // LANES] |= 1 << sample % LANES


@inner()
def mark_active(preactivations: Floats, marks: Marks) -> None:
    """Mark just the pairs with Z ≥ 0."""
    for neuron in range(len(marks)):
        for byte in range(marks.shape[1]):
            marks[neuron, byte] = at_least(load(preactivations, (neuron, LANES * byte), -1.0), 0.0)


@inner()
def unmark_all(marks: Marks) -> None:
    for neuron in range(len(marks)):
        for byte in range(marks.shape[1]):
            marks[neuron, byte] = 0


@inner()
def list_marks(marks: Marks, neurons: Indices, samples: Indices) -> None:
    """Write the marked pairs to the start of `neurons` and `samples`, in the order of Z."""
    count = 0
    for neuron in range(len(marks)):
        for byte in range(marks.shape[1]):
            bits = signed(marks[neuron, byte])
            while bits:
                neurons[count], samples[count] = neuron, LANES * byte + lowest_bit(bits)
                count += 1
                bits &= bits - 1
