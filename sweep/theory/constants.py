"""The constants of the data, and those that the proof of Theorem 4.3 derives from them."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from sweep.core.model.problem import Problem

#: A float, a NumPy array or an xarray.DataArray. Every formula here broadcasts.
Values = Any

#: The proof divides the data's squares by ε, and a smaller one could overflow float64.
LEAST_EPSILON = 1e-200


def delta_of(epsilon: Values) -> Values:
    """Theorem 4.3 shares its failure probability ε equally among six events."""
    return epsilon / 6


@dataclass(frozen=True)
class Constants:
    """All that the paper's conditions know of the data. The names are the cube's."""

    samples: Values  #: m
    lambda_min_g: Values  #: λ
    lambda_min_h: Values  #: μ
    norm_min: Values  #: c
    norm_max: Values  #: C
    input_norm: Values  #: (Σ‖xᵢ‖²)^½
    label_norm: Values  #: ‖y‖

    @classmethod
    def of_problem(cls, problem: Problem) -> "Constants":
        return cls(
            samples=problem.samples,
            lambda_min_g=problem.lambda_min_g,
            lambda_min_h=problem.lambda_min_h,
            norm_min=problem.norm_min,
            norm_max=problem.norm_max,
            input_norm=np.linalg.norm(problem.x),
            label_norm=np.linalg.norm(problem.y),
        )

    @classmethod
    def of_cube(cls, cube: Values) -> "Constants":
        """Each constant over the cube's datasets."""
        return cls(**{field.name: cube[field.name].astype(float) for field in fields(cls)})

    @property
    def eigenvalue_sum(self) -> Values:
        """λ + μ."""
        return self.lambda_min_g + self.lambda_min_h

    @property
    def gap(self) -> Values:
        """min{λ, μ/C²}, the room that the proof has for errors in 𝒢."""
        return np.minimum(self.lambda_min_g, self.lambda_min_h / self.norm_max**2)

    @property
    def mean_square_residual(self) -> Values:
        """The expectation of ‖f(0) − y‖², which is ½Σ‖xᵢ‖² + ‖y‖² (Lemma 3.2)."""
        return self.input_norm**2 / 2 + self.label_norm**2

    def radius(self, epsilon: Values) -> Values:
        """R of equation 131: the proof lets no pre-activation move further."""
        m = self.samples
        keeps_gram = self.gap / m
        keeps_descent = self.eigenvalue_sum / ((1 + self.norm_max**2) * (np.sqrt(m) + m))
        scale = np.sqrt(2 * np.pi) * delta_of(epsilon) * self.norm_min / (16 * m)
        return scale * np.minimum(keeps_gram, keeps_descent)

    def concentration_width(self, epsilon: Values) -> Values:
        """The width from which Lemma 3.15, at δ = ε/6, keeps 𝒢(0) near G.

        The lemma takes the largest of four terms, which are t and 4t² for t = m/λ and t = mC²/μ.
        As λ ≤ ½ and μ ≤ C²/2, the squares win.
        """
        m = self.samples
        return 32 * np.log(2 * m**2 / delta_of(epsilon)) * 4 * (m / self.gap) ** 2


def output_weight_bound(width: Values, epsilon: Values) -> Values:
    """The bound on every output weight in event A2 (Lemma 3.5, at δ = ε/6)."""
    return np.sqrt(2 / width * np.log(2 * width / delta_of(epsilon)))
