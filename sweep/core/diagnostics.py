"""The Gram diagnostics of a network against its start and the infinite-width limits."""

import math
from typing import NamedTuple

import numpy as np

from sweep.core.arrays import Floats, Integers
from sweep.core.jit import compiled, compiled_sums
from sweep.core.network import Network, weight_movement
from sweep.core.problem import Problem
from sweep.core.start import Start


class Probe(NamedTuple):
    """A network at one step. Distances are spectral, and drifts are distances from the start."""

    lambda_min_g: float
    lambda_min_h: float
    drift_g: float
    drift_h: float
    flipped_share: float
    weight_movement: float
    bias_movement: float


def take_probe(problem: Problem, start: Start, network: Network) -> Probe:
    gram = network.gram
    spectra = _spectra(problem, gram, gram - start.gram_g)
    flipped = count_flips(start.preactivations.ravel(), network.preactivations.ravel())
    return Probe(
        spectra[0][0],
        spectra[1][0],
        _norm(spectra[2]),
        _norm(spectra[3]),
        flipped / start.preactivations.size,
        *largest_movement(weight_movement(network), problem.dim),
    )


def distances(problem: Problem, gram_g: Floats) -> tuple[float, float]:
    """‖𝒢 − G‖ and ‖ℋ − H‖."""
    of_g, of_h = _spectra(problem, gram_g - problem.limit_g)
    return _norm(of_g), _norm(of_h)


def kernel_losses(problem: Problem, start: Start, eta: float, steps: Integers) -> Floats:
    """The loss at `steps` if the kernel stayed as it is at the start."""
    eigenvalues, modes = np.linalg.eigh(problem.kernel(start.gram_g))
    factors = 1 - 2 * eta / problem.samples * eigenvalues
    return decayed(factors**2, (start.residual @ modes) ** 2 / problem.samples, steps)


def _spectra(problem: Problem, *grams: Floats) -> list[list[float]]:
    """The eigenvalues of each matrix M, and then of XXᵀ ∘ M, as ℋ is XXᵀ ∘ 𝒢."""
    both = [matrix for gram in grams for matrix in (gram, problem.inner_products * gram)]
    return np.linalg.eigvalsh(np.array(both)).tolist()


def _norm(eigenvalues: list[float]) -> float:
    return max(abs(eigenvalues[0]), abs(eigenvalues[-1]))


@compiled
def decayed(factors: Floats, sizes: Floats, steps: Integers) -> Floats:
    """Σ size·factorⁿ at each n of `steps`."""
    totals = np.zeros(len(steps))
    for mode in range(len(factors)):
        if sizes[mode] > 0:
            slope = math.log(max(factors[mode], 1e-300))
            for index in range(len(steps)):
                exponent = slope * steps[index]
                if exponent > -740:
                    totals[index] += sizes[mode] * np.exp(exponent)
    return totals


@compiled
def count_flips(before: Floats, after: Floats) -> int:
    count = 0
    for index in range(len(before)):
        count += (before[index] >= 0) != (after[index] >= 0)
    return count


@compiled_sums
def largest_movement(moved: Floats, dim: int) -> tuple[float, float]:
    """The largest ‖Wₖ − Wₖ(0)‖ and |Bₖ|, from rows of `dim` weights and perhaps a bias."""
    weights = biases = 0.0
    for neuron in range(len(moved)):
        square = 0.0
        for column in range(dim):
            square += moved[neuron, column] ** 2
        if not square < math.inf:
            return math.inf, math.inf
        weights = max(weights, square)
        if dim < moved.shape[1]:
            biases = max(biases, abs(moved[neuron, dim]))
    return math.sqrt(weights), biases
