"""The event of Theorem 4.3: the loss stays under the envelope at every step n."""

import math

from sweep.core.deciding.certificate import Allowance, certify, crowding
from sweep.core.deciding.descent import Descent
from sweep.core.deciding.tail import Tail, early_tail, settle
from sweep.core.deciding.verdict import Decision, StopReason
from sweep.core.options import DEFAULT_MAX_STEPS, FLOOR, RunOptions
from sweep.core.stepping.stepper import Pause

#: The slope of the tail is measured between these multiples.
MILESTONES = (1.0, 1e-6, 1e-8, 1e-10, 1e-13, 1e-16, FLOOR)
#: From this multiple on, a tail that is clear of the rates ends the run.
EARLY_TAIL = 1e-10
#: Before the next look for a proof, the loss must shrink by a gap. The gap is multiplied by the
#: first factor after a look that came too soon, and by the second after a try that failed, as a
#: proof that has failed often may never come.
GAP_GROWTH, GAP_GROWTH_ON_FAILURE = 1.5, 10.0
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
        self._next_try = descent.history.initial  # the loss at which a proof is next looked for
        self._gap = GAP_GROWTH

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
        is_deep = options.stop_early and milestone and history.loss <= EARLY_TAIL * history.initial
        # A proof is always tried before the tail or the step limit ends the run.
        may_end = last or is_deep
        if (history.loss <= self._next_try and self._worth_a_try()) or may_end:
            self._proved = max(self._proved, prove(self._descent, self._slowest, last=may_end))

        open_rates = [rate for rate in options.rates if self._proved < rate <= history.rate_high]
        if options.stop_early and not open_rates:
            skipped = self._descent.stepper.skipped_steps
            return self._conclude(StopReason.EXTRAPOLATED if skipped else StopReason.PROVED)
        if converged:
            stop_below = self._slowest if options.stop_early else -math.inf
            tail = settle(self._descent, options.rates if open_rates else (), stop_below)
            return self._conclude(StopReason.CONVERGED, tail)
        if is_deep and (early := early_tail(self._descent, open_rates)):
            return self._conclude(StopReason.FAST_TAIL, early)
        return self._conclude(StopReason.STEP_LIMIT) if last else None

    def next_pause(self) -> Pause:
        rate = self._slowest if self._options.stop_early else None
        return self._descent.history.pause(max(self._levels_ahead[0], self._next_try), rate)

    def share_done(self) -> float:
        history = self._descent.history
        if history.loss <= FLOOR * history.initial:
            return 1.0
        decades = math.log(history.loss / history.initial) / math.log(FLOOR)
        return max(decades, history.steps / self._options.max_steps)

    def _worth_a_try(self) -> bool:
        """Whether a proof has a chance now. It also sets the loss for the next look."""
        descent, history = self._descent, self._descent.history
        least_shrink = self._slowest * history.rho
        excess = crowding(descent.network, least_shrink, allowance(descent, last=False))
        # The reach, and at most the number of uncertain pairs, shrinks with the residual.
        gap = max(excess**2, 1.0) * self._gap
        self._next_try = history.loss / gap if self._options.stop_early else 0.0
        self._gap *= GAP_GROWTH if excess > 1 else GAP_GROWTH_ON_FAILURE
        return excess <= 1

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


def allowance(descent: Descent, *, last: bool) -> Allowance:
    """What a try at a proof may cost now."""
    step_cost = descent.stepper.step_cost
    if last:  # as much again as the run has cost
        return lambda shrink: LAST_TRY + step_cost * max(descent.history.steps, 1)
    # Less than the steps that would shrink the loss by a factor e, and make the try cheaper.
    return lambda shrink: step_cost / shrink


def prove(descent: Descent, least_rate: float, *, last: bool) -> float:
    """The best rate proved for all n from the present state; −∞ if not even `least_rate` is."""
    history = descent.history
    if history.loss == 0:
        return history.rate_kept
    if history.rate_kept < least_rate:
        return -math.inf

    certificate = certify(
        descent.network,
        least_rate * history.rho,
        overshoot=history.steps > 0,
        allowance=allowance(descent, last=last),
    )
    if certificate is None:
        return -math.inf
    return min(certificate.shrink / history.rho, history.rate_with_room(certificate.overshoot))
