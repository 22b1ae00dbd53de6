"""The rate at which a converged run decays for ever: measured, and predicted as a check."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

from sweep.core.certificate import reach
from sweep.core.course import UNDERFLOW, Course
from sweep.core.kinks import within_reach
from sweep.core.modes import Modes, find_modes, remove_rounding

#: Past the floor, descent goes on in stages, to these multiples of the initial loss.
DEPTHS = tuple(10.0**-decades for decades in range(30, 281, 10))
#: The relative allowance on either side of the tail rate: this much at the floor, and less in
#: proportion to the decades followed, down to the least.
ALLOWANCE_AT_FLOOR, LEAST_ALLOWANCE = 0.01, 0.002
#: A tail that is not steady can be chaotic, so rounding moves its losses. The least rate seen
#: past the floor is trusted only to this share.
CHAOS = 0.01
#: An interval wider than this ratio is followed on, whichever rates were asked for.
WIDEST = 1.15
#: A tail is steady if the fastest mode must die out at least this many times as fast as the loss.
STEADY_RATIO = 4.0


@dataclass(frozen=True)
class Tail:
    """The measured tail rate, and the interval that it leaves for the run's largest rate."""

    rate: float
    low: float
    high: float
    #: Whether the slope can be trusted to last. Near the stability limit the fastest mode can
    #: shake pairs loose long after the floor, and so change the slope in either direction.
    steady: bool = True

    def settles(self, rates: tuple[float, ...]) -> bool:
        """Whether the interval can be trusted, is narrow, and holds none of these rates."""
        close = any(self.low < rate <= self.high for rate in rates)
        return self.steady and not close and not 0 < WIDEST * self.low < self.high


def settle(course: Course, rates: tuple[float, ...], stop_below: float = -math.inf) -> Tail:
    """The tail of a course that has reached the floor. The course itself is left as it is.

    It is followed until it settles `rates`, or is known to fail at the rate `stop_below`.
    """
    tail = _estimate(course)
    if tail.settles(rates):
        return tail
    seen, course = course.ledger.rate_high, course.fork()
    for _ in stages(course):
        if course.ledger.diverged:
            return Tail(math.nan, -math.inf, course.ledger.rate_high)
        tail = _estimate(course)
        if tail.settles(rates) or tail.high < stop_below:
            break
    return replace(tail, high=min(tail.high, seen))


def stages(course: Course, last_step: float = math.inf) -> Iterator[None]:
    """Take a course on from the floor, and pause at each of the depths."""
    ledger = course.ledger
    for depth in DEPTHS:
        floor = max(depth * ledger.initial, UNDERFLOW)
        if ledger.loss <= floor or ledger.steps >= last_step:
            continue
        remove_rounding(course.network, _modes(course), course.labels)
        # A stage adds at most half as many decades, so only a stall uses up these steps.
        until = min(4 * ledger.steps + 100, last_step)
        course.fall(floor, until=int(until))
        yield
        if ledger.loss > floor:
            return


def _modes(course: Course) -> Modes:
    """The modes that are left if the loss goes on at its present rate."""
    network, ledger = course.network, course.ledger
    shrink = min(max(ledger.recent_rates()[-1] * ledger.rho, 1e-300), 1.0)
    return find_modes(network, within_reach(network, reach(network, shrink)))


def _estimate(course: Course) -> Tail:
    ledger = course.ledger
    if ledger.loss == 0:  # an exact fit stays exact
        return Tail(1 / ledger.rho, ledger.rate_kept, ledger.rate_high)
    *earlier, measured = ledger.recent_rates()
    decades = max(-math.log10(ledger.loss / ledger.initial), 20)
    allowance = max(ALLOWANCE_AT_FLOOR * 20 / decades, LEAST_ALLOWANCE)
    doubt = allowance * abs(measured) + sum(abs(rate - measured) for rate in earlier)
    unsteady_high = ledger.rate_high + CHAOS * abs(ledger.rate_high)
    if measured <= 0:
        return Tail(measured, -math.inf, unsteady_high, steady=False)

    # The prediction sees what measuring cannot: a slower mode, or a slide, that is yet to come.
    modes = _modes(course)
    predicted = modes.least_shrink / ledger.rho
    low = min(measured - doubt, predicted * (1 - allowance), ledger.rate_kept)
    steady = not modes.any_undamped and (
        not modes.uncertain.any() or modes.fastest_shrink > STEADY_RATIO * measured * ledger.rho
    )
    high = min(measured + doubt, ledger.rate_high) if steady else unsteady_high
    return Tail(measured, low, high, steady)
