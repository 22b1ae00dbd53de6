"""The Gram diagnostics of a network against its start and the infinite-width limits."""

import math
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from sweep.core.arrays import Floats, Integers
from sweep.core.jit import compiled, compiled_sums, extreme_eigenvalues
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


class Opening(NamedTuple):
    """What is measured at step 0, and so is the same for every η."""

    probe: Probe
    distances: tuple[float, float]  #: of 𝒢 and ℋ from their limits
    eigenvalues: Floats  #: of the kernel
    mode_losses: Floats  #: the part of the loss along each of its eigenvectors


_openings: WeakKeyDictionary[Start, Opening] = WeakKeyDictionary()


def opening_of(problem: Problem, start: Start) -> Opening:
    if start not in _openings:
        least_g, least_h = least_eigenvalues(problem.inner_products, start.gram_g)
        eigenvalues, modes = np.linalg.eigh(problem.kernel(start.gram_g))
        _openings[start] = Opening(
            Probe(least_g, least_h, 0.0, 0.0, 0.0, 0.0, 0.0),
            distances(problem.inner_products, start.gram_g, problem.limit_g),
            eigenvalues,
            (start.residual @ modes) ** 2 / problem.samples,
        )
    return _openings[start]


def take_probe(problem: Problem, start: Start, network: Network) -> Probe:
    flipped = count_flips(start.preactivations.ravel(), network.preactivations.ravel())
    return Probe(
        *least_eigenvalues(problem.inner_products, network.gram),
        *distances(problem.inner_products, network.gram, start.gram_g),
        flipped / start.preactivations.size,
        *largest_movement(weight_movement(network), problem.dim),
    )


@compiled
def least_eigenvalues(inner_products: Floats, gram_g: Floats) -> tuple[float, float]:
    """λmin of 𝒢 and of ℋ = XXᵀ ∘ 𝒢."""
    return extreme_eigenvalues(gram_g)[0], extreme_eigenvalues(inner_products * gram_g)[0]


@compiled
def distances(inner_products: Floats, gram_g: Floats, other_g: Floats) -> tuple[float, float]:
    """The spectral distance between two 𝒢, and between their ℋ."""
    difference = gram_g - other_g
    low_g, high_g = extreme_eigenvalues(difference)
    low_h, high_h = extreme_eigenvalues(inner_products * difference)
    return max(abs(low_g), abs(high_g)), max(abs(low_h), abs(high_h))


@compiled
def kernel_losses(eigenvalues: Floats, sizes: Floats, step_size: float, steps: Integers) -> Floats:
    """The loss at `steps` under a fixed kernel, whose modes start with losses of `sizes`."""
    totals = np.zeros(len(steps))
    for mode in range(len(sizes)):
        if sizes[mode] > 0:
            slope = 2 * math.log(max(abs(1 - step_size * eigenvalues[mode]), 1e-300))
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
