"""Each neuron's sliding pairs, and the small linear systems that hold them at zero."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sweep.core.arrays import Booleans, Floats, Integers
from sweep.core.compiling.jit import inner

#: An input lies in the span of others if what is left of its squared norm is below this share.
DEPENDENT = 1e-11


class SlidingSets(NamedTuple):
    """Neuron k slides on the samples `samples[k, :counts[k]]`."""

    samples: NDArray[np.int16]  #: (width, m)
    counts: Integers  #: (width,)


def no_sliding(width: int, samples: int) -> SlidingSets:
    return SlidingSets(np.empty((width, samples), np.int16), np.zeros(width, np.int64))


def sliding_sets(mask: Booleans) -> SlidingSets:
    """The sets of a (width, m) mask."""
    sets = no_sliding(*mask.shape)
    sets.counts[:] = mask.sum(axis=1)
    sets.samples[np.arange(mask.shape[1]) < sets.counts[:, None]] = np.nonzero(mask)[1]
    return sets


class Span(NamedTuple):
    """Room for independent inputs of one neuron, and for the Cholesky factor of their K."""

    samples: Integers
    factor: Floats
    solution: Floats  #: the right-hand side of `solve`, and then its result


def empty_span(samples: int, columns: int) -> Span:
    size = min(samples, columns) + 1
    return Span(np.empty(size, np.int64), np.empty((size, size)), np.empty(size))


@inner(long_loops=True)
def extend(span: Span, size: int, products: Floats, sample: int) -> int:
    """Add a sample to the first `size` of the span, unless they span it already. Give the size."""
    samples, factor = span.samples, span.factor
    left = products[sample, sample]
    for row in range(size):
        entry = products[sample, samples[row]]
        for column in range(row):
            entry -= factor[row, column] * factor[size, column]
        factor[size, row] = entry = entry / factor[row, row]
        left -= entry * entry
    if size + 1 == len(samples) or not left > DEPENDENT * products[sample, sample]:
        return size
    samples[size], factor[size, size] = sample, math.sqrt(left)
    return size + 1


@inner(long_loops=True)
def solve(span: Span, size: int) -> None:
    """Multiply `span.solution` by the inverse of K on the span's first `size` samples."""
    factor, solution = span.factor, span.solution
    for row in range(size):
        for column in range(row):
            solution[row] -= factor[row, column] * solution[column]
        solution[row] /= factor[row, row]
    for row in range(size - 1, -1, -1):
        solution[row] /= factor[row, row]
        for column in range(row):
            solution[column] -= factor[row, column] * solution[row]
