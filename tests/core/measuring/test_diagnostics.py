"""A run's diagnostics against their definitions, computed from the literal descent."""

import numpy as np
import pytest

from sweep.core.deciding.descent import Descent
from sweep.core.descend import descend
from sweep.core.measuring.diagnostics import ALWAYS, AT_MOMENT, Diagnostic, Moment
from sweep.core.measuring.snapshot import largest_movement
from sweep.core.model.network import build_network, weight_movement
from sweep.core.model.pairs import sliding_pairs
from sweep.core.model.problem import make_problem
from sweep.core.model.setting import Setting
from sweep.core.model.start import draw_start
from sweep.core.options import RunOptions
from sweep.core.stepping.movement import empty_move
from sweep.core.train import trace
from tests.core.paper import descend_literally, reference_data, sphere
from tests.core.stepping.steps import dense_step


@pytest.mark.parametrize(("samples", "dim"), [(12, 3), (6, 9)])
def test_diagnostics_are_their_definitions(samples, dim):
    x, y = sphere(samples, dim)
    x *= np.linspace(0.5, 1.5, samples)[:, None]
    problem, options = make_problem(x, y), RunOptions(max_steps=100, stop_early=False)
    start = draw_start(problem, 150, 0)
    outcome = descend(problem, start, 0.2, options)

    def grams(active):
        gram_g = (active.T * start.output**2) @ active
        return {"g": gram_g, "h": x @ x.T * gram_g}

    opening, limits = start.hidden @ x.T >= 0, {"g": problem.limit_g, "h": problem.limit_h}
    for probe, step in enumerate(options.probe_steps):
        losses, hidden, bias, _ = descend_literally(x, y, start.hidden, start.output, 0.2, step)
        active = hidden @ x.T + bias[:, None] >= 0
        expected = {
            "flipped_share": np.mean(active != opening),
            "weight_movement": np.linalg.norm(hidden - start.hidden, axis=1).max(),
            "bias_movement": np.abs(bias).max(),
        }
        for name, gram in grams(active).items():
            expected[f"lambda_min_{name}"] = np.linalg.eigvalsh(gram)[0]
            expected[f"drift_{name}"] = np.linalg.norm(gram - grams(opening)[name], 2)
            if end := {0: "initial", 100: "final"}.get(step):
                distance = np.linalg.norm(gram - limits[name], 2)
                assert getattr(outcome, f"distance_{name}_{end}") == pytest.approx(distance)
        for name, value in expected.items():
            assert getattr(outcome, f"{name}_probe")[probe] == pytest.approx(value), name
    for name, value in expected.items():
        assert getattr(outcome, f"{name}_final") == pytest.approx(value), name
    np.testing.assert_allclose(outcome.loss, losses[options.loss_steps])

    step = np.eye(samples) - 0.4 / samples * (sum(grams(opening).values()) + 1)
    frozen = [np.linalg.matrix_power(step, n) @ start.residual for n in options.loss_steps]
    np.testing.assert_allclose(outcome.loss_kernel, np.mean(np.square(frozen), axis=1))


def test_a_trace_is_the_same_run_bit_for_bit():
    problem, options = make_problem(*reference_data()), RunOptions()
    start = draw_start(problem, 64, 3)
    outcome, run = descend(problem, start, 0.3, options), trace(problem, start, 0.3, options)
    reached = options.loss_steps <= run.steps
    assert np.array_equal(outcome.loss[reached], run.loss[options.loss_steps[reached]])
    assert np.isnan(outcome.loss[~reached]).all()
    assert (outcome.rate_low, outcome.rate_high) == (run.rate_low, run.rate_high)


def test_sliding_pairs_are_those_that_go_on_flipping():
    problem = make_problem(*reference_data())
    descent = Descent(problem, draw_start(problem, 64, 1), 0.3)
    descent.fall(1e-20, until=10**6)
    network, sliding = descent.network, sliding_pairs(descent.network)
    flips = np.zeros(sliding.shape)
    for _ in range(2000):
        active = network.preactivations >= 0
        dense_step(network, empty_move(network))
        flips += active != (network.preactivations >= 0)
    assert sliding.sum() > 20
    assert np.sum(sliding != (flips > 2)) <= 1


@pytest.mark.parametrize(("samples", "dim"), [(2, 2), (4, 3), (5, 9), (8, 3), (12, 4), (16, 8)])
def test_no_bit_depends_on_where_the_arrays_lie_in_memory(samples, dim):
    problem, options = make_problem(*sphere(samples, dim)), RunOptions(max_steps=1000)
    rng, clutter = np.random.default_rng(0), []
    for width in (2, 4, 16, 32, 200):
        outcomes = set()
        for _ in range(12):
            clutter += [np.empty(size) for size in rng.integers(1, 30, 30)]
            rng.shuffle(clutter)
            del clutter[:25]
            outcome = descend(problem, draw_start(problem, width, 0), 0.5, options)
            outcomes.add(np.hstack(outcome.values()).tobytes())
        assert len(outcomes) == 1


def test_a_new_diagnostic_may_depend_on_the_step_size(monkeypatch):
    """The runs of a start share only what cannot differ between them."""
    diagnostic = Diagnostic("h", "2η/m", lambda now: now.network.time_step, ALWAYS)
    monkeypatch.setitem(AT_MOMENT[Moment.START], "h_initial", diagnostic)
    problem = make_problem(*sphere(4, 3))
    start, options = draw_start(problem, 8, 0), RunOptions(max_steps=3)
    assert [descend(problem, start, eta, options).h_initial for eta in (0.1, 0.2)] == [0.05, 0.1]


@pytest.mark.parametrize("seed", range(12))
def test_the_largest_movement_is_that_of_all_neurons(seed):
    """Only some neurons' weights are worked out, and the longest row need not be the winner."""
    rng = np.random.default_rng(seed)
    x, y = sphere(11, 9, seed)
    problem = make_problem(x * 10 ** rng.uniform(-2, 1, (11, 1)), y, Setting(biases=seed % 3 > 0))
    network = build_network(problem, draw_start(problem, 500, seed), 0.1)
    assert network.by_sample
    network.moved[:] = rng.standard_normal((500, 11)) * rng.standard_normal((500, 1)) ** (seed % 2)
    moved = weight_movement(network)
    expected = np.linalg.norm(moved[:, :9], axis=1).max(), abs(moved[:, 9:]).max(initial=0)
    assert largest_movement(network, problem.inner_products, 9) == pytest.approx(expected)
