"""The Gram diagnostics of a network against its start and the infinite-width limits."""

import math
from typing import NamedTuple

import numpy as np

from sweep.core.arrays import Floats, Integers
from sweep.core.gram import spectra
from sweep.core.jit import compiled, compiled_sums
from sweep.core.network import Network, weight_movement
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


def opening_probe(start: Start) -> Probe:
    of_g, of_h, _, _ = start.gram_spectra
    return Probe(of_g[0], of_h[0], 0.0, 0.0, 0.0, 0.0, 0.0)


def take_probe(start: Start, network: Network) -> Probe:
    problem, gram = start.problem, network.gram
    of_g, of_h, drift_g, drift_h = spectra(problem.inner_products, gram, gram - start.gram_g)
    flipped = count_flips(start.preactivations.ravel(), network.preactivations.ravel())
    return Probe(
        of_g[0],
        of_h[0],
        spectral_norm(drift_g),
        spectral_norm(drift_h),
        flipped / start.preactivations.size,
        *largest_movement(weight_movement(network), problem.dim),
    )


def spectral_norm(eigenvalues: list[float]) -> float:
    return max(abs(eigenvalues[0]), abs(eigenvalues[-1]))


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
