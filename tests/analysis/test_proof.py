import numpy as np
import pytest

import sweep
from sweep.theory.constants import Constants
from tests.analysis.cubes import fill, full_cube


def test_each_event_stands_beside_its_lemma():
    cube = full_cube()
    cube.events_known.loc[{"seed": 50}] = False
    result = sweep.event_frequencies(cube)
    assert (result.runs == 50).all()
    np.testing.assert_allclose(
        result.estimate.sel(event="A4"), cube.event_a4[:, :, :50].mean("seed"), rtol=1e-6
    )
    cell = result.sel(dataset="data0", width=64, epsilon=0.25)
    assert cell.lemma.sel(event="A3") == "Lemma 3.15" and cell.concentration_width > 64
    assert cell.applies.values.tolist() == [True, True, False, True, True, True]
    np.testing.assert_allclose(cell.guaranteed, cell.applies * (1 - 0.25 / 6))


def test_the_trajectory_stands_beside_the_lemmas():
    cube = fill(full_cube(), loss_initial=2).sel(dataset="data1", width=64, eta=0.1, epsilon=0.1)
    result = sweep.proof_trajectory(cube, 0.5).squeeze("quantile")
    least = result.sel(quantity="lambda_min_h")
    np.testing.assert_allclose(least.estimate, np.sort(cube.lambda_min_h_probe, axis=0)[29])
    assert (least.bound, least.lemma, least.is_upper) == (
        cube.lambda_min_h / 2,
        "Lemma 3.22",
        False,
    )
    assert result.bound.sel(quantity="drift_g") == cube.lambda_min_g / 4
    assert result.estimate.sel(quantity="distance_g").notnull().values.tolist() == [1, 0, 0, 0]

    bias, data = result.sel(quantity="bias_movement"), Constants.of_cube(cube)
    largest_output = np.sqrt(2 / 64 * np.log(12 * 64 / 0.1))
    expected = 4 * 8 * np.sqrt(2) * largest_output / data.eigenvalue_sum
    assert bias.bound.item() == pytest.approx(expected.item())
    assert bias.radius == data.radius(0.1) / 2 and np.isnan(least.radius)


def test_nothing_is_promised_where_the_paper_does_not_apply():
    cube = full_cube()
    cube.applies.loc["data0"] = False
    promised = [sweep.event_frequencies(cube).guaranteed, sweep.proof_trajectory(cube).bound]
    for promise in promised:
        assert promise.sel(dataset="data0").isnull().all()
        assert promise.sel(dataset="data1").notnull().all()
