"""The event of Theorem 4.3: the loss stays under the envelope at every step n."""

import math

from sweep.core.deciding.certificate import certify
from sweep.core.deciding.descent import Descent
from sweep.core.deciding.tail import Tail, settle
from sweep.core.deciding.verdict import Decision, StopReason
from sweep.core.options import DEFAULT_MAX_STEPS, RunOptions
from sweep.core.stepping.stepper import Pause

#: A run has converged at this multiple of its initial loss.
FLOOR = 1e-20
#: A proof is tried as the loss passes each of these multiples. The gaps widen because a proof
#: that has failed often is likely to fail again.
MILESTONES = (1.0, 1e-1, 1e-2, 1e-3, 1e-4, 1e-5, 1e-6, 1e-8, 1e-10, 1e-13, 1e-16, FLOOR)
#: The try at a run's last step may always take this many processor cycles.
LAST_TRY = 1e9
#: A run has stalled if it has not converged when the envelope has shrunk by e to this power.
STALLED = 1e4


class EnvelopeEvent:
    """A `SuccessEvent` that a violation, a certificate or the tail decides."""

    def __init__(self, descent: Descent, options: RunOptions) -> None:
        self._descent, self._options = descent, options
        # A run that is not to stop early needs only step 0 and the three that measure its tail.
        levels = MILESTONES if options.stop_early else MILESTONES[:1] + MILESTONES[-3:]
        self._levels_ahead = [level * descent.history.initial for level in levels]
        self._slowest = min(options.rates)
        self._proved = -math.inf

    def judge(self) -> Decision | None:
        history, options = self._descent.history, self._options
        if history.diverged:
            return self._conclude(StopReason.DIVERGED)
        if history.rate_high < self._slowest and (options.stop_early or self._has_stalled()):
            return self._conclude(StopReason.VIOLATED)

        milestone = history.loss <= self._levels_ahead[0]
        if milestone:
            self._levels_ahead = [level for level in self._levels_ahead if level < history.loss]
            history.mark()
        converged = not self._levels_ahead
        last = converged or history.steps == options.max_steps
        if last or (milestone and (options.stop_early or history.steps == 0)):
            self._proved = max(self._proved, prove(self._descent, self._slowest, last=last))

        decided = all(rate <= self._proved or rate > history.rate_high for rate in options.rates)
        if options.stop_early and decided:
            skipped = self._descent.stepper.skipped_steps
            return self._conclude(StopReason.EXTRAPOLATED if skipped else StopReason.PROVED)
        if converged:
            stop_below = self._slowest if options.stop_early else -math.inf
            tail = settle(self._descent, () if decided else options.rates, stop_below)
            return self._conclude(StopReason.CONVERGED, tail)
        return self._conclude(StopReason.STEP_LIMIT) if last else None

    def next_pause(self) -> Pause:
        rate = self._slowest if self._options.stop_early else None
        return self._descent.history.pause(self._levels_ahead[0], rate)

    def share_done(self) -> float:
        history = self._descent.history
        if history.loss <= FLOOR * history.initial:
            return 1.0
        decades = math.log(history.loss / history.initial) / math.log(FLOOR)
        return max(decades, history.steps / self._options.max_steps)

    def _has_stalled(self) -> bool:
        """Whether a leaping run should be given up, since its step limit is out of reach.

        It may oscillate where no leap is allowed, or take leaps so long that rounding rules them.
        """
        history, skipped = self._descent.history, self._descent.stepper.skipped_steps
        return self._options.method == "leap" and (
            history.steps - skipped >= DEFAULT_MAX_STEPS["exact"]
            or history.steps * history.rho >= STALLED
        )

    def _conclude(self, reason: StopReason, tail: Tail | None = None) -> Decision:
        proved = self._proved
        tail = tail or Tail(math.nan, -math.inf, self._descent.history.rate_high)
        low, high = max(proved, tail.low), max(proved, tail.high)
        is_proof = proved > 0 and not self._descent.stepper.skipped_steps
        return Decision(reason, low, high, proved if is_proof else math.nan, tail.rate)


def prove(descent: Descent, least_rate: float, *, last: bool) -> float:
    """The best rate proved for all n from the present state; −∞ if not even `least_rate` is."""
    history, step_cost = descent.history, descent.stepper.step_cost
    if history.loss == 0:
        return history.rate_kept
    if history.rate_kept < least_rate:
        return -math.inf

    def allowance(shrink: float) -> float:
        if last:  # as much again as the run has cost
            return LAST_TRY + step_cost * max(history.steps, 1)
        # Less than the steps that would shrink the loss by a factor e, and make the try cheaper.
        return 0.6 * step_cost / shrink

    certificate = certify(
        descent.network, least_rate * history.rho, overshoot=history.steps > 0, allowance=allowance
    )
    if certificate is None:
        return -math.inf
    return min(certificate.shrink / history.rho, history.rate_with_room(certificate.overshoot))
