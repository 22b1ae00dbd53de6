"""Collect a run's loss curve and diagnostics while it advances."""

from bisect import bisect_right
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from sweep.core.deciding.descent import Descent
from sweep.core.deciding.verdict import Decision
from sweep.core.measuring.diagnostics import AT_MOMENT, Moment
from sweep.core.measuring.frozen_kernel import FrozenKernel, freeze_kernel, frozen_losses
from sweep.core.measuring.outcome import Outcome
from sweep.core.measuring.snapshot import Snapshot
from sweep.core.model.start import Start
from sweep.core.options import RunOptions
from sweep.core.stepping.stepper import Stretch

#: The runs of a start at every η share its kernel.
_frozen_kernels: WeakKeyDictionary[Start, FrozenKernel] = WeakKeyDictionary()


class Recorder:
    """Watches a descent from step 0, and gives its outcome."""

    def __init__(self, descent: Descent, start: Start, options: RunOptions) -> None:
        self._descent, self._start, self._options = descent, start, options
        self._loss_steps = options.loss_steps.tolist()
        self._losses = np.full(len(self._loss_steps), np.nan)
        self._losses[0] = descent.history.initial
        self._snapshot = Snapshot(descent.problem, start, descent.network, 0)
        self._at_start = self._measure(Moment.START)
        self._probes: list[list[float]] = []
        if start not in _frozen_kernels:
            _frozen_kernels[start] = freeze_kernel(descent.problem, start)

    def record(self, stretch: Stretch) -> None:
        """Keep the losses of the loss steps that lie in this stretch."""
        first = bisect_right(self._loss_steps, self._descent.history.steps)
        kept = slice(first, bisect_right(self._loss_steps, stretch.steps[-1]))
        self._losses[kept] = stretch.losses_at(self._options.loss_steps[kept])

    def probe(self) -> None:
        """Measure the network at a probe step."""
        self._probes.append(list(self._measure(Moment.PROBES).values()))

    def outcome(self, decision: Decision) -> Outcome:
        """Measure the network at its end, and gather all that the run reports."""
        history, options = self._descent.history, self._options
        series = np.full((len(options.probe_steps), len(AT_MOMENT[Moment.PROBES])), np.nan)
        series[: len(self._probes)] = self._probes
        diagnostics: dict[str, Any] = self._at_start | self._measure(Moment.END)
        diagnostics.update(zip(AT_MOMENT[Moment.PROBES], series.T, strict=True))
        time_step = self._descent.network.time_step
        return Outcome(
            verdict=decision.verdict,
            stop_reason=decision.stop_reason,
            steps=history.steps,
            first_violation=history.first_violation,
            rate_low=decision.rate_low,
            rate_high=decision.rate_high,
            rate_proved=decision.rate_proved,
            tail_rate=decision.tail_rate,
            loss_initial=history.initial,
            loss_final=history.loss,
            loss=self._losses,
            loss_kernel=frozen_losses(_frozen_kernels[self._start], time_step, options.loss_steps),
            diagnostics=diagnostics,
        )

    def _measure(self, moment: Moment) -> dict[str, float]:
        descent = self._descent
        if self._snapshot.steps != (steps := descent.history.steps):
            self._snapshot = Snapshot(descent.problem, self._start, descent.network, steps)
        diagnostics = AT_MOMENT[moment].items()
        return {name: float(each.measure(self._snapshot)) for name, each in diagnostics}
