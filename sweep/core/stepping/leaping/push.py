"""The push of a leap, if the residual followed ṙ = −Θr with Θ fixed.

Over a time τ the push is −∫r dt = −τ·φ(τΘ)·r, where φ(z) = (1 − e⁻ᶻ)/z. One Cholesky
factorisation gives M = (I + γτΘ)⁻¹, and φ is approximated by a polynomial in M. The polynomial
agrees with φ to fifth order at z = 0, which gives the slow modes their rate. It also agrees at
z = ∞, which damps the fast modes however long the leap is.
"""

import math

import numpy as np
from scipy.linalg.lapack import dpotrf, dpotrs

from sweep.core.arrays import Floats

#: With this γ and degree, the factor on every mode is within 0.05 of e⁻ᶻ. A mode that falls by
#: up to two decades of the loss in one leap gets its rate to about one part in a thousand.
GAMMA, DEGREE = 0.14, 7
#: Added to Θ as a share of its trace, so that rounding cannot make it indefinite.
RIDGE = 1e-15


def _coefficients() -> Floats:
    """Those of M, M², … in the polynomial."""
    powers, orders = range(1, DEGREE + 1), range(DEGREE - 1)
    at_infinity = [power == 1 for power in powers]
    at_zero = [[math.comb(power + k - 1, k) * (-GAMMA) ** k for power in powers] for k in orders]
    taylor = [(-1) ** k / math.factorial(k + 1) for k in orders]
    return np.linalg.solve(np.array([at_infinity, *at_zero], float), np.array([GAMMA, *taylor]))


COEFFICIENTS = _coefficients().tolist()


class Damping:
    """M for a leap of `duration` τ. Only the upper triangle of the kernel is read."""

    def __init__(self, kernel: Floats, duration: float) -> None:
        self._duration = duration
        matrix = GAMMA * duration * kernel
        matrix.ravel()[:: len(matrix) + 1] += 1 + RIDGE * matrix.trace()
        # The transpose has the layout that LAPACK works in, so nothing is copied.
        self._factor, fault = dpotrf(matrix.T, lower=True, clean=False, overwrite_a=True)
        self.exists = fault == 0

    def apply(self, vector: Floats) -> Floats:
        """M·vector."""
        return dpotrs(self._factor, vector, lower=True)[0]

    def push(self, residual: Floats) -> Floats:
        total = np.zeros(len(residual))
        for coefficient in COEFFICIENTS[::-1]:
            total = self.apply(total + coefficient * residual)
        return -self._duration * total
