import numpy as np
import pytest

from sweep import InputError, Setting
from sweep.core.model.problem import make_problem, recent_problem
from sweep.core.model.start import draw_start
from sweep.core.train import train
from tests.core.paper import sphere

DU = Setting(biases=False, output_weights="sign")


@pytest.mark.parametrize(
    ("x", "cause"),
    [
        ([[1, 2], [0, 1], [1, 2]], "Rows 1 and 3 point in the same direction"),
        ([[0.1, 0.2], [0.3, 0.6], [1, 0]], "Rows 1 and 2 point in the same direction"),
        ([[1, 0], [0, 0], [0, 1]], "zero.*: 2"),
        ([[1, 0], [0, 1], [np.nan, 1]], "NaN.*: 3"),
        ([[1e200, 0], [0, 1], [1, 1]], "Rescale the data: 1"),
        ([[1, 0], [0, 1]], "shape"),
        ([["a", 1], [0, 1], [1, 1]], "numbers"),
        ([[1], [0, 1], [1, 1]], "numbers"),
        ([[1j, 0], [0, 1], [1, 1]], "complex"),
    ],
)
def test_unusable_data_are_refused_by_row(x, cause):
    with pytest.raises(InputError, match=cause):
        make_problem(x, [1, 2, 3])


def test_labels_whose_loss_would_underflow_are_refused():
    with pytest.raises(InputError, match="labels are all below"):
        make_problem(np.eye(2), [0, 1e-200])


def test_antipodal_rows_are_kept_and_noted():
    problem = make_problem([[1, 0], [0, 1], [-2, 0]], [1, 2, 3])
    assert problem.antipodal == [(0, 2)]
    assert problem.decay > 0


def test_anyone_can_rebuild_the_start():
    start = draw_start(make_problem(*sphere(4, 3)), width=7, seed=5)
    rng = np.random.default_rng([5, 7])
    assert np.array_equal(start.hidden, rng.standard_normal((7, 3)))
    assert np.array_equal(start.output, rng.standard_normal(7) / np.sqrt(7))


def test_du_et_al_have_their_own_rate_and_weights():
    problem = make_problem(*sphere(6, 4), DU)
    assert problem.decay == problem.lambda_min_h / 6
    assert set(np.abs(draw_start(problem, 16, 0).output)) == {0.25}


@pytest.mark.parametrize("setting", [Setting(), DU, Setting(hidden_scale=3, output_scale=2)])
def test_a_wide_network_meets_its_settings_limits(setting):
    x, y = sphere(6, 4)
    problem = make_problem(x, y, setting)
    gram, limit = draw_start(problem, 200_000, 0).gram_g, problem.limit_g
    np.testing.assert_allclose(gram, limit, atol=0.02 * limit.max())

    below, above = (
        train(
            x, y, width=50_000, eta=part * problem.stability_limit, setting=setting, max_steps=200
        )
        for part in (0.9, 1.1)
    )
    assert below.rate_high > 1 > above.rate_high

    eta = 0.5 * problem.stability_limit
    run = train(x, y, width=50_000, eta=eta, setting=setting, stop_early=False)
    assert run.outcome.tail_rate == pytest.approx(problem.infinite_width_rate(eta), rel=0.1)


def test_a_loop_shares_the_constants_of_its_data_and_sees_any_change():
    x, y = sphere(6, 4)
    first = recent_problem(x, y, Setting())
    assert recent_problem(x.tolist(), y[:, None], Setting()) is first
    assert recent_problem(x, y, DU).decay == make_problem(x, y, DU).decay != first.decay
    for changed in (x, y):
        before = train(x, y, steps=1).loss[0]
        changed[0] += 1
        assert train(x, y, steps=1).loss[0] != before
    large = sphere(4, 2**18)
    assert recent_problem(*large, DU) is not recent_problem(*large, DU)
