"""A network's random start, which depends on the seed and the width alone."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sweep.core.arrays import Floats
from sweep.core.model.problem import Problem


@dataclass(frozen=True, eq=False)
class Start:
    """The network at step 0. All biases are zero."""

    hidden: Floats  #: (width, dim)
    output: Floats  #: (width,), fixed for the whole run
    preactivations: Floats  #: Z, (width, m)
    residual: Floats  #: f − y, (m,)

    @cached_property
    def gram_g(self) -> Floats:
        """𝒢(0), (m, m)."""
        from sweep.core.model.activations import network_gram  # A driver need not load Numba.

        return network_gram(self.preactivations, self.output)


def draw_start(problem: Problem, width: int, seed: int) -> Start:
    """Draw the start of Setting 2.7, or of the problem's variant of it."""
    rng = np.random.default_rng([seed, width])
    hidden = rng.standard_normal((width, problem.dim))
    return start_from_normals(problem, hidden, rng.standard_normal(width))


def start_from_normals(problem: Problem, hidden: Floats, output: Floats) -> Start:
    """The start that the problem's setting makes of standard normal numbers.

    They have the shapes (width, dim) and (width,), and need not come from a seed.
    """
    setting = problem.setting
    if setting.output_weights == "sign":
        output = np.sign(output)
    elif setting.output_weights == "balanced":
        neurons = np.arange(len(output))
        output = (-1.0) ** neurons * (neurons < len(output) // 2 * 2)
    scaled_output = output / np.sqrt(len(output)) * setting.output_scale
    scaled_hidden = hidden if setting.hidden_scale == 1 else hidden * setting.hidden_scale
    return start_from(problem, scaled_hidden, scaled_output)


def start_from(problem: Problem, hidden: Floats, output: Floats) -> Start:
    """The start with these hidden (width, dim) and output (width,) weights."""
    preactivations = hidden @ problem.x.T
    return Start(
        hidden=hidden,
        output=output,
        preactivations=preactivations,
        residual=output @ np.maximum(preactivations, 0) - problem.y,
    )
