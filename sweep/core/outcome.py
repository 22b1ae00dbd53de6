"""What one run reports. The fields are the cube's variables of the same names."""

from dataclasses import dataclass

from sweep.core.arrays import Floats
from sweep.core.verdict import StopReason, Verdict


@dataclass(frozen=True, eq=False, slots=True)
class Outcome:
    """One run's verdict and diagnostics; NaN marks what was not seen or not measured."""

    verdict: Verdict
    stop_reason: StopReason
    steps: int
    first_violation: float
    rate_low: float
    rate_high: float
    rate_proved: float
    tail_rate: float
    loss_initial: float
    loss_final: float

    lambda_min_g_initial: float
    lambda_min_h_initial: float
    distance_g_initial: float
    distance_h_initial: float
    lambda_min_g_final: float
    lambda_min_h_final: float
    distance_g_final: float
    distance_h_final: float
    drift_g_final: float
    drift_h_final: float
    flipped_share_final: float
    weight_movement_final: float
    bias_movement_final: float
    sliding_pairs: float

    # One value for each of the plan's loss steps.
    loss: Floats
    loss_kernel: Floats

    # One value for each of the plan's probe steps.
    lambda_min_g_probe: Floats
    lambda_min_h_probe: Floats
    drift_g_probe: Floats
    drift_h_probe: Floats
    flipped_share_probe: Floats
    weight_movement_probe: Floats
    bias_movement_probe: Floats
