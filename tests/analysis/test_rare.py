"""Estimates continue the curves, and stay out of all that is certified."""

import numpy as np
import pytest
import xarray as xr

import sweep
from sweep.cube.variables import ESTIMATES
from sweep.splitting.status import Status
from sweep.tables.answer import answer
from sweep.tables.results import threshold_table
from tests.analysis.estimates import WIDTHS, estimated_cube, logarithmic


def test_the_curve_is_counted_where_it_can_be_and_split_beyond():
    curve = sweep.rare_failure(estimated_cube()).squeeze()
    assert curve.method.values.tolist() == ["seeds"] * 3 + ["splitting"] * 4
    np.testing.assert_allclose(curve.estimate, logarithmic(WIDTHS), rtol=0.1)


def test_no_certified_result_changes():
    cube = estimated_cube()
    without = cube.drop_vars([variable.name for variable in ESTIMATES])
    for analysis in sweep.smallest_width, sweep.failure_probability, sweep.scaling_exponents:
        xr.testing.assert_identical(analysis(cube), analysis(without))
    assert np.isinf(sweep.smallest_width(cube).upper.sel(epsilon=1e-9))


@pytest.mark.parametrize(
    ("select", "rate"), [(lambda cube: cube, 2.0), (lambda cube: cube.where(cube.seed > 9), 1.0)]
)
def test_estimates_of_another_event_are_left_out(select, rate):
    assert (sweep.rare_failure(select(estimated_cube()), rate).method == "seeds").all()


def test_the_width_is_the_first_of_the_grid_below_each_epsilon():
    cube = estimated_cube(epsilon=(1e-12, 1e-9, 1e-5, 0.2))
    widths = sweep.rare_width(cube).squeeze()
    assert widths.estimate.values.tolist() == [np.inf, 400, 280, 40]
    assert widths.above.values.tolist() == [400, 280, 140, 20]
    assert widths.upper.values.tolist() == [np.inf, 400, 280, 40]


def test_a_stalled_cell_gives_no_width():
    cube = estimated_cube()
    last = {"width": 400}
    cube.rare_status.loc[last], cube.rare_estimate.loc[last] = Status.STALLED, 0
    cube.rare_lower.loc[last], cube.rare_upper.loc[last] = 0, 1e-4
    assert np.isnan(sweep.rare_width(cube).estimate.sel(epsilon=1e-9))
    assert "In 1 cell, the chains stalled" in answer(cube)


@pytest.mark.parametrize(
    ("curve", "law", "slope"),
    [(logarithmic, "logarithm", 18), (lambda width: (width / 17.0) ** -6, "power", 1 / 6)],
)
def test_the_true_law_is_found_and_supported(curve, law, slope):
    laws = sweep.width_laws(estimated_cube(curve)).squeeze()
    assert laws.law[laws.supported].values.tolist() == [law]
    assert laws.lower.sel(law=law) < slope < laws.upper.sel(law=law)


def test_a_short_curve_supports_neither_law():
    laws = sweep.width_laws(estimated_cube(lambda width: 0.009 * np.exp(-width / 400))).squeeze()
    assert laws.points == 7
    assert not laws.supported.any()
    assert sweep.width_laws(estimated_cube().isel(width=[3, 4, 5])).estimate.isnull().all()


def test_the_answer_marks_what_is_estimated():
    cube = estimated_cube()
    certified, estimated = " ".join(answer(cube).split()).split("and not certified:")
    assert "about 400" not in certified
    assert "1e-9 about 400 above 280, at most 400" in estimated
    assert "the 7 points support the logarithm" in estimated
    table = threshold_table(cube)
    assert table.rare_estimate.tolist() == [400, 280, 40]
    assert table.estimate.isnull().tolist() == [True, True, False]
