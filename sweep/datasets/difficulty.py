"""How hard a dataset is, from the infinite-width kernel Θ and without any run.

Descent pushes each sample by c = Θ⁻¹(y − f₀) in all, where f₀ is the output at the start. That
brings a share of the neurons to the sample's kink, in proportion to |cᵢ|/√width, and there they
slide. Each of them takes its part of Θᵢᵢ away, and a run fails once too little of Θ is left.
docs/difficulty.md derives the measures, and gives the accuracy of the prediction.
"""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy.linalg import eigh

from sweep.core.arrays import Floats
from sweep.core.model.gram import kernel
from sweep.core.model.problem import Problem
from sweep.core.threads import one_blas_thread
from sweep.wording.causes import Pair

#: The starts that fail are the unlucky ones, so the variance of f₀ counts this many times.
UNLUCKY_START = 2.0


class WidthLaw(NamedTuple):
    """width = floor + factor · pressure^pressure_power · travel^travel_power."""

    floor: float
    factor: float
    pressure_power: float
    travel_power: float


#: As fitted by `python -m pipelines.predictor`.
WIDTH_LAW = WidthLaw(floor=23.7, factor=0.0003784, pressure_power=2.974, travel_power=-1.058)


@dataclass(frozen=True, eq=False)
class Difficulty:
    """The measures of a dataset that take its labels into account."""

    label_complexity: float  #: yᵀΘ⁻¹y
    #: How far the weights must travel from an unlucky start: the squared distance, over m.
    travel: float
    #: √width times the share of Θ's margin over the envelope that sliding takes from `mode`.
    sliding_pressure: float
    mode: Floats = field(repr=False)  #: (m,), of norm 1: where sliding costs the most

    @property
    def predicted_width(self) -> float:
        """The smallest width for ε = 0.1, at the theorem's rate and a stable η."""
        law = WIDTH_LAW
        exponent = law.pressure_power * math.log(self.sliding_pressure)
        exponent += law.travel_power * math.log(self.travel)
        return law.floor + law.factor * math.exp(min(exponent, 700))


@one_blas_thread()  # so that the measures have the same bits in every process
def difficulty_of(problem: Problem) -> Difficulty:
    """Measure a dataset, in the units of its setting's start."""
    setting = problem.setting
    eigenvalues, modes = kernel_spectrum(problem)
    # Scaling the start is the same as scaling the labels, the kernel and η the other way.
    labels = problem.y / (setting.output_scale * setting.hidden_scale)
    eigenvalues = eigenvalues / setting.output_scale**2
    solved = modes / eigenvalues  # Θ⁻¹, from the modes' coordinates to the samples'
    label_parts = labels @ modes
    start_parts = UNLUCKY_START * modes.T @ unit_start_covariance(problem) @ modes

    start_variance = np.sum((solved @ start_parts) * solved, axis=1).clip(min=0)
    push = np.sqrt((solved @ label_parts) ** 2 + start_variance)
    squares = problem.products.diagonal()
    lost = squares**2 * push / np.linalg.norm(problem.x, axis=1)

    # The loss along a mode falls at the rate 4θ/(λ + μ), so the envelope needs θ ≥ (λ + μ)/4.
    needed = problem.samples * problem.decay / setting.output_scale**2 / 4
    whitening = modes / np.sqrt(eigenvalues - needed)
    last = problem.samples - 1
    pressure, direction = eigh((whitening.T * lost) @ whitening, subset_by_index=[last, last])
    mode = whitening @ direction[:, 0]

    complexity = float(np.sum(label_parts**2 / eigenvalues))
    from_start = float(np.sum(np.abs(start_parts.diagonal()) / eigenvalues))
    return Difficulty(
        label_complexity=complexity * setting.hidden_scale**2,
        travel=(complexity + from_start) / problem.samples,
        sliding_pressure=float(pressure[0]),
        mode=mode / np.linalg.norm(mode),
    )


def kernel_spectrum(problem: Problem) -> tuple[Floats, Floats]:
    """The ascending eigenvalues of the infinite-width kernel, and its eigenvectors as columns."""
    limit = kernel(problem.products, problem.limit_g, float(problem.setting.biases))
    eigenvalues, modes = np.linalg.eigh(limit)
    # None lies below λ + μ, unless by rounding.
    return eigenvalues.clip(min=problem.samples * problem.decay), modes


def unit_start_covariance(problem: Problem) -> Floats:
    """The (m, m) covariance of the output at a start whose two scales are 1."""
    both_active = problem.limit_g / problem.setting.output_scale**2  # (π − angle)/2π
    norms = np.linalg.norm(problem.x, axis=1)
    sines = np.sin(2 * np.pi * both_active)
    return problem.inner_products * both_active + np.outer(norms, norms) * sines / (2 * np.pi)


def closest_pair(problem: Problem) -> Pair | None:
    """The two inputs with the least angle between them. None if there is only one sample."""
    if problem.samples == 1:
        return None
    nearness = np.where(np.tri(problem.samples, dtype=bool), -1, problem.limit_g)
    return pair_of(problem, *divmod(int(nearness.argmax()), problem.samples))


def pair_of(problem: Problem, first: int, second: int) -> Pair:
    """The samples at these two positions."""
    both_active = problem.limit_g[first, second] / problem.setting.output_scale**2
    gap = abs(problem.y[first] - problem.y[second])
    return Pair(first, second, -math.cos(2 * math.pi * both_active), float(gap))
