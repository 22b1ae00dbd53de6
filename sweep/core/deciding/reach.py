"""How far a preactivation Z[k, i] can ever move, in units of |aₖ|, for each sample i."""

import math

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtri

from sweep.core.arrays import Floats
from sweep.core.compiling.jit import compiled
from sweep.core.compiling.vectors import dot
from sweep.core.model.network import Network

#: Relative allowance for rounding in the inverse of a matrix with a condition number up to 10¹¹.
INVERSE_MARGIN = 1e-6
#: A loss that falls at a steady rate is allowed to rise above its trend by this factor.
ABOVE_TREND = 1.25


def reach(network: Network, matrix: Floats, shrink: float) -> Floats:
    """The bound (10) of docs/certificate.md, for steps that lower Φ by at least rᵀAr.

    A is `matrix`. `shrink` is positive, and at most its least eigenvalue.
    """
    factor, fault = dpotrf(matrix, lower=True)
    if fault:
        return np.full(len(matrix), math.inf)
    root = dtrtri(factor, lower=True, overwrite_c=True)[0]  # rootᵀ·root is the inverse
    images, squares = root @ network.products, network.products**2
    weighted = squares @ np.abs(root.T @ root).sum(axis=1)
    any_signs = np.minimum(weighted, squares.sum(axis=1) / shrink)
    all_active = np.einsum("ij,ij->j", images, images)
    scale = network.time_step * math.sqrt(network.residual @ network.residual / shrink)
    return (1 + INVERSE_MARGIN) * scale * (np.sqrt(all_active) + np.sqrt(any_signs))


@compiled(allocates=True)
def rough_reach(network: Network, shrink: float) -> Floats:
    """A quick bound, about twice as far, for a loss that falls by the share `shrink` a step."""
    steps = (1 + math.sqrt(1 - shrink)) / shrink  # Σ (1 − shrink)^(t/2)
    norm = math.sqrt(ABOVE_TREND * dot(network.residual, network.residual))
    reaches = np.empty(len(network.residual))
    for sample in range(len(reaches)):
        row = network.products[sample]
        reaches[sample] = network.time_step * norm * steps * math.sqrt(dot(row, row))
    return reaches
