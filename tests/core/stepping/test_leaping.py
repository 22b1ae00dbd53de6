"""Leaps keep the network whole, converge to descent, and hide no instability."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sweep
from sweep import Setting, StopReason, Verdict
from sweep.core.deciding.descent import Descent
from sweep.core.deciding.pinning import pin
from sweep.core.descend import descend
from sweep.core.model.activations import network_gram
from sweep.core.model.network import weight_movement
from sweep.core.model.problem import make_problem
from sweep.core.model.start import draw_start, start_from
from sweep.core.options import DEFAULT_MAX_STEPS, RunOptions
from sweep.core.stepping.leap import LeapStepper
from sweep.core.stepping.leaping.leaper import Leaper
from sweep.core.stepping.leaping.push import Damping
from tests.core.paper import reference_data, sphere

X, Y = reference_data()
seeded = settings(derandomize=True, deadline=None, database=None, max_examples=40)
cases = given(
    samples=st.integers(2, 14),
    dim=st.integers(2, 12),
    width=st.sampled_from([3, 12, 40, 200]),
    biases=st.booleans(),
    seed=st.integers(0, 1000),
)


def make_case(samples, dim, width, biases, seed):
    x, y = sphere(samples, dim, seed)
    problem = make_problem(x * np.geomspace(0.5, 2, samples)[:, None], y, Setting(biases))
    return problem, draw_start(problem, width, seed)


@pytest.fixture
def attempts(monkeypatch):
    """A list that grows by one with each leap that is tried."""
    tried, attempt = [], Leaper.attempt
    monkeypatch.setattr(Leaper, "attempt", lambda *args: tried.append(0) or attempt(*args))
    return tried


def test_a_push_gives_slow_modes_their_rate_and_damps_fast_ones():
    eigenvalues = np.geomspace(1e-3, 1e9, 400)
    left = 1 + eigenvalues * Damping(np.diag(eigenvalues), 1.0).push(np.ones(400))
    slow = eigenvalues < 2.3
    np.testing.assert_allclose(-np.log(left[slow]), eigenvalues[slow], rtol=1.3e-3)
    np.testing.assert_allclose(left, np.exp(-eigenvalues), atol=0.05)


@seeded
@cases
def test_leaps_keep_the_network_and_its_kernels_true(samples, dim, width, biases, seed):
    problem, start = make_case(samples, dim, width, biases, seed)
    eta = 1e-6 * problem.stability_limit
    descent = Descent(problem, start, eta, "leap")
    descent.fall(1e-6 * descent.history.initial, until=10**8)
    network, leaper = descent.network, descent.stepper._mover

    moved = weight_movement(network) @ problem.inputs.T
    np.testing.assert_allclose(network.preactivations, start.preactivations + moved, atol=1e-6)
    outputs = start.output @ np.maximum(network.preactivations, 0) + biases * network.pushed.sum()
    np.testing.assert_allclose(network.residual, outputs - problem.y, atol=1e-6)
    gram = network_gram(network.preactivations, start.output)
    np.testing.assert_allclose(network.gram, gram, atol=1e-12)
    sliding = np.zeros(moved.shape, bool)
    for row, listed, count in zip(sliding, *leaper.sliding, strict=True):
        row[listed[:count]] = True
    pinned = pin(network, sliding).low
    np.testing.assert_allclose(np.triu(leaper.kernel), np.triu(pinned), atol=1e-7)


def test_leaps_converge_to_descent_as_the_tolerance_falls():
    rng, errors = np.random.default_rng(0), []
    for seed in range(12):
        sizes = rng.integers([3, 2, 8], [12, 10, 100])
        problem, start = make_case(*sizes, biases=bool(seed % 2), seed=seed)
        limit = problem.stability_limit
        exact = Descent(problem, start, 1e-4 * limit)
        exact.fall(0.0, until=100_000)
        errors.append([])
        for tolerance in (1e-1, 1e-3, 1e-5):
            leaps = Descent(problem, start, 1e-9 * limit)
            leaps.stepper = LeapStepper(leaps.network, tolerance)
            leaps.fall(0.0, until=10**10)
            gap = np.linalg.norm(leaps.network.moved - exact.network.moved)
            errors[-1].append(gap / np.linalg.norm(exact.network.moved))
    coarse, middle, fine = np.median(errors, axis=0)
    assert fine < middle / 5 < coarse / 25
    assert np.max(errors, axis=0)[-1] < 5e-3


def test_a_neuron_that_is_pushed_off_its_last_sample_stays_dead():
    """Exact descent overshoots zero. A pair left at zero would revive when its residual turns."""
    revived = died = 0
    for seed in range(40):
        problem, start = make_case(4, 3, 12, biases=True, seed=seed)
        exact, leaps = Descent(problem, start, 1e-3), Descent(problem, start, 1e-8, "leap")
        exact.fall(0.0, until=50_000)
        leaps.fall(0.0, until=5 * 10**9)
        dead, still_dead = ((each.network.preactivations < 0).all(1) for each in (exact, leaps))
        died += np.sum(dead & (start.preactivations >= 0).any(1))
        revived += np.sum(dead & ~still_dead)
    assert died > 30
    assert revived <= 1


def test_the_cost_does_not_grow_as_eta_falls(attempts):
    runs, counts = [], []
    for eta in (1e-4, 1e-9):
        runs.append(sweep.train(X, Y, width=48, eta=eta, seed=2, stop_early=False, method="leap"))
        counts.append(len(attempts) - sum(counts))
    assert runs[1].steps == pytest.approx(1e5 * runs[0].steps, rel=0.1)
    assert runs[1].rate_high == pytest.approx(runs[0].rate_high, rel=0.05)
    assert counts[1] < counts[0] + 15 < 150


@pytest.mark.parametrize("share", [0.95, 1.05, 3.0])
def test_near_instability_the_steps_are_exact(share, attempts):
    x, y = sphere(100, 20)
    arguments = {"width": 2000, "eta": share * make_problem(x, y).stability_limit, "steps": 300}
    leaping, exact = sweep.train(x, y, method="leap", **arguments), sweep.train(x, y, **arguments)
    assert leaping.verdict == exact.verdict
    assert (leaping.verdict == Verdict.FAILS) == (share > 1)
    assert not attempts or share > 1  # a blow-up can switch off enough neurons to be stable again
    np.testing.assert_allclose(leaping.loss[:30], exact.loss[:30], rtol=1e-6)


def test_a_certificate_after_leaps_is_no_proof():
    run = sweep.train(X, Y, width=1024, eta=1e-7, method="leap")
    assert (run.verdict, run.stop_reason) == (Verdict.HOLDS, StopReason.EXTRAPOLATED)
    assert math.isnan(run.outcome.rate_proved)
    before_any_leap = sweep.train(np.eye(2), [1, -1], width=10_000, eta=1e-7, method="leap")
    assert (before_any_leap.stop_reason, before_any_leap.steps) == (StopReason.PROVED, 0)


def test_steps_keep_their_meaning(attempts):
    leaping = sweep.train(X, Y, width=16, eta=0.003, seed=1, max_steps=10**7, method="leap")
    exact = sweep.train(X, Y, width=16, eta=0.003, seed=1)
    assert attempts
    assert leaping.first_violation == pytest.approx(exact.first_violation, rel=0.05)
    envelope = (1 - 0.003 * make_problem(X, Y).decay) ** np.arange(leaping.steps + 1)
    assert np.argmax(leaping.loss > leaping.loss[0] * envelope) == leaping.first_violation
    reached = np.isfinite(leaping.outcome.loss + exact.outcome.loss)
    assert reached.sum() > 40
    np.testing.assert_allclose(leaping.outcome.loss[reached], exact.outcome.loss[reached], rtol=0.1)


def test_a_long_run_keeps_only_the_losses_that_it_saw():
    run = sweep.train(X, Y, width=64, eta=1e-9, steps=10**11, method="leap")
    assert len(run.loss) == len(run.loss_steps) < 200
    assert (run.loss_steps[0], run.loss_steps[-1], run.steps) == (0, 10**11, 10**11)
    short = sweep.train(X, Y, width=64, eta=1e-2, steps=10**4, method="leap")
    assert run.loss[-1] == pytest.approx(short.loss[10**4], rel=0.05)


@pytest.mark.parametrize("width", [1, 2])
def test_a_stalled_run_is_given_up_while_its_weights_are_true(width, attempts):
    for seed in range(5):
        run = sweep.train(X, Y, width=width, eta=0.1, seed=seed, stop_early=False, method="leap")
        assert (run.verdict, run.stop_reason) == (Verdict.FAILS, StopReason.VIOLATED)
        assert run.steps > 10**6
        hidden = np.maximum(X @ run.weights.hidden.T + run.weights.hidden_bias, 0)
        errors = hidden @ run.weights.output + run.weights.output_bias - Y
        assert np.mean(errors**2) == pytest.approx(run.loss[-1], rel=1e-6)
    assert len(attempts) < 3000


def test_a_failed_run_that_oscillates_for_ever_is_given_up(monkeypatch):
    """With its one neuron off, the output bias overshoots by exactly its error at η = 1."""
    monkeypatch.setitem(DEFAULT_MAX_STEPS, "exact", 1000)
    problem = make_problem(np.eye(2), [1.0, 2.0])
    start = start_from(problem, -np.ones((1, 2)), np.ones(1))
    options = RunOptions(max_steps=10**15, stop_early=False, method="leap")
    outcome = descend(problem, start, 1.0, options)
    assert (outcome.verdict, outcome.stop_reason) == (Verdict.FAILS, StopReason.VIOLATED)
    assert 1000 <= outcome.steps < 2000


@pytest.mark.parametrize("eta", [1e-10, 1e-30])
def test_a_dead_network_without_biases_stands_still(eta):
    run = sweep.train([[1]], [1], width=1, seed=4, eta=eta, setting=Setting(False), method="leap")
    assert run.verdict != Verdict.HOLDS
    assert set(run.loss) == {1.0}


def test_a_fit_by_leaps_ends_where_exact_descent_fits():
    problem = make_problem(X, Y)
    for seed in range(4):
        start = draw_start(problem, 256, seed)
        exact, leaping = (
            descend(problem, start, 0.003, RunOptions(method=method, fit_tolerance=1e-5))
            for method in ("exact", "leap")
        )
        assert leaping.steps == pytest.approx(exact.steps, rel=0.02)
        assert leaping.loss_final == pytest.approx(exact.loss_final, rel=0.05)


def test_an_unknown_method_is_refused():
    with pytest.raises(sweep.InputError, match="'exact' or 'leap'"):
        sweep.train(X, Y, method="leaps")
