import numpy as np
import pytest

from sweep.core.model.problem import make_problem
from sweep.datasets.diagnosis import WideFit, diagnose
from sweep.datasets.difficulty import unit_start_covariance
from tests.core.paper import reference_data


def with_copies(*pairs):
    """Spread-out data, in which the second row of each pair is moved close to the first."""
    x, y = np.eye(10), np.resize([1.0, -1.0], 10)
    for first, second in pairs:
        x[second] = 0.96 * x[first] + 0.28 * x[second]
    return x, y


def causes(found):
    pairs = sorted(sorted(pair[:2]) for pair in found.close_pairs)
    return found.raw_inputs is not None, found.label_size is not None, pairs


@pytest.mark.parametrize("pairs", [[], [[2, 7]], [[0, 1], [4, 9]]])
def test_each_close_pair_is_found_and_nothing_else(pairs):
    found = diagnose(make_problem(*with_copies(*pairs)))
    assert causes(found) == (False, False, pairs)
    assert found.saving > 10 if pairs else found.saving == 1


def test_large_labels():
    x, y = reference_data()
    found = diagnose(make_problem(x, 150 + 70 * y))
    assert causes(found) == (False, True, [])
    assert found.label_size == pytest.approx(np.sqrt(np.mean((150 + 70 * y) ** 2)))


def test_inputs_far_from_the_origin():
    x, y = reference_data()
    found = diagnose(make_problem(x + 3, y))
    assert causes(found)[:2] == (True, False)
    assert found.raw_inputs.mean_cosine > 0.95


@pytest.mark.parametrize(
    ("x", "y"),
    [
        ([[5.0]], [100]),
        ([[1, 0], [1, 0.1]], [0, 0]),
        ([[10, 1], [10, 2], [10, 3]], [7, 7, 7]),  # Standardizing makes the middle row zero.
    ],
)
def test_data_that_a_remedy_would_spoil(x, y):
    assert diagnose(make_problem(x, y)).saving >= 1


def test_the_steps_of_a_wide_fit_are_those_of_the_linear_recursion():
    problem = make_problem(*reference_data())
    step = np.eye(16) - 2 * 0.3 / 16 * (problem.limit_g + problem.limit_h + 1)
    moments, steps = np.outer(problem.y, problem.y) + unit_start_covariance(problem), 0
    while np.trace(moments) > 1e-4 * np.sum(problem.y**2):
        moments, steps = step @ moments @ step, steps + 1
    wide = WideFit(problem)
    assert np.ceil(wide.steps(0.3, 1e-4)) == steps
    assert (wide.steps(50, 1e-4), wide.steps(0.3, 1e6)) == (np.inf, 1)
    assert wide.steps(1e-30, 1e-4) == pytest.approx(1e20 * wide.steps(1e-10, 1e-4))
