"""A network's random start, which depends on the seed and the width alone."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sweep.core.arrays import Floats
from sweep.core.gram import network_gram, spectra
from sweep.core.problem import Problem


@dataclass(frozen=True, eq=False)
class Start:
    """The network at step 0. All biases are zero."""

    problem: Problem
    hidden: Floats  #: (width, dim)
    output: Floats  #: (width,), fixed for the whole run
    preactivations: Floats  #: Z, (width, m)
    residual: Floats  #: f − y, (m,)
    gram_g: Floats  #: 𝒢(0), (m, m)

    @cached_property
    def gram_spectra(self) -> list[list[float]]:
        """The eigenvalues of 𝒢(0), ℋ(0), 𝒢(0) − G and ℋ(0) − H."""
        problem = self.problem
        return spectra(problem.inner_products, self.gram_g, self.gram_g - problem.limit_g)

    @cached_property
    def kernel_modes(self) -> tuple[Floats, Floats]:
        """The eigenvalues of the kernel Θ(0), and the part of the loss in each mode."""
        eigenvalues, modes = np.linalg.eigh(self.problem.kernel(self.gram_g))
        return eigenvalues, (self.residual @ modes) ** 2 / len(modes)


def draw_start(problem: Problem, width: int, seed: int) -> Start:
    """Draw the start of Setting 2.7, or of the problem's variant of it."""
    setting = problem.setting
    rng = np.random.default_rng([seed, width])
    hidden = rng.standard_normal((width, problem.dim))
    output = rng.standard_normal(width)
    if setting.output_weights == "sign":
        output = np.sign(output)
    hidden *= setting.hidden_scale
    return start_from(problem, hidden, output / np.sqrt(width) * setting.output_scale)


def start_from(problem: Problem, hidden: Floats, output: Floats) -> Start:
    """The start with these hidden (width, dim) and output (width,) weights."""
    preactivations = hidden @ problem.x.T
    return Start(
        problem=problem,
        hidden=hidden,
        output=output,
        preactivations=preactivations,
        residual=output @ np.maximum(preactivations, 0) - problem.y,
        gram_g=network_gram(preactivations >= 0, output),
    )
