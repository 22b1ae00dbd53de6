"""A 95% interval for the mean of independent repeats, which are products and so are skewed."""

import math

import numpy as np
from scipy.special import chdtri, stdtrit

from sweep.core.arrays import Floats

CONFIDENCE = 0.95
#: Repeats disagree if their sum rests on fewer than about this many of them.
LEAST_EFFECTIVE = 5.0


def agree(values: Floats) -> bool:
    """Whether enough repeats carry the mean for their spread to say how far off it is.

    >>> agree(np.array([1.0, 2, 1, 3, 2, 1, 2])), agree(np.array([1.0, 2, 1, 30, 2, 1, 2]))
    (True, False)
    """
    if not values.any():
        return False
    weights = values / values.sum()
    return bool(LEAST_EFFECTIVE * (weights @ weights) <= 1)


def mean_interval(values: Floats, least_variance: float = 0.0) -> tuple[float, float]:
    """Bounds on the expectation of `values`, of which some must be positive.

    The logarithm of a lognormal mean is μ + σ²/2. Student's interval covers the error in μ, and
    the χ² interval that in σ², which reaches much further up than down: a few repeats tend to miss
    the large values that hold much of the mean. The two errors add in squares. σ² is matched to the
    repeats' variance, since their logarithms would make too much of small repeats and of zeros.

    `least_variance` is a known floor under the variance of one value, over its squared mean.
    """
    count, mean, tail = len(values), float(values.mean()), (1 - CONFIDENCE) / 2
    variance = max(float(np.var(values / mean, ddof=1)), least_variance)
    student = stdtrit(count - 1, 1 - tail) * math.sqrt(variance / count)
    down, up = (
        math.hypot(student, math.log1p(variance) / 2 * ((count - 1) / chdtri(count - 1, side) - 1))
        for side in (tail, 1 - tail)
    )
    return mean * math.exp(-down), min(mean * math.exp(up), 1.0)
