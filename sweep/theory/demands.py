"""The η and the width that each result demands, in base-10 logarithms.

On raw data the widths overflow float64. Every function here assumes λ, μ > 0.
"""

from math import log, log10, pi, sqrt
from typing import NamedTuple

from sweep.theory.constants import Constants, delta_of


class Demand(NamedTuple):
    log10_eta_max: float
    log10_width_min: float
    binding: str  #: the condition, and the term in it, that sets the width


def theorem_4_3(data: Constants, epsilon: float) -> Demand:
    m, total, squared = data.samples, data.eigenvalue_sum, data.norm_max**2
    # The other bound on η, m/(λ+μ), is always the larger one, as λ + μ ≤ (1 + C²)/2.
    eta = log10(total / (8 * m)) - 2 * (log10(1 + squared + delta_of(epsilon)) - _delta(epsilon))

    room, term = min(
        (data.lambda_min_g / m, "λ/m"),
        (data.lambda_min_h / (m * squared), "μ/(mC²)"),
        (total / ((1 + squared) * (sqrt(m) + m)), "(λ+μ)/((1+C²)(√m+m))"),
    )
    level = (
        log10(pi / (2**17 * 3**3))
        + 3 * log10(epsilon / m)
        + 2 * (log10(data.norm_min) + log10(total) + log10(room))
        - 4 * _above_one(data.norm_max)
        - log10(data.mean_square_residual)
    )
    width, binding = max(
        (_solve_width(level, epsilon), f"equation 129, through {term}"),
        (log10(data.concentration_width(epsilon)), "the width of Lemma 3.15"),
    )
    return Demand(eta, width, binding)


def corollary_4_4(data: Constants, epsilon: float) -> Demand:
    size, term = _size(data)
    level = (
        log10(pi / (2**22 * 3**3))
        + 3 * log10(epsilon)
        + 2 * log10(data.norm_min)
        - 4 * size
        - 6 * log10(data.samples)
    )
    eta = _eta_scale(data) - log10(1568) + 2 * log10(epsilon)
    return Demand(eta, _solve_width(level, epsilon), f"equation 141, through {term}")


def corollary_4_6(data: Constants, epsilon: float) -> Demand:
    """Corollary 4.7 demands the same, of pairwise independent inputs."""
    eta = _eta_scale(data) - 11 * log10(2) + 2 * log10(epsilon)
    width = _width_scale(data) - 4 * log10(epsilon)
    return Demand(eta, width, f"the explicit width, through {_size(data)[1]}")


def corollary_4_8(data: Constants, epsilon: float) -> Demand:
    """Corollary 4.10 and Theorem 1.1 restate this one."""
    capital_lambda, term = log10_capital_lambda(data)
    return Demand(
        capital_lambda + 2 * log10(epsilon),
        -capital_lambda - 4 * log10(epsilon),
        f"Λ of equation 161, through {term}",
    )


def log10_capital_lambda(data: Constants) -> tuple[float, str]:
    """Λ of equation 161, and the term that sets it."""
    return min(
        (log10(data.eigenvalue_sum / data.samples), "(λ+μ)/m"),
        (_eta_scale(data) - 11 * log10(2), "Corollary 4.6's η"),
        (-_width_scale(data), "Corollary 4.6's width"),
    )


def _delta(epsilon: float) -> float:
    return log10(delta_of(epsilon))


def _above_one(value: float) -> float:
    return log10(max(1, value))


def _size(data: Constants) -> tuple[float, str]:
    """max{1, C⁴, ‖y‖} / min{1, λ, μ}, whose powers the corollaries use, and its terms."""
    large, large_term = max((1, "1"), (data.norm_max**4, "C⁴"), (data.label_norm, "‖y‖"))
    small, small_term = min((data.lambda_min_g, "λ"), (data.lambda_min_h, "μ"))  # λ ≤ ½ < 1
    return log10(large) - log10(small), f"{large_term}/{small_term}"


def _eta_scale(data: Constants) -> float:
    """min{λ, μ, 1/λ, 1/μ} / (max{1, C⁴}·m)."""
    least = -max(abs(log10(data.lambda_min_g)), abs(log10(data.lambda_min_h)))
    return least - 4 * _above_one(data.norm_max) - log10(data.samples)


def _width_scale(data: Constants) -> float:
    """Corollary 4.6's width at ε = 1."""
    size, _ = _size(data)
    return 36 * log10(2) + 5 * size - 2.5 * log10(data.norm_min) + 8 * log10(data.samples)


def _solve_width(level: float, epsilon: float) -> float:
    """log10 of the width from which ln(12·width/ε)/width ≤ 10^level."""
    width = -level
    # The level is below 1e-6, so each round gains more than a digit.
    for _ in range(20):
        width = log10(log(10) * (width + log10(12) - log10(epsilon))) - level
    return width
