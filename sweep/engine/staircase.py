"""What a few runs say about the smallest width, and where the next one tells the most.

The chance of failure is taken to be a probit curve in the logarithm of the width. The posterior is
over a grid of such curves: (where the curve crosses ε, its spread).
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri

from sweep.core.arrays import Floats

EPSILON = 0.1
#: Runs go where this share fails: near ε, but where a failure is less rare.
AIM = 0.2
WIDEST_CROSSING = 2**18
LOG_WIDTHS = np.linspace(math.log(2), math.log(WIDEST_CROSSING), 240)[:, None]
SPREADS = np.geomspace(0.2, 2, 15)


class Trial(NamedTuple):
    """One run. An undecided run counts as failed."""

    width: int
    failed: bool


def failure_chances(widths: ArrayLike) -> Floats:
    """(width, crossing, spread): each curve's chance of failure at each of these widths."""
    return ndtr(ndtri(EPSILON) + (LOG_WIDTHS - np.log(widths)[:, None, None]) / SPREADS)


def posterior(trials: Sequence[Trial], spread: float = 0.6, doubt: float = 0.4) -> Floats:
    """The weight of each curve. Beforehand, the spread is `spread` within a factor e^`doubt`."""
    widths, failed = np.array(trials).T
    chances = failure_chances(widths)
    # The floor keeps one freak run from ruling a width out.
    likelihoods = 0.002 + np.where(failed[:, None, None], chances, 1 - chances)
    log_weights = np.log(likelihoods).sum(axis=0) - 0.5 * (np.log(SPREADS / spread) / doubt) ** 2
    weights = np.exp(log_weights - log_weights.max())
    return np.asarray(weights / weights.sum())


def telling_width(weights: Floats) -> float:
    """Where the next run should go."""
    return math.exp(np.sum(weights * (LOG_WIDTHS + SPREADS * (ndtri(EPSILON) - ndtri(AIM)))))
