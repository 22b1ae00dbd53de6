"""The kernel that steers a leap: Θ with the sliding pairs pinned at zero.

Neuron k adds diag(aₖsₖ)·R·diag(aₖsₖ) to it, where R is K with the neuron's sliding inputs
projected out. Few pairs change in a leap, so the kernel is updated and not rebuilt. A flip changes
one row and column. A pair that starts or stops sliding changes it by a matrix of rank one.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg.blas import dsyrk

from sweep.core.arrays import Booleans, Floats, Integers
from sweep.core.compiling.jit import compiled, inner
from sweep.core.model.network import Network
from sweep.core.stepping.leaping.neurons import Landing
from sweep.core.stepping.leaping.sliding import SlidingSets, Span, extend, solve


class Changes(NamedTuple):
    """Changes that have yet to be added up."""

    kernel_half: Floats  #: add this and its transpose to the kernel
    gram_half: Floats  #: and this and its transpose to 𝒢
    flipped: Booleans  #: the rows of those two that are in use
    released: Floats  #: add vvᵀ to the kernel for each row v
    pinned: Floats  #: subtract vvᵀ for each row v


def no_changes(samples: int) -> Changes:
    rows = 2 * samples + 256  # one neuron can fill m of them
    kernel_half, gram_half = np.zeros((2, samples, samples))
    released, pinned = np.empty((2, rows, samples))
    return Changes(kernel_half, gram_half, np.zeros(samples, np.bool_), released, pinned)


def update_kernels(
    kernel: Floats,
    network: Network,
    sliding: SlidingSets,
    landing: Landing,
    changes: Changes,
    span: Span,
) -> None:
    """Bring the upper triangle of the steering kernel, and 𝒢, from the network to the landing."""
    neurons = np.flatnonzero(landing.changed)
    if not len(neurons):
        return
    while len(neurons):
        done, released, pinned = gather(network, sliding, landing, neurons, changes, span)
        neurons = neurons[done:]
        for sign, vectors in ((1.0, changes.released[:released]), (-1.0, changes.pinned[:pinned])):
            if len(vectors):
                dsyrk(sign, vectors.T, beta=1.0, c=kernel.T, lower=True, overwrite_c=True)
    add_halves(kernel, changes.kernel_half, changes.flipped)
    add_halves(network.gram, changes.gram_half, changes.flipped)
    changes.flipped.fill(False)


@compiled(allocates=True, long_loops=True)
def add_halves(total: Floats, half: Floats, rows: Booleans) -> None:
    """Add half + halfᵀ to `total`, and clear `half`. Only these of its rows are not zero."""
    for i in range(len(total)):
        if rows[i]:
            for j in range(len(total)):
                total[j, i] += half[i, j]
            for j in range(len(total)):
                total[i, j] += half[i, j]
                half[i, j] = 0.0


@compiled(allocates=True, long_loops=True)
def gather(
    network: Network,
    sliding: SlidingSets,
    landing: Landing,
    neurons: Integers,
    changes: Changes,
    span: Span,
) -> tuple[int, int, int]:
    """Enter the changes of the leading `neurons`, for as long as there is room.

    Return how many neurons were done, and how many rows are `released` and `pinned`.
    """
    products, samples = network.products, len(network.products)
    slopes, row, in_sets = np.empty(samples), np.empty(samples), np.zeros(samples, np.int8)
    released = pinned = 0
    for done, neuron in enumerate(neurons):
        if max(released, pinned) + samples > len(changes.released):
            return done, released, pinned
        weight, after = network.output[neuron], landing.preactivations[neuron]
        old = sliding.samples[neuron, : sliding.counts[neuron]]
        new = landing.sliding.samples[neuron, : landing.sliding.counts[neuron]]
        for sample in range(samples):
            slopes[sample] = weight if network.preactivations[neuron, sample] >= 0 else 0.0
        # A pair is in both sets if it slides before and after. Those alone stay pinned, so that
        # any other is free to flip.
        for sample in old:
            in_sets[sample] += 1
        for sample in new:
            in_sets[sample] += 1
        size = 0
        for sample in old:
            if in_sets[sample] == 2:
                size = extend(span, size, products, int(sample))
        released = pin_others(
            products, span, size, old, in_sets, slopes, changes.released, released
        )

        for flipped in range(samples):
            if (after[flipped] >= 0) != (network.preactivations[neuron, flipped] >= 0):
                step = weight if after[flipped] >= 0 else -weight
                changes.flipped[flipped] = True
                slopes[flipped] = weight / 2  # the diagonal entry is in both halves
                for sample in range(samples):
                    changes.gram_half[flipped, sample] += step * slopes[sample]
                if in_sets[flipped] < 2:
                    project_out(products, span, size, flipped, row)
                    for sample in range(samples):
                        changes.kernel_half[flipped, sample] += step * slopes[sample] * row[sample]
                slopes[flipped] = weight if after[flipped] >= 0 else 0.0

        pinned = pin_others(products, span, size, new, in_sets, slopes, changes.pinned, pinned)
        for sample in old:
            in_sets[sample] = 0
        for sample in new:
            in_sets[sample] = 0
    return len(neurons), released, pinned


@inner(long_loops=True)
def pin_others(
    products: Floats,
    span: Span,
    size: int,
    sliders: NDArray[np.int16],
    in_sets: NDArray[np.int8],
    slopes: Floats,
    vectors: Floats,
    used: int,
) -> int:
    """Pin the `sliders` that are not in the span yet, one after another.

    Each takes vvᵀ from the kernel. Put those v in `vectors` after row `used`, and count all rows.
    """
    for slider in sliders:
        sample = int(slider)
        if in_sets[sample] < 2 and extend(span, size, products, sample) > size:
            vector = vectors[used]
            project_out(products, span, size, sample, vector)
            scale = 1 / span.factor[size, size]
            for other in range(len(vector)):
                vector[other] *= scale * slopes[other]
            size, used = size + 1, used + 1
    return used


@inner(long_loops=True)
def project_out(products: Floats, span: Span, size: int, sample: int, row: Floats) -> None:
    """Set `row` to this sample's row of K, with the span's first `size` inputs projected out."""
    for place in range(size):
        span.solution[place] = products[sample, span.samples[place]]
    solve(span, size)
    for other in range(len(row)):
        row[other] = products[sample, other]
    for place in range(size):
        source, part = span.samples[place], span.solution[place]
        for other in range(len(row)):
            row[other] -= part * products[source, other]
