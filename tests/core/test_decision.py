"""Verdicts at the extremes, and the interval that brackets a run's largest rate."""

import math

import numpy as np
import pytest

import sweep
from sweep import StopReason, Verdict
from sweep.core.course import Course
from sweep.core.problem import make_problem
from sweep.core.start import draw_start
from tests.core.paper import reference_data

X, Y = reference_data()
DECAY = make_problem(X, Y).decay


@pytest.mark.parametrize("width", [1, 16, 256, 100_000])
def test_a_step_too_small_to_see_decides_nothing_without_a_proof(width):
    run = sweep.train(X, Y, width=width, eta=1e-20, max_steps=20_000)
    assert math.isnan(run.first_violation)
    assert (run.verdict, run.stop_reason) in [
        (Verdict.UNDECIDED, StopReason.STEP_LIMIT),
        (Verdict.HOLDS, StopReason.PROVED),
    ]


@pytest.mark.parametrize("eta", [1e6, 1e100, 1.5 / DECAY])
def test_a_huge_step_fails_at_once(eta):
    run = sweep.train(X, Y, eta=eta)
    assert (run.verdict, run.steps, run.first_violation) == (Verdict.FAILS, 1, 1)
    assert run.outcome.verdict == Verdict.FAILS


def test_exactly_n_steps_outlast_divergence_and_underflow():
    diverged = sweep.train(X, Y, eta=5.0, steps=2000)
    assert (diverged.stop_reason, diverged.loss[-1]) == (StopReason.DIVERGED, np.inf)
    converged = sweep.train(np.eye(2), [1, -1], width=500, eta=0.3, steps=20_000)
    assert (converged.verdict, converged.loss[-1]) == (Verdict.HOLDS, 0)
    assert (len(diverged.loss), len(converged.loss)) == (2001, 20_001)


def test_the_first_violation_is_the_first_step_above_the_envelope():
    for stop_early in (True, False):
        run = sweep.train(X, Y, width=16, seed=1, stop_early=stop_early, max_steps=5000)
        above = run.loss > run.loss[0] * (1 - 0.3 * DECAY) ** np.arange(len(run.loss))
        assert run.first_violation == np.argmax(above) > 0
        assert run.steps == (run.first_violation if stop_early else 5000)


def test_one_run_decides_several_rates():
    rates = [0.5, 1.0, 2.0, 5.0]
    for seed in range(12):
        run = sweep.train(X, Y, width=200, seed=seed, rates=rates)
        too_close = run.rate_high < 1.01 * run.rate_low
        assert too_close or not any(run.rate_low < rate <= run.rate_high for rate in rates)
        for rate in rates:
            alone = sweep.train(X, Y, width=200, seed=seed, rates=[rate])
            assert (rate <= alone.rate_low) == (rate <= run.rate_low)


@pytest.mark.parametrize(("width", "eta"), [(24, 0.3), (64, 0.65), (256, 0.3)])
def test_the_interval_brackets_the_rate_far_past_the_floor(width, eta):
    problem, compared = make_problem(X, Y), 0
    for seed in range(10):
        run = sweep.train(X, Y, width=width, eta=eta, seed=seed)
        if run.stop_reason in (StopReason.CONVERGED, StopReason.PROVED):
            course = Course(problem, draw_start(problem, width, seed), eta)
            course.fall(1e-100, until=10**6)
            course.fall(1e-150, until=10**6)
            largest = min(course.ledger.rate_high, course.ledger.recent_rates()[-1])
            assert run.rate_low <= largest * (1 + 1e-12) <= run.rate_high * (1 + 2e-12)
            compared += 1
    assert compared


def test_a_network_that_already_fits_holds():
    problem = make_problem([[1.0]], [0.0])
    seed = next(seed for seed in range(9) if draw_start(problem, 1, seed).residual[0] == 0)
    run = sweep.train([[1.0]], [0.0], width=1, seed=seed)
    assert (run.verdict, run.steps, run.outcome.loss_final) == (Verdict.HOLDS, 0, 0)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"width": 0}, "width must be a whole number"),
        ({"width": 10**12}, "past the limit"),
        ({"eta": -1}, "eta must"),
        ({"eta": math.nan}, "eta must"),
        ({"eta": "0.3"}, "eta must"),
        ({"seed": -1}, "seed must"),
        ({"steps": 2.5}, "steps must"),
        ({"steps": 10**12}, "past the limit"),
        ({"rates": []}, "rates must"),
    ],
)
def test_bad_arguments_are_named(arguments, cause):
    with pytest.raises(sweep.InputError, match=cause):
        sweep.train(X, Y, **arguments)
