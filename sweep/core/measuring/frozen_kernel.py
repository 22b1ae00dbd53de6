"""The losses that a network would have if its kernel stayed as at the start."""

import math
from typing import NamedTuple

import numpy as np

from sweep.core.arrays import Floats, Integers
from sweep.core.compiling.jit import compiled
from sweep.core.model.gram import kernel
from sweep.core.model.problem import Problem
from sweep.core.model.start import Start


class FrozenKernel(NamedTuple):
    eigenvalues: Floats
    mode_losses: Floats  #: the part of the initial loss along each eigenvector


def freeze_kernel(problem: Problem, start: Start) -> FrozenKernel:
    bias = float(problem.setting.biases)
    eigenvalues, modes = np.linalg.eigh(kernel(problem.products, start.gram_g, bias))
    return FrozenKernel(eigenvalues, (start.residual @ modes) ** 2 / problem.samples)


@compiled(allocates=True)
def frozen_losses(frozen: FrozenKernel, time_step: float, steps: Integers) -> Floats:
    """The loss at each of `steps`."""
    eigenvalues, sizes = frozen
    totals = np.zeros(len(steps))
    for mode in range(len(sizes)):
        if sizes[mode] > 0:
            gain = time_step * eigenvalues[mode]
            slope = 2 * (math.log1p(-gain) if gain < 1e-6 else math.log(max(abs(1 - gain), 1e-300)))
            for index in range(len(steps)):
                exponent = slope * steps[index]
                if exponent > -740:
                    totals[index] += sizes[mode] * np.exp(exponent)
    return totals
