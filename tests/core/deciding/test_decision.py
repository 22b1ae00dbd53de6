"""Verdicts at the extremes, and the interval that brackets a run's largest rate."""

import math
from functools import partial

import numpy as np
import pytest

import sweep
from sweep import Setting, StopReason, Verdict
from sweep.core.deciding.descent import Descent
from sweep.core.deciding.history import LossHistory
from sweep.core.descend import descend
from sweep.core.model.problem import make_problem
from sweep.core.model.start import draw_start, start_from
from sweep.core.options import RunOptions
from sweep.core.stepping.stepper import Stretch
from sweep.core.train import trace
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


@pytest.mark.parametrize("eta", [1e-14, 1e-13, 1e-12])
def test_a_wide_network_keeps_each_neurons_tiny_share_of_a_step(eta):
    """Any one share is lost beside the residual, and losing them all would fake a violation."""
    for seed in range(5):
        run = sweep.train(np.eye(2), [1, -1], width=100_000, eta=eta, seed=seed, steps=1)
        assert math.isnan(run.first_violation)
        assert run.loss[1] / run.loss[0] - 1 == pytest.approx(
            run.outcome.loss_kernel[1] / run.outcome.loss_kernel[0] - 1, rel=0.1, abs=0
        )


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


def test_a_proofs_overshoot_must_fit_under_the_envelope():
    history = LossHistory(rho=0.1, samples=1, initial=1.0, loss=1.0)
    history.enter(Stretch(np.array([1, 2]), np.array([0.5, 0.4])))
    assert history.rate_with_room(1.0) == pytest.approx((1 - 0.4**0.5) / 0.1)
    assert history.rate_with_room(1.25) == pytest.approx((1 - 0.5**0.5) / 0.1)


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
        if run.stop_reason in (StopReason.CONVERGED, StopReason.FAST_TAIL, StopReason.PROVED):
            descent = Descent(problem, draw_start(problem, width, seed), eta)
            descent.fall(1e-100, until=10**6)
            descent.fall(1e-150, until=10**6)
            largest = min(descent.history.rate_high, descent.history.recent_rates()[-1])
            assert run.rate_low <= largest * (1 + 1e-12) <= run.rate_high * (1 + 2e-12)
            compared += 1
    assert compared


@pytest.mark.parametrize("samples", [3, 4, 5, 7])
def test_rounding_past_the_floor_fakes_no_failure(samples):
    """With no active neuron and equal labels, the residual shrinks by exactly 1 − 2η a step."""
    problem, eta = make_problem(np.eye(samples), np.ones(samples)), 0.07
    run = trace(problem, start_from(problem, -np.ones((1, samples)), np.ones(1)), eta, RunOptions())
    exact = (1 - (1 - 2 * eta) ** 2) / (eta * problem.decay)
    assert run.rate_low <= exact <= run.rate_high * (1 + 1e-9)


def test_the_prediction_sees_a_slow_mode_that_the_loss_does_not_show():
    """Two steady neurons carry one sample each, and the slow one's is all but fitted."""
    problem = make_problem(np.eye(2), [8.0, 1.0 + 1e-14], Setting(biases=False))
    start = start_from(problem, np.array([[9.0, -9.0], [-9.0, 10.0]]), np.array([1.0, 0.1]))
    run = trace(problem, start, 0.5, RunOptions(rates=(2.0,), stop_early=False))
    slow = (1 - (1 - 0.5 * 0.1**2) ** 2) / (0.5 * problem.decay)
    assert run.rate_low <= slow < 2


def test_a_run_that_outgrows_the_record_is_stopped(monkeypatch):
    monkeypatch.setattr("sweep.core.measuring.loss_curve.MOST_RECORDED_STEPS", 1000)
    assert sweep.train(X, Y, width=4, eta=1e6, max_steps=10**12).steps == 1
    with pytest.raises(sweep.InputError, match="Lower max_steps"):
        sweep.train(X, Y, width=4, eta=1e-20, max_steps=10**12)


def test_a_run_reports_its_progress_and_can_be_stopped():
    problem, seen = make_problem(X, Y), []
    run = partial(descend, problem, draw_start(problem, 64, 0), 0.3, RunOptions(stop_early=False))
    outcome = run(on_progress=seen.append)
    assert seen[-1] == (outcome.steps, 1.0)
    assert 0 < seen[0].share_done < seen[len(seen) // 2].share_done < 1
    with pytest.raises(ZeroDivisionError):
        run(on_progress=lambda progress: 1 / 0)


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
        ({"rates": 2}, "rates must"),
        ({"rates": ["1"]}, "rates must"),
        ({"steps": np.float64("inf")}, "steps must"),
    ],
)
def test_bad_arguments_are_named(arguments, cause):
    with pytest.raises(sweep.InputError, match=cause):
        sweep.train(X, Y, **arguments)
