import numpy as np
import pytest

import sweep
from tests.analysis.cubes import ERROR, FAILS, HOLDS, PLAN, UNDECIDED, cube_of, fill

LEVELS = [0.07, 0.5, 0.9]


def sample_quantiles(values, levels=LEVELS):
    ranks = [round(level * len(values)) for level in levels]
    return np.sort(values, axis=0)[np.subtract(ranks, 1)].T


def test_known_rates_give_the_sample_quantiles():
    rates = np.random.default_rng(0).uniform(1, 2, 100)
    cube = fill(cube_of([[HOLDS] * 100]), rate_low=rates, rate_high=rates)
    result = sweep.rate_quantiles(cube, LEVELS, interval="fixed").squeeze()
    np.testing.assert_array_equal(result.estimate, sample_quantiles(rates))
    assert (result.lower[1], result.upper[1]) == tuple(np.sort(rates)[[39, 60]])


@pytest.mark.parametrize("interval", ["anytime", "fixed"])
def test_rate_intervals_cover_the_quantile_under_censoring(interval):
    rates = np.random.default_rng(0).uniform(0.5, 2, (1, 1, 1000, 50))
    cube = cube_of(np.where(rates < 1, FAILS, HOLDS))
    fill(cube, rate_low=np.where(rates < 1, -np.inf, rates), rate_high=rates.clip(min=0.999))
    result = sweep.rate_quantiles(cube, LEVELS, interval=interval)
    truth = 0.5 + 1.5 * result["quantile"]
    assert (((result.lower <= truth) & (truth <= result.upper)).mean("eta") >= 0.95).all()
    assert result.estimate.sel(quantile=0.07).isnull().all()


def test_a_violation_not_seen_is_late_or_never():
    cube = cube_of([[FAILS, FAILS, UNDECIDED, HOLDS, 0, FAILS]])
    fill(cube, steps=[10, 20, 50, 5, 0, 1], first_violation=[10, *[np.nan] * 4, 1])
    result = sweep.violation_quantiles(cube, [0.25, 0.5, 0.75, 0.99]).squeeze()
    assert result.estimate_low.values.tolist() == [10, 21, 51, np.inf]
    np.testing.assert_array_equal(result.estimate, [10, np.nan, np.nan, np.inf])


def test_a_run_in_error_could_have_any_value():
    cube = fill(cube_of([[HOLDS, ERROR]]), rate_low=1, rate_high=1)
    result = sweep.rate_quantiles(cube, [0.5, 0.9]).squeeze()
    assert result.estimate_low.values.tolist() == [-np.inf, 1]
    assert result.estimate_high.values.tolist() == [1, np.inf]


def test_runs_that_stop_early_do_not_bias_the_loss():
    rates = np.random.default_rng(0).uniform(1, 4, (100, 1))
    steps = PLAN.loss_steps
    loss = (1 - 0.1 * rates) ** steps
    stored = np.where(loss > 1e-4, 3 * loss, np.nan)  # the fast runs stop first
    cube = fill(cube_of([[HOLDS] * 100]), loss=stored, loss_kernel=3 * loss, loss_initial=3)
    fill(cube, rate_low=1, eta_absolute=0.5, decay=0.2)
    result = sweep.loss_quantiles(cube, LEVELS).squeeze()
    truth = sample_quantiles(loss)

    assert (result.estimate_low <= truth * 1.000001).all()
    assert (result.estimate_high >= truth * 0.999999).all()
    assert not (np.abs(result.estimate / truth - 1) > 0.05).any()
    assert result.estimate.sel(step=slice(16)).notnull().all()
    survivors = np.nanmedian(stored[:, steps == 40]) / 3
    assert survivors > 5 * truth[steps == 40, 1]

    np.testing.assert_allclose(result.kernel, truth)
    np.testing.assert_allclose(result.envelope, 0.9**steps)
    np.testing.assert_array_equal(result.running, (loss > 1e-4).sum(axis=0))


def test_a_stopped_run_keeps_its_final_diagnostics():
    probes = [[0, 1, np.nan, np.nan], [0, 2, 3, np.nan], [0, 4, 5, 6]]
    cube = fill(cube_of([[HOLDS] * 3]), drift_g_probe=probes, drift_g_final=[1.5, 3.5, 6])
    result = sweep.diagnostic_quantiles(cube, "drift_g_probe", 0.5)
    assert result.estimate.values.ravel().tolist() == [0, 2, 3, 3.5]


@pytest.mark.parametrize("names", ["nothing", "samples", "verdict", []])
def test_only_measurements_have_quantiles(names):
    with pytest.raises(sweep.InputError):
        sweep.diagnostic_quantiles(cube_of([[HOLDS]]), names)
