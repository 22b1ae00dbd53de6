"""The Gram matrices of Setting 2.7: the limits G and H, and a finite network's 𝒢."""

from typing import TypeVar

import numpy as np

from sweep.core.arrays import Booleans, Floats, Integers

RowPairs = list[tuple[int, int]]
Values = TypeVar("Values", float, Floats)

#: Directions closer than this, in radians, differ by rounding alone.
PARALLEL = 1e-14


def angles(x: Floats) -> Floats:
    """The (m, m) angles between the rows of x (m, dim), none of which is zero."""
    units = x / np.linalg.norm(x, axis=1, keepdims=True)
    cosines = np.clip(units @ units.T, -1, 1)
    between = np.arccos(cosines)
    np.fill_diagonal(between, 0)
    # arccos loses half its digits near 0 and π, and the half-angle form loses none.
    near = _upper(np.abs(cosines) > 0.99)
    for first in range(0, len(near), len(x)):
        i, j = near[first : first + len(x)].T
        apart = np.linalg.norm(units[i] - units[j], axis=1)
        together = np.linalg.norm(units[i] + units[j], axis=1)
        between[i, j] = between[j, i] = 2 * np.arctan2(apart, together)
    return between


def limiting_grams(x: Floats) -> tuple[Floats, Floats]:
    """G, the probability that a random neuron is active on both rows, and H = XXᵀ ∘ G."""
    both_active = (np.pi - angles(x)) / (2 * np.pi)
    return both_active, (x @ x.T) * both_active


def parallel_rows(limit_g: Floats) -> tuple[RowPairs, RowPairs]:
    """From G, the index pairs i < j of rows with the same direction, and with opposite ones."""
    tolerance = PARALLEL / (2 * np.pi)
    same, opposite = _upper(limit_g > 0.5 - tolerance), _upper(limit_g < tolerance)
    return [(i, j) for i, j in same.tolist()], [(i, j) for i, j in opposite.tolist()]


def _upper(found: Booleans) -> Integers:
    """The (n, 2) indices i < j of the true entries."""
    indices = np.transpose(np.nonzero(found))
    return indices[indices[:, 0] < indices[:, 1]]


def least_eigenvalue(gram: Floats) -> float:
    """λmin of a Gram matrix, and exactly 0 where rounding cannot tell it from 0."""
    eigenvalues = np.linalg.eigvalsh(gram)
    rounding = 4 * len(gram) * np.finfo(float).eps * eigenvalues[-1]
    return float(eigenvalues[0]) if eigenvalues[0] > rounding else 0.0


def kernel(products: Values, gram_g: Values, bias: float) -> Values:
    """Θ = K ∘ 𝒢 + 11ᵀ, which moves the residual while no activation flips.

    It takes whole matrices or single entries. `bias` is 1, or 0 for a network without biases.
    """
    return products * gram_g + bias
