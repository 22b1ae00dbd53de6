"""The rate at which a converged run decays for ever: measured, and predicted as a check."""

import math
from dataclasses import dataclass

import numpy as np

from sweep.core.certificate import MARGIN, reach
from sweep.core.course import UNDERFLOW, Course
from sweep.core.kinks import pin, within_reach

#: A call that is close at the floor is followed on to these multiples of the initial loss.
DEPTHS = (1e-40, 1e-80, 1e-140, 1e-200)
#: The relative allowance on either side of the tail rate, at the floor and past it.
ALLOWANCE_AT_FLOOR, ALLOWANCE_PAST_FLOOR = 0.01, 0.002
#: An interval wider than this ratio is followed on, whichever rates were asked for.
WIDEST = 1.15


@dataclass(frozen=True)
class Tail:
    """The measured tail rate, and the interval that it leaves for the run's largest rate."""

    rate: float
    low: float
    high: float
    undamped: bool = False  #: whether the pinned kernel has a mode that does not decay at all


def settle(course: Course, rates: tuple[float, ...]) -> Tail:
    """The tail of a course that has reached the floor. The course itself is left as it is."""
    tail = _estimate(course, ALLOWANCE_AT_FLOOR)
    # Repeated labels can leave such a mode exactly empty: two samples with no active neuron, say.
    # Rounding would fill it, and what came after would not be this run's tail.
    if tail.undamped:
        return tail
    for depth in DEPTHS:
        ledger = course.ledger
        close = any(tail.low < rate <= tail.high for rate in rates)
        if not (close or 0 < WIDEST * tail.low < tail.high) or ledger.loss <= UNDERFLOW:
            break
        course = course.fork()
        # Each depth at most doubles the decades, so only a stall uses up these steps.
        course.fall(max(depth * ledger.initial, UNDERFLOW), until=4 * ledger.steps + 100)
        if course.ledger.diverged:
            return Tail(math.nan, -math.inf, course.ledger.rate_high)
        tail = _estimate(course, ALLOWANCE_PAST_FLOOR)
    return tail


def predicted_rate(course: Course, measured: float) -> float:
    """The rate of the slowest mode of Θ_low, were every pair within reach of zero to slide.

    It is exactly 0 where rounding cannot tell Θ_low from a singular matrix.
    """
    network, rho = course.network, course.ledger.rho
    uncertain = within_reach(network, reach(network, min(measured * rho, 1.0)))
    kernel = pin(network, uncertain)
    gains = network.step_size * np.linalg.eigvalsh(kernel.low)
    if gains[0] <= MARGIN * (gains[-1] + network.step_size * np.trace(kernel.lost)):
        return 0.0
    return float(np.min(gains * (2 - gains))) / rho


def _estimate(course: Course, allowance: float) -> Tail:
    ledger = course.ledger
    if ledger.loss == 0:  # an exact fit stays exact
        return Tail(1 / ledger.rho, ledger.rate_kept, ledger.rate_high)
    *earlier, measured = ledger.recent_rates()
    doubt = allowance * abs(measured) + sum(abs(rate - measured) for rate in earlier)
    # The prediction sees what measuring cannot: a slower mode, or a slide, that is yet to come.
    predicted = predicted_rate(course, measured) if measured > 0 else -math.inf
    low = min(measured - doubt, predicted * (1 - allowance), ledger.rate_kept)
    return Tail(measured, low, min(measured + doubt, ledger.rate_high), undamped=predicted == 0)
