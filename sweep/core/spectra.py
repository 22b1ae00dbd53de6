"""The ends of a symmetric matrix's spectrum, by the cheapest means for its size."""

import numpy as np
from scipy.linalg.lapack import dstebz, dsytrd
from scipy.sparse.linalg import eigsh

from sweep.core.arrays import Floats
from sweep.core.compiling.small_spectra import small_spectrum_ends

#: Up to this size, LAPACK's time goes mostly to calling its own routines on short vectors.
SMALL = 128
#: From this size, Lanczos iteration finds the largest one sooner than a reduction does.
LARGE = 128


def extreme_eigenvalues(matrix: Floats) -> tuple[float, float]:
    """The least and the largest eigenvalue."""
    size = len(matrix)
    if size <= SMALL:
        return small_spectrum_ends(np.ascontiguousarray(matrix))
    _, diagonal, beside, _, _ = dsytrd(matrix.T, lower=True, lwork=32 * size)
    by_rank = 2  # LAPACK then bisects for the eigenvalues whose ranks are given
    least, largest = (
        dstebz(diagonal, beside, by_rank, 0, 0, k, k, 0, "E")[1][0] for k in (1, size)
    )
    return least, largest


def spectral_norm(matrix: Floats) -> float:
    """The largest absolute value of an eigenvalue."""
    if len(matrix) < LARGE:
        return max(map(abs, extreme_eigenvalues(matrix)))
    # A matrix of rounding errors need not be symmetric, and ARPACK can then find no direction.
    matrix = (matrix + matrix.T) / 2
    # ARPACK would draw a random first vector, and the last bits would vary from call to call.
    first = matrix @ np.cos(np.arange(len(matrix)))
    if not (scale := float(np.abs(first).max())):
        return 0.0
    # Its test of convergence is absolute for tiny eigenvalues, hence the scale.
    [largest] = eigsh(matrix / scale, 1, v0=first, ncv=12, tol=1e-10, return_eigenvectors=False)
    return scale * abs(largest)
