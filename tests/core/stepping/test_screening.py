"""Screened descent is the recursion of equations 8–10, not an approximation of it."""

import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import sweep
from sweep.core.compiling.jit import compiled
from sweep.core.deciding.descent import Descent
from sweep.core.model.activations import network_gram
from sweep.core.model.marks import no_marks
from sweep.core.model.network import build_network
from sweep.core.model.problem import make_problem
from sweep.core.model.setting import Setting
from sweep.core.model.start import draw_start, start_from
from sweep.core.options import RunOptions
from sweep.core.stepping.costs import estimate_costs
from sweep.core.stepping.movement import empty_move, work_out
from sweep.core.stepping.screening.epoch import close_epoch, open_epoch
from sweep.core.stepping.screening.scratch import empty_scratch
from sweep.core.stepping.screening.verification import are_clear, mark_missed
from sweep.core.stepping.screening.walk import walk
from sweep.core.stepping.stepper import Pause
from sweep.core.train import trace
from tests.core.paper import descend_literally, sphere
from tests.core.stepping.steps import dense_step

ANYWHERE = Pause(1e-290, np.inf, 1.0)
seeded = settings(derandomize=True, deadline=None, database=None, max_examples=120)
cases = given(
    samples=st.integers(1, 14),
    dim=st.integers(1, 20),
    width=st.sampled_from([1, 2, 7, 40, 300]),
    fraction=st.sampled_from([1e-12, 1e-4, 0.05, 0.3, 0.8, 1.05, 3.0, 1e4]),
    biases=st.booleans(),
    seed=st.integers(0, 1000),
)


def make_case(samples, dim, width, fraction, biases, seed):
    """Data with unequal norms, a start with some Z exactly 0, and η as a part of the limit."""
    x, y = sphere(samples, dim, seed)
    if dim == 1:
        x, y = np.array([[1.0], [-1.0]])[:samples], y[:2]
    x[0] = np.eye(dim)[0]
    x *= np.random.default_rng(seed).uniform(0.3, 3, (len(x), 1))
    problem = make_problem(x, y, Setting(biases=biases))
    drawn = draw_start(problem, width, seed)
    drawn.hidden[::3, 0] = 0
    start = start_from(problem, drawn.hidden, drawn.output)
    assert start.preactivations[0, 0] == 0
    return problem, start, fraction * problem.stability_limit


def literal(problem, start, eta, steps, hidden=None):
    hidden = start.hidden if hidden is None else hidden
    with np.errstate(all="ignore"):
        return descend_literally(
            problem.x, problem.y, hidden, start.output, eta, steps, problem.setting.biases
        )


def comparable_steps(problem, start, eta, steps):
    """How long the literal descent is free of its rounding floor, of overflow and of chaos."""
    losses = literal(problem, start, eta, steps)[0]
    nudged = literal(problem, start, eta, steps, start.hidden * (1 + 1e-14))[0]
    with np.errstate(all="ignore"):
        sound = (losses > 1e-10 * losses[0]) & (losses < 1e100) & (abs(nudged / losses - 1) < 1e-9)
    # If all neurons die in a blow-up, the loss collapses, and increments keep the peak's rounding.
    peaks = np.maximum.accumulate(losses)
    sound &= (peaks < 1e6 * losses[0]) | (losses > 1e-6 * peaks)
    return int(np.argmin([*sound, False])) - 1


@seeded
@cases
@example(samples=1, dim=1, width=1, fraction=0.3, biases=True, seed=0)
@example(samples=3, dim=20, width=300, fraction=0.05, biases=True, seed=0)
@example(samples=14, dim=2, width=300, fraction=0.8, biases=True, seed=0)
def test_a_run_equals_the_literal_equations(samples, dim, width, fraction, biases, seed):
    problem, start, eta = make_case(samples, dim, width, fraction, biases, seed)
    steps = comparable_steps(problem, start, eta, 120)
    losses, hidden, bias, output_bias = literal(problem, start, eta, steps)
    run = trace(problem, start, eta, RunOptions(max_steps=steps, stop_early=False), to_the_end=True)

    np.testing.assert_allclose(run.loss, losses, rtol=1e-6)
    scale = 1e-7 * max(np.abs(hidden).max(), 1)
    np.testing.assert_allclose(run.weights.hidden, hidden, atol=scale)
    np.testing.assert_allclose(run.weights.hidden_bias, bias, atol=scale)
    assert run.weights.output_bias == pytest.approx(output_bias, rel=1e-7, abs=scale)


@compiled(allocates=True)
def take_verified_epoch(network, move, marks, scratch, budget, losses):
    count = 0
    while True:
        epoch = open_epoch(network, marks, count)
        path = walk(network, epoch, budget, ANYWHERE, losses)
        work_out(network, path.push, move)
        count = mark_missed(network, epoch, path, move.shift, marks, 10**9, scratch)
        if count == epoch.watched:
            close_epoch(network, epoch, path, move, scratch)
            return len(path.speeds)


@seeded
@cases
@example(samples=21, dim=3, width=7, fraction=0.8, biases=True, seed=0)
@example(samples=35, dim=20, width=40, fraction=0.3, biases=True, seed=0)
def test_an_epoch_is_exact_once_verified(samples, dim, width, fraction, biases, seed):
    """Whatever the cost model would choose, and with no guess to hide a lax verification."""
    problem, start, eta = make_case(samples, dim, width, fraction, biases, seed)
    steps = max(comparable_steps(problem, start, eta, 40), 1)
    network = build_network(problem, start, eta)
    marks, losses = no_marks(network), np.empty(steps)
    budget = 1e6 * network.time_step * np.linalg.norm(start.residual)  # cuts only a blow-up
    steps = take_verified_epoch(
        network, empty_move(network), marks, empty_scratch(problem.samples), budget, losses
    )
    watched = np.flatnonzero(np.unpackbits(marks, axis=1, count=problem.samples, bitorder="little"))

    dense, flipped = build_network(problem, start, eta), np.zeros(start.preactivations.shape, bool)
    for _ in range(steps):
        dense_step(dense, empty_move(dense))
        flipped |= (dense.preactivations >= 0) != (start.preactivations >= 0)
    assert set(np.flatnonzero(flipped)) <= set(watched)
    expected = literal(problem, start, eta, steps)[0]
    np.testing.assert_allclose(losses[:steps], expected[1:], rtol=1e-6, atol=1e-12 * expected[0])
    gram = network_gram(network.preactivations, start.output)
    np.testing.assert_allclose(network.gram, gram, atol=1e-12)


def test_a_clear_pair_cannot_reach_zero_within_its_bounds():
    rng, fraction, cleared = np.random.default_rng(0), np.linspace(0, 1, 201), 0
    for before, move, bend, stray in rng.uniform([-1, -1, 0, 0], [1, 1, 4, 0.3], (2000, 4)):
        if are_clear(*np.full((8, 4), [before, move, bend, stray]).T):
            chord = np.sign(before) * (before + fraction * move)
            assert (chord > fraction * (1 - fraction) * bend + stray).all()
            cleared += 1
    assert cleared > 200


@pytest.mark.parametrize(("samples", "dim", "width"), [(16, 8, 2000), (37, 5, 500), (21, 30, 900)])
def test_long_runs_are_screened_and_equal_dense_steps(samples, dim, width):
    problem = make_problem(*sphere(samples, dim))
    start = draw_start(problem, width, 0)
    descent, dense = Descent(problem, start, 0.3), build_network(problem, start, 0.3)
    descent.fall(1e-8, until=1500)
    for _ in range(descent.history.steps):
        dense_step(dense, empty_move(dense))
    assert descent.stepper.step_cost < estimate_costs(dense).dense_step / 3
    np.testing.assert_allclose(descent.network.residual, dense.residual, atol=1e-9)
    np.testing.assert_allclose(descent.network.preactivations, dense.preactivations, atol=1e-8)


def test_a_residual_of_zero_takes_a_step_like_any_other():
    """A tail's rounding is removed between stages, and that can be all of the residual."""
    problem = make_problem(*sphere(6, 4))
    descent = Descent(problem, draw_start(problem, 40, 0), 0.3)
    descent.fall(0, until=200)
    descent.network.residual[:] = 0
    stretch = descent.stepper.advance(200, 300, ANYWHERE)
    assert (stretch.steps.tolist(), stretch.losses.tolist()) == ([201], [0])


def test_it_runs_with_the_jit_off():
    call = "sweep.train(*sphere(5, 3), width=24, eta=0.4, seed=1, stop_early=False, max_steps=300)"
    script = f"import sweep; from tests.core.paper import sphere; r = {call}; r.outcome; "
    # An exact fit after one step, and an overflow.
    script += "sweep.train([[1]], [1], width=1, eta=0.5, seed=4).outcome; "
    script += "sweep.train([[1e29, 0], [0, 1e29]], [1, 2], width=4, eta=1e100).outcome; "
    script += "sweep.train(*sphere(5, 3), width=24, eta=1e-6, method='leap').outcome; "
    printed = subprocess.run(
        [sys.executable, "-W", "error", "-c", script + "print(r.loss[100])"],
        env=os.environ | {"NUMBA_DISABLE_JIT": "1"},
        capture_output=True,
        text=True,
        check=True,
    )
    compiled = sweep.train(*sphere(5, 3), width=24, eta=0.4, seed=1, steps=100)
    assert float(printed.stdout) == pytest.approx(compiled.loss[100], rel=1e-9)
