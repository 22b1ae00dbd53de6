"""Cube in, labelled arrays out. Each analysis takes a cube or any selection of one."""

from sweep.analysis.diagnostic_slopes import width_slopes
from sweep.analysis.failure import (
    failed_seeds,
    failure_by_step,
    failure_probability,
    smoothed_failure,
)
from sweep.analysis.inference import seeds_to_certify
from sweep.analysis.laws import width_laws
from sweep.analysis.over_draws import smallest_width_quantiles
from sweep.analysis.proof import event_frequencies, proof_trajectory
from sweep.analysis.quantiles import (
    diagnostic_quantiles,
    loss_quantiles,
    rate_quantiles,
    violation_quantiles,
)
from sweep.analysis.rare import rare_failure, rare_width
from sweep.analysis.scaling import scaling_exponents
from sweep.analysis.threshold import largest_eta, smallest_width

__all__ = [
    "diagnostic_quantiles",
    "event_frequencies",
    "failed_seeds",
    "failure_by_step",
    "failure_probability",
    "largest_eta",
    "loss_quantiles",
    "proof_trajectory",
    "rare_failure",
    "rare_width",
    "rate_quantiles",
    "scaling_exponents",
    "seeds_to_certify",
    "smallest_width",
    "smallest_width_quantiles",
    "smoothed_failure",
    "violation_quantiles",
    "width_laws",
    "width_slopes",
]
