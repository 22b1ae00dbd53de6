"""A network at one step, as the diagnostics see it."""

import math
from functools import cached_property
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from sweep.core.arrays import Booleans, Floats
from sweep.core.compiling.jit import compiled, inner
from sweep.core.compiling.lanes import LANES, at_least, count_bits, load, repeated, store, total
from sweep.core.compiling.vectors import block_rows, dot, fill
from sweep.core.model.network import Network
from sweep.core.model.pairs import sliding_pairs
from sweep.core.model.problem import Problem
from sweep.core.model.start import Start
from sweep.core.spectra import extreme_eigenvalues, spectral_norm


class OfGrams(NamedTuple):
    """One number for 𝒢, and the same for ℋ = XXᵀ ∘ 𝒢."""

    g: float
    h: float


class Movement(NamedTuple):
    """The largest ‖Wₖ − Wₖ(0)‖ and the largest |Bₖ| over the neurons."""

    weights: float
    bias: float


#: The spectra at step 0 are dear, and are the same for the runs of a start at every η.
_spectra_of_starts: WeakKeyDictionary[Start, dict[str, OfGrams]] = WeakKeyDictionary()


class Snapshot:
    """The problem, the start and the network after `steps` steps.

    What several diagnostics share is computed once, on first use. The network changes when the
    run goes on, so a snapshot must be read before that.
    """

    def __init__(self, problem: Problem, start: Start, network: Network, steps: int) -> None:
        self.problem, self.start, self.network, self.steps = problem, start, network, steps
        self._spectra = {} if steps else _spectra_of_starts.setdefault(start, {})

    @property
    def least(self) -> OfGrams:
        """The least eigenvalues."""
        if "least" not in self._spectra:
            grams = (self.network.gram, self.problem.inner_products * self.network.gram)
            self._spectra["least"] = OfGrams(*(extreme_eigenvalues(gram)[0] for gram in grams))
        return self._spectra["least"]

    @property
    def gap(self) -> OfGrams:
        """The spectral distances from the infinite-width limits."""
        if "gap" not in self._spectra:
            self._spectra["gap"] = self._distances_from(self.problem.limit_g)
        return self._spectra["gap"]

    @cached_property
    def drift(self) -> OfGrams:
        """The spectral distances from the start."""
        return self._distances_from(self.start.gram_g) if self.steps else OfGrams(0.0, 0.0)

    @cached_property
    def movement(self) -> Movement:
        if not self.steps:
            return Movement(0.0, 0.0)
        return Movement(
            *largest_movement(self.network, self.problem.inner_products, self.problem.dim)
        )

    @property
    def flipped_share(self) -> float:
        before, after = self.start.preactivations, self.network.preactivations
        return count_flips(before, after) / before.size

    @property
    def sliding(self) -> Booleans:
        """The sliding pairs, as a (width, m) mask."""
        return sliding_pairs(self.network)

    def _distances_from(self, other_g: Floats) -> OfGrams:
        difference_g = self.network.gram - other_g
        difference_h = self.problem.inner_products * difference_g
        return OfGrams(spectral_norm(difference_g), spectral_norm(difference_h))


@compiled()
def count_flips(before: Floats, after: Floats) -> int:
    count = 0
    for index in range(0, before.size, LANES):
        was, now = load(before, index, 0.0), load(after, index, 0.0)
        count += count_bits(at_least(was, 0.0) ^ at_least(now, 0.0))
    return count


@compiled(allocates=True)
def largest_movement(network: Network, inner_products: Floats, dim: int) -> tuple[float, float]:
    """The largest ‖Wₖ − Wₖ(0)‖ and |Bₖ|, from the rows of `weight_movement` that may hold them."""
    candidates = contenders(network.moved, inner_products) if network.by_sample else network.moved
    rows, columns = block_rows(len(candidates), network.inputs.size), network.inputs.shape[1]
    room = np.empty((rows if network.by_sample else 0, columns))
    weights = biases = 0.0
    for top in range(0, len(candidates), rows):
        moved = candidates[top : top + rows]
        if network.by_sample:
            moved = np.dot(moved, network.inputs, room[: len(moved)])
        for neuron in range(len(moved)):
            row = moved[neuron][:dim]
            square = dot(row, row)
            if not square < math.inf:
                return math.inf, math.inf
            weights = max(weights, square)
            if dim < columns:
                biases = max(biases, abs(moved[neuron, dim]))
    return math.sqrt(weights), biases


@inner(allocates=True)
def contenders(moved: Floats, inner_products: Floats) -> Floats:
    """The rows v of `moved` that may have the largest ‖Xᵀv‖, and that with the largest |Σv|."""
    squares, ones = np.empty(len(moved)), np.empty(moved.shape[1])
    fill(ones, 1.0)
    longest, most_biased, bias = 0, 0, 0.0
    for neuron in range(len(moved)):
        squares[neuron], own = dot(moved[neuron], moved[neuron]), abs(dot(moved[neuron], ones))
        if squares[neuron] > squares[longest]:
            longest = neuron
        if own > bias:
            most_biased, bias = neuron, own
    reached = stretch = 0.0  # ‖Xᵀv‖² of the longest row, and Gershgorin's bound on ‖X‖²
    for i in range(len(ones)):
        reached += moved[longest, i] * dot(inner_products[i], moved[longest])
        sizes = repeated(0.0)
        for j in range(0, len(ones), LANES):
            sizes = sizes + abs(load(inner_products, (i, j), 0.0))
        stretch = max(stretch, total(sizes))
    rows, count = np.empty(moved.shape), 0
    for neuron in range(len(moved)):
        if neuron in (longest, most_biased) or not stretch * squares[neuron] < reached:
            for j in range(0, len(ones), LANES):
                store(rows, (count, j), load(moved, (neuron, j), 0.0))
            count += 1
    return rows[:count]
