import math

import numpy as np
import pytest

from sweep.core.model.gram import kernel
from sweep.core.model.problem import make_problem
from sweep.core.model.setting import Setting
from sweep.core.model.start import draw_start
from sweep.datasets.difficulty import closest_pair, difficulty_of, unit_start_covariance
from tests.core.paper import sphere


def with_pair(angle, gap):
    """Samples 1 and 4 are `angle` apart, and their labels differ by `gap`."""
    x = np.eye(6)
    x[4] = math.cos(angle) * x[1] + math.sin(angle) * x[4]
    return make_problem(x, [1, 0, -1, 1, gap, -1])


def test_the_start_covariance_is_that_of_drawn_starts():
    x, y = sphere(4, 3)
    problem = make_problem(x * [[1], [2], [0.5], [1]], y, Setting(output_scale=3, hidden_scale=2))
    outputs = np.array([draw_start(problem, 16, seed).residual + y for seed in range(4000)]) / 6
    np.testing.assert_allclose(
        outputs.T @ outputs / len(outputs), unit_start_covariance(problem), rtol=0.05, atol=0.03
    )


@pytest.mark.parametrize("setting", [Setting(), Setting(False, "sign", 0.5, 3.0)])
def test_the_label_complexity_is_the_quadratic_form(setting):
    problem = make_problem(*sphere(7, 4), setting)
    limit = kernel(problem.products, problem.limit_g, float(setting.biases))
    expected = problem.y @ np.linalg.solve(limit, problem.y)
    assert difficulty_of(problem).label_complexity == pytest.approx(expected)


def test_scaling_the_start_is_scaling_the_labels_the_other_way():
    x, y = sphere(7, 4)
    scaled = make_problem(x, 6 * y, Setting(biases=False, hidden_scale=2, output_scale=3))
    plain = make_problem(x, y, Setting(biases=False))
    assert difficulty_of(scaled).predicted_width == pytest.approx(
        difficulty_of(plain).predicted_width
    )


def test_a_close_pair_is_dear_by_its_label_gap_which_the_eigenvalues_cannot_see():
    alike, apart = with_pair(0.3, 0), with_pair(0.3, 3)
    assert alike.decay == apart.decay
    assert difficulty_of(apart).predicted_width > 5 * difficulty_of(alike).predicted_width
    assert np.sum(difficulty_of(apart).mode[[1, 4]] ** 2) > 0.95
    assert closest_pair(apart) == pytest.approx((1, 4, math.cos(0.3), 3))


@pytest.mark.parametrize("inputs", [1e-29, 1, 1e29])
@pytest.mark.parametrize("labels", [0, 1e-29, 1e29])
@pytest.mark.parametrize("scale", [1e-12, 1, 1e12])
def test_extreme_scales_give_numbers(inputs, labels, scale):
    x, y = sphere(5, 3)
    setting = Setting(hidden_scale=scale, output_scale=scale)
    assert difficulty_of(make_problem(inputs * x, labels * y, setting)).predicted_width > 1
