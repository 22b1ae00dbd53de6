"""Watched pairs of the same neuron. A flip of one moves the others.

They are neighbours in the list of pairs, so what they do to each other is a banded matrix.
"""

from typing import NamedTuple

import numpy as np

from sweep.core.arrays import Floats, Indices
from sweep.core.compiling.jit import inner
from sweep.core.compiling.lanes import LANES, Lanes, add_product, load_padded, repeated
from sweep.core.compiling.vectors import aligned_zeros, padded, signed, unsigned

#: One distance in one block: eight entries for the earlier siblings, and eight for the later.
BAND = 2 * LANES


class Siblings(NamedTuple):
    """For each block of eight pairs, the bands at the distances 1, 2, … as far as it needs."""

    bounds: Indices  #: where each block's bands begin, and at last where they end
    bands: Floats  #: K[i, i′] where the pair at that distance is a sibling, and otherwise 0


@inner(allocates=True)
def find_siblings(neuron: Indices, sample: Indices, count: int, products: Floats) -> Siblings:
    """Of the first `count` pairs, which are sorted by neuron."""
    bounds = np.empty(padded(count) // LANES + 1, np.uint64)
    bounds[0] = 0
    for block in range(len(bounds) - 1):
        farthest = 0
        for pair in range(LANES * block, min(LANES * block + LANES, count)):
            # Only a sibling beyond the farthest so far matters, and the pairs are sorted.
            while is_sibling(neuron, count, pair, farthest + 1):
                farthest += 1
            while is_sibling(neuron, count, pair, -farthest - 1):
                farthest += 1
        bounds[block + 1] = bounds[block] + unsigned(BAND * farthest)

    bands = aligned_zeros(signed(bounds[-1]))
    for pair in range(count):
        distance = 1
        while is_sibling(neuron, count, pair, distance):
            later, band = pair + distance, BAND * (distance - 1)
            product = products[sample[pair], sample[later]]
            bands[signed(bounds[later // LANES]) + band + later % LANES] = product
            bands[signed(bounds[pair // LANES]) + band + LANES + pair % LANES] = product
            distance += 1
    return Siblings(bounds, bands)


@inner()
def is_sibling(neuron: Indices, count: int, pair: int, distance: int) -> bool:
    other = pair + distance
    return 0 <= other < count and neuron[unsigned(other)] == neuron[unsigned(pair)]


@inner()
def moves_by_siblings(siblings: Siblings, block: int, factors: Floats, first: int) -> Lanes:
    """How its siblings move a block of pairs, whose own aₖ·gₚ are in `factors` from `first` on.

    `factors` must be finite for m entries on either side.
    """
    by_earlier = by_later = repeated(0.0)
    earlier = later = first
    band, end = signed(siblings.bounds[block]), signed(siblings.bounds[unsigned(block + 1)])
    while band != end:
        earlier, later = earlier - 1, later + 1
        before, after = load_padded(siblings.bands, band), load_padded(siblings.bands, band + LANES)
        by_earlier = add_product(by_earlier, before, load_padded(factors, earlier))
        by_later = add_product(by_later, after, load_padded(factors, later))
        band += BAND
    return by_earlier + by_later
