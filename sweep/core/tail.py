"""The rate at which a converged run decays for ever: measured, and predicted as a check."""

import math
from dataclasses import dataclass

import numpy as np

from sweep.core.course import UNDERFLOW, Course
from sweep.core.kinks import pin, sliding_pairs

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


def settle(course: Course, rates: tuple[float, ...]) -> Tail:
    """The tail of a course that has reached the floor. The course itself is left as it is."""
    tail = _estimate(course, ALLOWANCE_AT_FLOOR, predicted_rate(course))
    for depth in DEPTHS:
        ledger = course.ledger
        close = any(tail.low < rate <= tail.high for rate in rates)
        if not (close or 0 < WIDEST * tail.low < tail.high) or ledger.loss <= UNDERFLOW:
            break
        course = course.fork()
        course.fall(max(depth * ledger.initial, UNDERFLOW), until=4 * ledger.steps + 100)
        if course.ledger.diverged:
            return Tail(math.nan, -math.inf, course.ledger.rate_high)
        # Down here the prediction only guards against a slower mode that has yet to surface.
        guard = predicted_rate(course) if depth > DEPTHS[-1] else math.inf
        tail = _estimate(course, ALLOWANCE_PAST_FLOOR, guard, only_lower=True)
    return tail


def predicted_rate(course: Course) -> float:
    """The rate of the slowest mode of Θ_low, the kernel with the sliding pairs pinned."""
    network = course.network
    slowest = np.linalg.eigvalsh(pin(network, sliding_pairs(network)).low)[0]
    gain = network.step_size * float(slowest)
    return gain * (2 - gain) / course.ledger.rho


def _estimate(course: Course, allowance: float, predicted: float, only_lower: bool = False) -> Tail:
    ledger = course.ledger
    if ledger.loss == 0:  # an exact fit stays exact
        return Tail(1 / ledger.rho, ledger.rate_kept, ledger.rate_high)
    *earlier, measured = ledger.recent_rates()
    doubt = allowance * abs(measured) + sum(abs(rate - measured) for rate in earlier)
    low = min(measured, predicted) - doubt
    high = (measured if only_lower else max(measured, predicted)) + doubt
    return Tail(measured, min(low, ledger.rate_kept), min(high, ledger.rate_high))
