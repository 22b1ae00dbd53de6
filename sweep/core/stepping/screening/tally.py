"""Sums over the watched pairs of each sample.

Adding each pair to its sample would make every addition wait for the last. So each pair has a slot
of its own, in its sample's lane of a table, and the table's rows are added eight lanes at a time.
"""

from typing import NamedTuple

import numpy as np

from sweep.core.arrays import Floats, Indices
from sweep.core.compiling.jit import inner
from sweep.core.compiling.lanes import LANES, Lanes, load_padded, repeated
from sweep.core.compiling.vectors import aligned_zeros, padded, signed, unsigned


class Tally(NamedTuple):
    slot: Indices  #: each pair's place in `table`
    bounds: Indices  #: where the rows of each eight samples begin, and at last where they end
    table: Floats


@inner(allocates=True)
def make_tally(sample: Indices, samples: int) -> Tally:
    """For pairs with these samples."""
    slot, counts = np.empty(len(sample), np.uint64), aligned_zeros(padded(samples))
    for pair in range(len(sample)):
        slot[pair] = LANES * counts[sample[pair]]
        counts[sample[pair]] += 1
    bounds, size = np.empty(len(counts) // LANES + 1, np.uint64), 0
    for group in range(len(bounds) - 1):
        bounds[group], rows = size, 0.0
        for lane in range(LANES):
            rows = max(rows, counts[LANES * group + lane])
        size += LANES * int(rows)
    bounds[-1] = size
    for pair in range(len(sample)):
        i = signed(sample[pair])
        slot[pair] += bounds[i // LANES] + unsigned(i % LANES)
    return Tally(slot, bounds, aligned_zeros(size))


@inner()
def sums_of(tally: Tally, group: int) -> Lanes:
    """The sums of the eight samples from 8·group on."""
    sums = repeated(0.0)
    place, end = signed(tally.bounds[group]), signed(tally.bounds[unsigned(group + 1)])
    while place != end:
        sums, place = sums + load_padded(tally.table, place), place + LANES
    return sums
