import numpy as np
import pytest

import sweep
from sweep.core.model.problem import make_problem
from tests.core.paper import reference_data


def last_rate(run, problem, eta):
    """The rate of the loss over the last tenth of the run."""
    span = run.steps // 10
    return -np.expm1(np.log(run.loss[-1] / run.loss[-1 - span]) / span) / (eta * problem.decay)


@pytest.mark.parametrize("seed", range(4))
def test_the_pinned_kernel_gives_the_rate_that_the_loss_has(seed):
    x, y = reference_data()
    run = sweep.train(x, y, width=48, eta=0.3, seed=seed, stop_early=False)
    why = run.explanation
    assert why.rates.pinned == pytest.approx(last_rate(run, make_problem(x, y), 0.3), rel=0.05)
    assert why.rates.free > 1.2 * why.rates.pinned
    assert why.rates.infinite_width == pytest.approx(make_problem(x, y).infinite_width_rate(0.3))
    assert why.loss_share == pytest.approx((why.mode @ run.residual) ** 2 / (16 * run.loss[-1]))
    assert why.loss_share > 0.9
    neurons, samples = why.sliding_pairs.T
    preactivations = run.weights.hidden @ x.T + run.weights.hidden_bias[:, None]
    assert np.abs(preactivations[neurons, samples]).max() < 1e-9


def test_leaps_and_exact_descent_give_one_explanation():
    x, y = reference_data()
    exact = sweep.train(x, y, width=48, eta=0.1, stop_early=False).explanation
    leapt = sweep.train(x, y, width=48, eta=1e-8, stop_early=False, method="leap").explanation
    assert leapt.rates == pytest.approx(exact.rates, rel=0.1)
    assert abs(leapt.mode @ exact.mode) > 0.98


def test_a_run_that_diverges_is_explained_at_its_start():
    why = sweep.train(*reference_data(), width=48, eta=50, steps=2000).explanation
    assert why.at_start
    assert why.overshoots
    assert why.rates.pinned == pytest.approx(why.rates.start)
    assert why.rates.start < 0
    assert why.sliding_pairs.shape == (0, 2)


def test_of_many_modes_that_do_not_decay_it_takes_the_residuals():
    why = sweep.train(*reference_data(), width=1, eta=0.3, steps=20_000).explanation
    assert why.rates.pinned == 0
    assert why.loss_share > 0.99


def test_a_run_with_no_loss():
    why = sweep.train([[1.0]], [0.0], width=1, seed=4, steps=3000, eta=0.1).explanation
    assert why.carriers.tolist() == [0]
    assert 0 <= why.loss_share <= 1
