"""The target of a cell: each start is trained and judged exactly as a seed's start is."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from sweep.core.arrays import Floats
from sweep.core.deciding.verdict import Decision, Verdict, classify
from sweep.core.model.gram import kernel
from sweep.core.model.network import present_kernel
from sweep.core.model.problem import Problem
from sweep.core.model.start import Start, start_from_normals
from sweep.core.options import RunOptions
from sweep.splitting.target import Scored

if TYPE_CHECKING:  # The descent loads Numba, which the driver does not need.
    from sweep.core.deciding.descent import Descent

#: A run that is proved early goes on to this multiple of its initial loss, to show its rate.
SCORED_DEPTH = 1e-12
#: For that it may take this many steps, or four times as many as it has taken.
SCORING_STEPS = 20_000
#: An overshoot at the start that is less likely than e to this power gets no pilot.
LOG_IMPOSSIBLE = -50.0


class Way(IntEnum):
    """How a run fails. The two lie in opposite directions: a small kernel, and a large one."""

    SLOW = 0  #: the loss falls too slowly
    OVERSHOOT = 1  #: the steps overshoot, as they do near the stability limit


def options_at(options: RunOptions, rate: float, max_steps: int) -> RunOptions:
    """A study's options, for runs that stop as soon as this one rate is decided."""
    return replace(options, rates=(rate,), max_steps=max_steps, stop_early=True)


def start_of(problem: Problem, normals: Floats) -> Start:
    """The start made of `normals` (width, dim + 1), whose last column gives the output weights."""
    return start_from_normals(problem, normals[:, :-1], normals[:, -1])


@dataclass(frozen=True, eq=False)
class Networks:
    """A `Target` whose failures are the runs that do not hold at the options' one rate."""

    problem: Problem
    width: int
    eta: float
    options: RunOptions
    #: Called after each run, and between the stretches of one. They may raise to end the work.
    on_run: Callable[[], None] = lambda: None
    on_stretch: Callable[[], None] = lambda: None

    @property
    def shape(self) -> tuple[int, int]:
        return self.width, self.problem.dim + 1

    @cached_property
    def ways(self) -> tuple[int, ...]:
        """Overshooting is left out where the start all but never comes near to it.

        Θ's largest eigenvalue is at most Σaₖ²·λmax(K), plus m with biases. With normal output
        weights, width·Σaₖ² is χ², and Chernoff's bound limits how often it is large enough.
        """
        problem, setting = self.problem, self.problem.setting
        room = problem.samples / self.eta - setting.biases * problem.samples
        needed = room / (setting.output_scale**2 * np.linalg.norm(problem.inputs, 2) ** 2)
        impossible = needed > 1 and (
            setting.output_weights != "normal"
            or self.width / 2 * (1 + math.log(needed) - needed) < LOG_IMPOSSIBLE
        )
        return (Way.SLOW,) if impossible else (Way.SLOW, Way.OVERSHOOT)

    def score(self, starts: Floats, way: int, level: float) -> Scored:
        with np.errstate(all="ignore"):  # a diverging run overflows, and is judged as such
            rows = [self._score(start_of(self.problem, each), way, level) for each in starts]
        return Scored(*map(np.array, zip(*rows, strict=True)))

    def _score(self, start: Start, way: int, level: float) -> tuple[float, int, int]:
        """The run never sees `level` before its verdict, so the levels are truly nested."""
        from sweep.core.deciding.decision import decide
        from sweep.core.deciding.descent import Descent

        descent = Descent(self.problem, start, self.eta, self.options.method)
        descent.report = self.on_stretch
        decision = decide(descent, self.options)
        verdict = int(classify(decision.rate_low, decision.rate_high, self.options.rates[0]))
        holds = verdict == Verdict.HOLDS
        failed_by = Way.OVERSHOOT if not holds and _overshoots(descent) else Way.SLOW
        if way == Way.OVERSHOOT:
            score = self._stability_margin(start)
        elif not holds:
            score = math.inf  # It leads nowhere if it is not counted.
        elif self.options.fit_tolerance is not None:
            score = -float(descent.history.steps)
        else:
            score = _sustained_rate(descent, decision, level)
        self.on_run()
        return score, verdict, failed_by

    def _stability_margin(self, start: Start) -> float:
        """1 − η over the stability limit of this start."""
        from sweep.core.spectra import extreme_eigenvalues

        problem = self.problem
        theta = kernel(problem.products, start.gram_g, float(problem.setting.biases))
        return 1 - self.eta * extreme_eigenvalues(theta)[1] / problem.samples


def _overshoots(descent: "Descent") -> bool:
    """Whether the next step would carry the residual past zero, or it has overflowed."""
    network = descent.network
    residual = network.residual
    along = network.time_step * (residual @ present_kernel(network) @ residual)
    return descent.history.diverged or not along <= residual @ residual


def _sustained_rate(descent: "Descent", decision: Decision, level: float) -> float:
    """The rate of a holding run's tail, and never less than the rate that it is known to hold.

    So if that is `level` or more, the tail need not be seen.
    """
    history = descent.history
    if decision.rate_low >= level:
        return decision.rate_low
    history.mark()  # The slope is taken from here on.
    descent.fall(SCORED_DEPTH * history.initial, until=max(SCORING_STEPS, 4 * history.steps))
    rates = history.recent_rates() if history.loss > 0 else []
    return max(decision.rate_low, min([history.rate_high, *rates[-1:]]))
