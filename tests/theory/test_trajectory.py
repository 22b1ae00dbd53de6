import numpy as np
import pytest

from sweep.core.model.problem import make_problem
from sweep.theory.calculator import bounds_of
from sweep.theory.constants import Constants
from sweep.theory.trajectory import gram_limits, movement_limits, radius_limits

# λ = ¼, c = C = 2 and μ = 2.
PROBLEM = make_problem([[2, 0], [0, 2]], [1, -1])
DATA = Constants.of_problem(PROBLEM)


def values(limits):
    return {limit.quantity: limit.value for limit in limits}


def test_movement_follows_lemma_3_6():
    bias = 4 * 3 / 2.25 * np.sqrt(2 * 2 / 100 * np.log(2 * 100 / 0.1))
    limits = movement_limits(DATA, width=100, epsilon=0.6, loss_initial=3**2 / 2)
    assert values(limits) == pytest.approx({"weight_movement": 2 * bias, "bias_movement": bias})


def test_the_theorems_width_is_where_lemma_3_6_meets_proposition_4_2():
    """Equation 136 ties equation 129 to R, so three separately written formulas must agree."""
    width = 10 ** bounds_of(PROBLEM, 0.6).log10_width_min.sel(result="theorem_4_3").item()
    largest_loss = DATA.mean_square_residual / 0.1 / 2  # on event A1
    moved = values(movement_limits(DATA, width, 0.6, largest_loss))
    allowed = values(radius_limits(DATA, 0.6))
    assert moved["weight_movement"] == pytest.approx(allowed["weight_movement"], rel=1e-9)
    assert allowed["bias_movement"] == pytest.approx(2 * allowed["weight_movement"])


def test_gram_limits_follow_lemmas_3_16_3_19_and_3_22():
    limits = gram_limits(DATA)
    assert values(limits) == pytest.approx(
        {"distance_g": 1 / 16, "drift_g": 1 / 16, "lambda_min_g": 1 / 8}
        | {"distance_h": 1 / 2, "drift_h": 1 / 2, "lambda_min_h": 1}
    )
    assert {limit.result for limit in limits if not limit.is_upper} == {"Lemma 3.22"}
