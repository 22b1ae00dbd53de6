import numpy as np
import pytest
import xarray as xr

import sweep
from tests.analysis.cubes import FAILS, HOLDS, cube_of, fill, in_families

WIDTHS = 2 ** np.arange(4, 12)
SAMPLES, DIM = np.array([4, 8, 16, 4]), np.array([2, 2, 2, 8])
EPSILON = np.array([0.1, 0.4])
#: Failure is (scale / width)², so the smallest width is scale / √ε.
SCALE = 10 * SAMPLES * DIM**-0.25
TRUTH = xr.DataArray([1, -0.25, 0.5], {"quantity": ["samples", "dim", "inverse_epsilon"]})


def power_law_cube(repeats, seeds):
    risk = (SCALE[:, None] / WIDTHS)[..., None, None] ** 2
    fails = np.random.default_rng(0).random((4, 8, repeats, seeds)) < risk
    verdict = np.where(fails, FAILS, HOLDS)
    cube = cube_of(verdict, width=WIDTHS, epsilon=EPSILON)
    theorem = np.log10(SAMPLES[:, None] ** 6 / EPSILON**3)[..., None]
    eigenvalue = SCALE**-0.5
    fill(cube, samples=SAMPLES, dim=DIM, lambda_min_g=eigenvalue, lambda_min_h=eigenvalue)
    return fill(cube, log10_width_min=theorem)


def test_exponents_recover_a_power_law_beside_the_papers():
    result = sweep.scaling_exponents(power_law_cube(1, 5000), interval="fixed").squeeze()
    np.testing.assert_allclose(result.estimate, [1, -0.25, 2, 0.5], atol=0.06)
    np.testing.assert_allclose(result.theorem[[0, 1, 3]], [6, 0, 3], atol=1e-9)
    assert result.paper.values.tolist() == [6, 0, 4, 3]
    assert result.points.values.tolist() == [6, 4, 8, 8]
    assert result.interval == "bootstrap"


@pytest.mark.parametrize(
    ("interval", "coverage", "length"), [("fixed", 0.9, 0.5), ("anytime", 0.95, 4)]
)
def test_intervals_cover_the_exponents(interval, coverage, length):
    result = sweep.scaling_exponents(power_law_cube(50, 300), interval=interval)
    assert ((result.lower <= TRUTH) & (result.upper >= TRUTH)).mean() >= coverage
    assert (result.upper - result.lower).sel(quantity="samples").median() < length


def test_a_quantity_that_does_not_vary_has_no_exponent():
    result = sweep.scaling_exponents(power_law_cube(1, 300).sel(dataset="data1")).squeeze()
    assert result.estimate.notnull().values.tolist() == [False, False, False, True]
    assert result.points.values.tolist() == [0, 0, 0, 2]


def test_a_crossing_outside_the_grid_is_no_point():
    result = sweep.scaling_exponents(power_law_cube(1, 300).sel(width=slice(256))).squeeze()
    assert result.points.sel(quantity="inverse_eigenvalue") == 7


def test_an_epsilon_that_the_seeds_cannot_resolve_is_no_point():
    cube = power_law_cube(1, 80).sel(dataset="data0").assign_coords(epsilon=[0.01, 0.4])
    assert sweep.scaling_exponents(cube).estimate.isnull().all()


def families_cube(draws, seeds, repeats=1, spread=0.5):
    """Three families, whose median width is 40 · m / 4. Each η has its own draws of the widths."""
    rng = np.random.default_rng(0)
    samples = np.repeat([4, 8, 16], draws)
    luck = np.exp(spread * rng.standard_normal((len(samples), 1, repeats, 1)))
    smallest = 10 * samples[:, None, None, None] * luck
    risk = 0.25 * (smallest / WIDTHS[:, None, None]) ** 2
    verdict = np.where(rng.random((*risk.shape[:3], seeds)) < risk, FAILS, HOLDS)
    cube = cube_of(verdict, width=WIDTHS, epsilon=[0.25])
    eigenvalue = smallest[:, 0, 0, 0] ** -0.5
    fill(cube, samples=samples, dim=2, lambda_min_g=eigenvalue, lambda_min_h=eigenvalue)
    return in_families(cube, [f"m{size}" for size in samples])


@pytest.mark.parametrize(("interval", "draws", "length"), [("fixed", 15, 1.2), ("anytime", 60, 4)])
def test_intervals_over_families_cover_the_draw(interval, draws, length):
    cube = families_cube(draws, seeds=100, repeats=10)
    result = sweep.scaling_exponents(cube, interval=interval).sel(quantity="samples")
    assert ((result.lower <= 1) & (result.upper >= 1)).mean() >= 0.95
    assert (result.upper - result.lower).median() < length
    assert (result.points == 3 * draws).all()


def test_one_draw_of_each_size_does_not_cover_the_draw():
    cube = families_cube(draws=1, seeds=1000, repeats=10)
    result = sweep.scaling_exponents(cube, interval="fixed").sel(quantity="samples")
    assert ((result.lower <= 1) & (result.upper >= 1)).mean() < 0.5


@pytest.mark.parametrize("interval", ["fixed", "anytime"])
def test_three_draws_give_a_slope_but_cannot_bound_it(interval):
    result = sweep.scaling_exponents(families_cube(3, 300), interval=interval)
    slope = result.sel(quantity="samples").squeeze()
    assert np.isfinite(slope.estimate) and (slope.lower, slope.upper) == (-np.inf, np.inf)


def test_draws_beyond_the_grid_do_not_flatten_the_slope():
    cube = families_cube(draws=200, seeds=100, spread=0.8).sel(width=slice(256))
    assert sweep.smallest_width_quantiles(cube).beyond.max() > 40
    over_draws, one_by_one = (
        sweep.scaling_exponents(each).estimate.sel(quantity="samples").item()
        for each in (cube, cube.drop_vars("family"))
    )
    assert one_by_one < 0.8 and over_draws == pytest.approx(1, abs=0.12)


def test_a_single_family_has_a_slope_in_its_eigenvalues():
    cube = families_cube(draws=100, seeds=200)
    result = sweep.scaling_exponents(cube.isel(dataset=slice(100, 200)), interval="fixed")
    slope = result.sel(quantity="inverse_eigenvalue").squeeze()
    assert 1 < slope.lower < 2 < slope.upper < 3


def test_a_redrawn_dataset_has_no_part_in_the_slope_in_the_eigenvalues():
    cube = power_law_cube(1, 300)
    cube.lambda_min_g.values[0] = np.nan
    result, rest = (sweep.scaling_exponents(each) for each in (cube, cube.isel(dataset=[1, 2, 3])))
    xr.testing.assert_allclose(
        *(each.sel(quantity="inverse_eigenvalue").estimate for each in (result, rest))
    )
    assert result.points.sel(quantity="samples") == 6


def test_width_slopes_recover_a_power_law():
    noise = np.random.default_rng(0).lognormal(0, 0.2, (8, 1, 200))
    distance = noise / np.sqrt(WIDTHS)[:, None, None]
    distance[-1] = 0
    cube = fill(cube_of(np.full((8, 200), HOLDS)), distance_g_initial=distance)
    slope = sweep.width_slopes(cube, "distance_g_initial", interval="fixed").squeeze()
    assert -0.56 < slope.lower < -0.5 < slope.upper < -0.44
    assert slope.estimate == pytest.approx(-0.5, abs=0.02)
