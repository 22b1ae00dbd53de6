"""Follow a descent until its success event is decided."""

from collections.abc import Callable
from typing import Protocol

from sweep.core.deciding.descent import Descent
from sweep.core.deciding.envelope import EnvelopeEvent
from sweep.core.deciding.fit import FitEvent
from sweep.core.deciding.verdict import Decision
from sweep.core.options import RunOptions
from sweep.core.stepping.stepper import Pause


class SuccessEvent(Protocol):
    """One meaning of success, watching one descent."""

    def judge(self) -> Decision | None:
        """The decision, or None if the run must go on. There is one at `max_steps`."""

    def next_pause(self) -> Pause:
        """The losses at which the descent must next stop to be judged."""

    def share_done(self) -> float:
        """An estimate, from 0 to 1, of how much of the run is over."""


def success_event(descent: Descent, options: RunOptions) -> SuccessEvent:
    """The event that the options ask for."""
    if options.fit_tolerance is not None:
        return FitEvent(descent, options, options.fit_tolerance)
    return EnvelopeEvent(descent, options)


def decide(
    descent: Descent,
    options: RunOptions,
    probe: Callable[[], object] = lambda: None,
    event: SuccessEvent | None = None,
) -> Decision:
    """Advance the descent as far as the options ask, calling `probe` at each probe step."""
    event = event or success_event(descent, options)
    probe_steps = options.probe_steps.tolist()
    while True:
        if probe_steps and probe_steps[0] == descent.history.steps:
            probe()
            del probe_steps[0]
        if decision := event.judge():
            return decision
        descent.advance(probe_steps[0] if probe_steps else options.max_steps, event.next_pause())
