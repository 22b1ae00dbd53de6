"""A network at one step, as the diagnostics see it."""

import math
from functools import cached_property
from typing import NamedTuple
from weakref import WeakKeyDictionary

from sweep.core.arrays import Booleans, Floats
from sweep.core.jit import compiled, compiled_sums
from sweep.core.model.network import Network, weight_movement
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
        return Movement(*largest_movement(weight_movement(self.network), self.problem.dim))

    @property
    def flipped_share(self) -> float:
        before, after = self.start.preactivations, self.network.preactivations
        return count_flips(before.ravel(), after.ravel()) / before.size

    @property
    def sliding(self) -> Booleans:
        """The sliding pairs, as a (width, m) mask."""
        return sliding_pairs(self.network)

    def _distances_from(self, other_g: Floats) -> OfGrams:
        difference_g = self.network.gram - other_g
        difference_h = self.problem.inner_products * difference_g
        return OfGrams(spectral_norm(difference_g), spectral_norm(difference_h))


@compiled
def count_flips(before: Floats, after: Floats) -> int:
    count = 0
    for index in range(len(before)):
        count += (before[index] >= 0) != (after[index] >= 0)
    return count


@compiled
def squared(value: float) -> float:
    """Numba compiles `**` once, under its first caller's rules, so its rounding could vary."""
    return value * value


@compiled_sums
def largest_movement(moved: Floats, dim: int) -> tuple[float, float]:
    """The largest ‖Wₖ − Wₖ(0)‖ and |Bₖ|, from rows of `dim` weights and perhaps a bias."""
    weights = biases = 0.0
    for neuron in range(len(moved)):
        square = 0.0
        for column in range(dim):
            square += squared(moved[neuron, column])
        if not square < math.inf:
            return math.inf, math.inf
        weights = max(weights, square)
        if dim < moved.shape[1]:
            biases = max(biases, abs(moved[neuron, dim]))
    return math.sqrt(weights), biases
