"""Follow a descent until the theorem's event is decided for all n."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from sweep.core.certificate import certify
from sweep.core.course import Course
from sweep.core.plan import Plan
from sweep.core.tail import Tail, settle
from sweep.core.verdict import StopReason, Verdict, classify

#: A run has converged at this multiple of its initial loss.
FLOOR = 1e-20
#: A proof is tried as the loss passes each of these multiples. The gaps widen because a proof
#: that has failed often is likely to fail again.
MILESTONES = (1.0, 1e-1, 1e-2, 1e-3, 1e-4, 1e-5, 1e-6, 1e-8, 1e-10, 1e-13, 1e-16, FLOOR)
#: The try at a run's last step may always take this many processor cycles.
LAST_TRY = 1e9


@dataclass(frozen=True)
class Decision:
    """The largest rate at which the run holds lies between `rate_low` and `rate_high`."""

    stop_reason: StopReason
    rate_low: float
    rate_high: float
    rate_proved: float
    tail_rate: float

    @property
    def verdict(self) -> Verdict:
        """The verdict at the theorem's rate."""
        return Verdict(int(classify(self.rate_low, self.rate_high, 1.0)))


def decide(course: Course, plan: Plan, probe: Callable[[], object] = lambda: None) -> Decision:
    """Run the course as far as the plan asks, calling `probe` at each of its probe steps."""
    ledger = course.ledger
    # A run that is not to stop early needs only step 0 and the three that measure its tail.
    levels = list(MILESTONES if plan.stop_early else MILESTONES[:1] + MILESTONES[-3:])
    levels = [level * ledger.initial for level in levels]
    pauses = plan.probe_steps.tolist()
    slowest = min(plan.rates)
    proved = -math.inf

    def conclude(reason: StopReason, tail: Tail | None = None) -> Decision:
        tail = tail or Tail(math.nan, -math.inf, ledger.rate_high)
        low, high = max(proved, tail.low), max(proved, tail.high)
        return Decision(reason, low, high, proved if proved > 0 else math.nan, tail.rate)

    while True:
        if pauses and pauses[0] == ledger.steps:
            probe()
            del pauses[0]
        if ledger.diverged:
            return conclude(StopReason.DIVERGED)
        if plan.stop_early and ledger.rate_high < slowest:
            return conclude(StopReason.VIOLATED)

        milestone = ledger.loss <= levels[0]
        if milestone:
            levels = [level for level in levels if level < ledger.loss]
            ledger.mark()
        last = not levels or ledger.steps == plan.max_steps
        if last or (milestone and (plan.stop_early or ledger.steps == 0)):
            proved = max(proved, prove(course, slowest, last=last))

        decided = all(rate <= proved or rate > ledger.rate_high for rate in plan.rates)
        if plan.stop_early and decided:
            return conclude(StopReason.PROVED)
        if not levels:
            stop_below = slowest if plan.stop_early else -math.inf
            tail = settle(course, () if decided else plan.rates, stop_below)
            return conclude(StopReason.CONVERGED, tail)
        if last:
            return conclude(StopReason.STEP_LIMIT)
        corridor = ledger.corridor(levels[0], slowest if plan.stop_early else None)
        course.go(pauses[0] if pauses else plan.max_steps, corridor)


def prove(course: Course, least_rate: float, *, last: bool) -> float:
    """The best rate proved for all n from the present state; −∞ if not even `least_rate` is."""
    ledger = course.ledger
    if ledger.loss == 0:
        return ledger.rate_kept
    if ledger.rate_kept < least_rate:
        return -math.inf

    def allowance(shrink: float) -> float:
        if last:  # as much again as the run has cost
            return LAST_TRY + course.step_cost * max(ledger.steps, 1)
        # Less than the steps that would shrink the loss by a factor e, and make the try cheaper.
        return 0.6 * course.step_cost / shrink

    certificate = certify(
        course.network, least_rate * ledger.rho, overshoot=ledger.steps > 0, allowance=allowance
    )
    if certificate is None:
        return -math.inf
    return min(certificate.shrink / ledger.rho, ledger.rate_with_room(certificate.overshoot))
