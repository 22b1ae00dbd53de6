"""A single run in full detail, with the loss at every step and the final weights."""

import math
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np
from numpy.typing import ArrayLike

from sweep.core.arrays import Floats
from sweep.core.course import UNDERFLOW, Course
from sweep.core.decision import decide
from sweep.core.descent import descend
from sweep.core.limits import check_size
from sweep.core.network import weight_movement
from sweep.core.outcome import Outcome
from sweep.core.plan import Plan
from sweep.core.problem import Problem, make_problem
from sweep.core.setting import PAPERS_SETTING, Setting
from sweep.core.start import Start, draw_start
from sweep.core.tail import stages
from sweep.core.threads import one_blas_thread
from sweep.core.verdict import StopReason, Verdict
from sweep.core.walk import Corridor
from sweep.errors import InputError

#: The loss of every step is kept, at 8 bytes each.
MOST_RECORDED_STEPS = 10**9


@dataclass(frozen=True, eq=False)
class Weights:
    """The network f(x) = output · relu(hidden·x + hidden_bias) + output_bias."""

    hidden: Floats  #: (width, dim)
    hidden_bias: Floats  #: (width,)
    output: Floats  #: (width,)
    output_bias: float


@dataclass(frozen=True, eq=False)
class Run:
    """One descent. The names mean what they mean in the cube."""

    verdict: Verdict
    stop_reason: StopReason
    steps: int
    first_violation: float  #: the first step above the envelope of rate 1, or NaN
    rate_low: float
    rate_high: float
    loss: Floats = field(repr=False)  #: at steps 0, 1, …, `steps`
    weights: Weights = field(repr=False)
    _diagnose: Callable[[], Outcome] = field(repr=False)

    @cached_property
    def outcome(self) -> Outcome:
        """All that a sweep stores of this run. The first use repeats the descent to measure it."""
        with one_blas_thread():
            measured = self._diagnose()
        decided = ("verdict", "first_violation", "rate_low", "rate_high")
        return replace(measured, **{name: getattr(self, name) for name in decided})


def train(
    x: ArrayLike,
    y: ArrayLike,
    *,
    width: int = 64,
    eta: float = 0.3,
    seed: int = 0,
    steps: int | None = None,
    rates: Sequence[float] = Plan.rates,
    max_steps: int = Plan.max_steps,
    stop_early: bool = True,
    setting: Setting = PAPERS_SETTING,
) -> Run:
    """Train one network on x (m, dim) and y (m,) until it is decided, or for exactly `steps`.

    >>> run = train([[1, 0], [0, 1]], [1, -1], width=1000, eta=0.1, seed=0)
    >>> run.verdict.name, run.stop_reason.name
    ('HOLDS', 'PROVED')
    >>> train([[1, 0], [0, 1]], [1, -1], width=1000, eta=0.1, steps=5).loss.shape
    (6,)
    """
    width, seed = _whole("width", width, 1), _whole("seed", seed, 0)
    if not _is_number(eta):
        raise InputError(f"eta must be a number, not {eta!r}.")
    if not (np.iterable(rates) and all(map(_is_number, rates))):
        raise InputError(f"rates must be a list of numbers, not {rates!r}.")
    if steps is None:
        plan = Plan(tuple(rates), _whole("max_steps", max_steps, 0), stop_early)
    else:
        plan = Plan(tuple(rates), _whole("steps", steps, 0), stop_early=False)
    with one_blas_thread():
        problem = make_problem(x, y, setting)
        check_size(problem.samples, problem.dim, width)
        start = draw_start(problem, width, seed)
        return trace(problem, start, float(eta), plan, to_the_end=steps is not None)


def trace(
    problem: Problem, start: Start, eta: float, plan: Plan, *, to_the_end: bool = False
) -> Run:
    """The descent of `descend`, bit for bit, with every loss kept. Call it on one BLAS thread.

    With `to_the_end` it goes on past convergence and divergence, to the plan's last step.
    """
    if to_the_end and plan.max_steps > MOST_RECORDED_STEPS:
        raise InputError(f"steps is past the limit of {MOST_RECORDED_STEPS:,} recorded losses.")
    course = Course(problem, start, eta)
    ledger = course.ledger
    stretches = [np.array([ledger.initial])]

    def keep_losses(steps: int, losses: Floats) -> None:
        if steps + len(losses) > MOST_RECORDED_STEPS:
            raise InputError(
                f"The run is past the limit of {MOST_RECORDED_STEPS:,} recorded losses. "
                "Lower max_steps."
            )
        stretches.append(losses.copy())

    course.listeners.append(keep_losses)
    with np.errstate(all="ignore"):
        decision = decide(course, plan)
        if to_the_end:
            if decision.stop_reason == StopReason.CONVERGED:
                for _ in stages(course, plan.max_steps):
                    pass
            while ledger.steps < plan.max_steps and UNDERFLOW < ledger.loss < math.inf:
                course.go(plan.max_steps, Corridor(UNDERFLOW, sys.float_info.max, 1.0))
            # What was seen on the way overrules what the tail was expected to do.
            decision = replace(
                decision,
                rate_low=min(decision.rate_low, ledger.rate_kept),
                rate_high=min(decision.rate_high, ledger.rate_high),
            )
            beyond_float64 = math.inf if ledger.diverged else 0.0
            stretches.append(np.full(plan.max_steps - ledger.steps, beyond_float64))
        weights = _weights(problem, start, course)
    loss, first_violation = np.concatenate(stretches), ledger.first_violation
    return Run(
        verdict=decision.verdict,
        stop_reason=decision.stop_reason,
        steps=len(loss) - 1,
        first_violation=first_violation if math.isnan(first_violation) else int(first_violation),
        rate_low=decision.rate_low,
        rate_high=decision.rate_high,
        loss=loss,
        weights=weights,
        _diagnose=partial(descend, problem, start, eta, plan),
    )


def _weights(problem: Problem, start: Start, course: Course) -> Weights:
    moved = weight_movement(course.network)
    return Weights(
        hidden=start.hidden + moved[:, : problem.dim],
        hidden_bias=moved[:, problem.dim :].sum(axis=1),
        output=start.output,
        output_bias=float(course.network.bias * course.network.pushed.sum()),
    )


def _whole(name: str, value: float, least: int) -> int:
    if not (_is_number(value) and least <= value < math.inf and value % 1 == 0):
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}.")
    return int(value)


def _is_number(value: object) -> bool:
    """Whether it is one real number: Python's, NumPy's or a cube's label."""
    array = np.asarray(value)
    return array.ndim == 0 and array.dtype.kind in "iuf"
