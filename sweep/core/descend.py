"""One run of a sweep: its verdict, its loss curve and its diagnostics."""

from collections.abc import Callable

import numpy as np

from sweep.core.deciding.decision import decide, success_event
from sweep.core.deciding.descent import Descent
from sweep.core.measuring.outcome import Outcome
from sweep.core.measuring.recorder import Recorder
from sweep.core.model.problem import Problem
from sweep.core.model.start import Start
from sweep.core.options import RunOptions, RunProgress


def descend(
    problem: Problem,
    start: Start,
    eta: float,
    options: RunOptions,
    *,
    on_progress: Callable[[RunProgress], None] | None = None,
) -> Outcome:
    """Train from `start` as far as the options ask.

    `on_progress` is called between stretches of steps, a few times a second or more. An exception
    that it raises ends the run.
    """
    descent = Descent(problem, start, eta, options.method)
    recorder, event = Recorder(descent, start, options), success_event(descent, options)
    descent.record = recorder.record
    if on_progress:
        descent.report = lambda: on_progress(RunProgress(descent.history.steps, event.share_done()))
    try:
        with np.errstate(all="ignore"):  # a diverging run overflows, and is reported as such
            return recorder.outcome(decide(descent, options, recorder.probe, event))
    finally:
        # The callbacks refer back to the descent. Dropping them frees its arrays at once.
        del descent.record, descent.report
