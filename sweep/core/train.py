"""A single run in full detail, with the loss at every step and the final weights."""

import math
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np
from numpy.typing import ArrayLike

from sweep.core.arrays import Floats, Integers
from sweep.core.deciding.decision import decide
from sweep.core.deciding.descent import UNDERFLOW, Descent
from sweep.core.deciding.tail import stages
from sweep.core.deciding.verdict import Decision, StopReason, Verdict
from sweep.core.descend import descend
from sweep.core.limits import check_size
from sweep.core.measuring.explanation import Explanation, explain
from sweep.core.measuring.loss_curve import MOST_FILLED_STEPS, MOST_RECORDED_STEPS, LossCurve
from sweep.core.measuring.outcome import Outcome
from sweep.core.measuring.recorder import Recorder
from sweep.core.model.network import weight_movement
from sweep.core.model.problem import Problem, recent_problem
from sweep.core.model.setting import PAPERS_SETTING, Setting
from sweep.core.model.start import Start, draw_start
from sweep.core.options import DEFAULT_MAX_STEPS, Method, RunOptions
from sweep.core.stepping.stepper import Pause, Stretch
from sweep.core.threads import one_blas_thread
from sweep.errors import InputError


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

    method: Method
    verdict: Verdict
    stop_reason: StopReason
    steps: int
    first_violation: float  #: the first step above the envelope of rate 1, or NaN
    rate_low: float
    rate_high: float
    loss: Floats = field(repr=False)  #: at each of `loss_steps`
    #: 0, 1, …, `steps`. If leaps covered over ten million steps, only those where a loss is known.
    loss_steps: Integers | range = field(repr=False)
    weights: Weights = field(repr=False)  #: at the end
    start: Weights = field(repr=False)
    residual: Floats = field(repr=False)  #: f − y at the end, (m,)
    _diagnose: Callable[[], Outcome] = field(repr=False)
    _explain: Callable[[], Explanation] = field(repr=False)

    @cached_property
    def outcome(self) -> Outcome:
        """All that a sweep stores of this run. After `train`, the first use repeats the descent."""
        with one_blas_thread():
            measured = self._diagnose()
        decided = ("verdict", "first_violation", "rate_low", "rate_high")
        return replace(measured, **{name: getattr(self, name) for name in decided})

    @cached_property
    def explanation(self) -> Explanation:
        """The slowest mode at the end, the pairs that slide, and the rates that they leave."""
        with one_blas_thread(), np.errstate(all="ignore"):
            return self._explain()


def train(
    x: ArrayLike,
    y: ArrayLike,
    *,
    width: int = 64,
    eta: float = 0.3,
    seed: int = 0,
    steps: int | None = None,
    rates: Sequence[float] = RunOptions.rates,
    max_steps: int | None = None,
    stop_early: bool = True,
    setting: Setting = PAPERS_SETTING,
    method: Method = "exact",
) -> Run:
    """Train one network until each of `rates` is decided, or for exactly `steps` steps.

    Parameters
    ----------
    x, y
        The inputs, of shape (m, dim), and the labels, of shape (m,).
    width
        The number of hidden neurons.
    eta
        The step size η on the mean squared error.
    seed
        With the width, it fixes the random start.
    steps
        If given, take exactly this many steps, past convergence and divergence.
    rates
        The rates to decide, as multiples of the rate of Theorem 4.3.
    max_steps
        A run that gets here is undecided. The default is 10⁷, and 10¹⁵ with leaps.
    stop_early
        If false, go on to convergence, divergence or `max_steps` after the rates are decided.
    setting
        The network and its start. The default is the paper's.
    method
        `"exact"` takes every step. `"leap"` covers many at once, and is right in distribution.

    Returns
    -------
    Run
        The verdict, the losses and the final weights.

    Examples
    --------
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
    options = RunOptions(tuple(rates), stop_early=stop_early and steps is None, method=method)
    if steps is not None:
        options = replace(options, max_steps=_whole("steps", steps, 0))
    else:
        limit = DEFAULT_MAX_STEPS[method] if max_steps is None else max_steps
        options = replace(options, max_steps=_whole("max_steps", limit, 0))
    with one_blas_thread():
        problem = recent_problem(x, y, setting)
        check_size(problem.samples, problem.dim, width)
        start = draw_start(problem, width, seed)
        return trace(problem, start, float(eta), options, to_the_end=steps is not None)


def trace(
    problem: Problem,
    start: Start,
    eta: float,
    options: RunOptions,
    *,
    to_the_end: bool = False,
    measure: bool = False,
) -> Run:
    """The descent of `descend`, bit for bit, with every loss kept. Call it on one BLAS thread.

    With `to_the_end` it goes on past convergence and divergence, to `options.max_steps`.
    With `measure` it takes the diagnostics on the way, so that `outcome` needs no second descent.
    """
    if to_the_end and options.method == "exact" and options.max_steps > MOST_RECORDED_STEPS:
        raise InputError(f"steps is past the limit of {MOST_RECORDED_STEPS:,} recorded losses.")
    descent = Descent(problem, start, eta, options.method)
    history = descent.history
    curve = LossCurve(history.initial)
    descent.record = curve.add
    diagnose: Callable[[], Outcome] = partial(descend, problem, start, eta, options)
    with np.errstate(all="ignore"):
        if measure:
            decision, outcome = _decide_and_measure(descent, start, options)
            diagnose = partial(replace, outcome)
        else:
            decision = decide(descent, options)
        if to_the_end:
            decision = _go_to_the_end(descent, decision, options.max_steps)
        last_step = options.max_steps if to_the_end else history.steps
        dense = options.method == "exact" or last_step <= MOST_FILLED_STEPS
        loss_steps, loss = curve.up_to(last_step, math.inf if history.diverged else 0.0, dense)
        weights = _weights(problem, start, descent)
    first_violation = history.first_violation
    return Run(
        method=options.method,
        verdict=decision.verdict,
        stop_reason=decision.stop_reason,
        steps=last_step,
        first_violation=first_violation if math.isnan(first_violation) else int(first_violation),
        rate_low=decision.rate_low,
        rate_high=decision.rate_high,
        loss=loss,
        loss_steps=loss_steps,
        weights=weights,
        start=Weights(start.hidden, np.zeros(len(start.output)), start.output, 0.0),
        residual=descent.network.residual.copy(),
        _diagnose=diagnose,
        _explain=partial(explain, problem, start, descent.network, history),
    )


def _decide_and_measure(
    descent: Descent, start: Start, options: RunOptions
) -> tuple[Decision, Outcome]:
    """Decide the run with a sweep's recorder listening, beside whoever listens already."""
    recorder, listener = Recorder(descent, start, options), descent.record

    def record(stretch: Stretch) -> None:
        listener(stretch)
        recorder.record(stretch)

    descent.record = record
    decision = decide(descent, options, recorder.probe)
    descent.record = listener
    return decision, recorder.outcome(decision)


def _go_to_the_end(descent: Descent, decision: Decision, last_step: int) -> Decision:
    """Go on after the decision. What is seen on the way overrules what it expected."""
    history = descent.history
    if decision.stop_reason == StopReason.CONVERGED:
        for _ in stages(descent, last_step):
            pass
    while history.steps < last_step and UNDERFLOW < history.loss < math.inf:
        descent.advance(last_step, Pause(UNDERFLOW, sys.float_info.max, 1.0))
    return replace(
        decision,
        rate_low=min(decision.rate_low, history.rate_kept),
        rate_high=min(decision.rate_high, history.rate_high),
    )


def _weights(problem: Problem, start: Start, descent: Descent) -> Weights:
    moved = weight_movement(descent.network)
    return Weights(
        hidden=start.hidden + moved[:, : problem.dim],
        hidden_bias=moved[:, problem.dim :].sum(axis=1),
        output=start.output,
        output_bias=float(descent.network.bias_term * descent.network.pushed.sum()),
    )


def _whole(name: str, value: float, least: int) -> int:
    if not (_is_number(value) and least <= value < math.inf and value % 1 == 0):
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}.")
    return int(value)


def _is_number(value: object) -> bool:
    """Whether it is one real number: Python's, NumPy's or a cube's label."""
    array = np.asarray(value)
    return array.ndim == 0 and array.dtype.kind in "iuf"
