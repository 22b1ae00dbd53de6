from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

import sweep
from tests.analysis.cubes import ERROR, FAILS, HOLDS, UNDECIDED, cube_of, failing, fill


def test_undecided_and_errored_runs_widen_the_interval():
    verdict = [FAILS] * 3 + [UNDECIDED, ERROR] + [HOLDS] * 15
    cell = sweep.failure_probability(cube_of([verdict]), confidence=0.9, interval="fixed").squeeze()
    assert (cell.runs, cell.failures, cell.undecided, cell.estimate) == (20, 3, 2, 0.25)
    assert cell.lower == pytest.approx(binomtest(3, 20).proportion_ci(0.9).low)
    assert cell.upper == pytest.approx(binomtest(5, 20).proportion_ci(0.9).high)


def test_only_the_unbroken_prefix_of_seeds_counts():
    cube = cube_of([[HOLDS, HOLDS, 0, FAILS], [0, FAILS, FAILS, FAILS]])
    result = sweep.failure_probability(cube).squeeze()
    assert result.runs.values.tolist() == [2, 0]
    assert result.uncounted.values.tolist() == [1, 3]
    empty = result.isel(width=1)
    assert np.isnan(empty.estimate) and (empty.lower, empty.upper) == (0, 1)


@pytest.mark.parametrize("interval", ["anytime", "fixed"])
def test_intervals_cover_the_probability(interval):
    rng = np.random.default_rng(0)
    truth = np.array([0.003, 0.05, 0.3, 0.5, 0.97])[:, None]
    verdict = np.where(rng.random((1, 5, 1000, 60)) < truth[..., None], FAILS, HOLDS)
    # Only failures go undecided: the worst case for an analysis that dropped such runs.
    verdict[(verdict == FAILS) & (rng.random(verdict.shape) < 0.1)] = UNDECIDED
    result = sweep.failure_probability(cube_of(verdict), interval=interval)
    assert (((result.lower <= truth) & (truth <= result.upper)).mean("eta") >= 0.95).all()


@pytest.mark.parametrize(
    ("rate", "failures", "undecided"),
    [(0.5, 0, 2), (0.8, 0, 2), ("0.95", 1, 1), (1.2, 1, 1), (1.3, 1, 2), (2, 2, 1)],
)
def test_any_rate_can_be_asked_afterwards(rate, failures, undecided):
    cube = cube_of([[HOLDS, FAILS, ERROR, 0]])
    fill(cube, rate_low=[1.2, -np.inf, 9, 9], rate_high=[1.5, 0.8, 9, 9])
    cell = sweep.failure_probability(cube, rate).squeeze()
    assert (cell.runs, cell.failures, cell.undecided) == (3, failures, undecided)


@pytest.mark.parametrize("name", ["corollary_4_8", "Lambda", "Λ"])
def test_capital_lambda_is_each_datasets_own_rate(name):
    cube = cube_of(np.full((3, 1, 1, 2), FAILS))
    fill(cube, rate_low=[1e-9, 0], rate_high=[1e-8, 0], capital_lambda_rate=[1e-20, 1e-3, 0])
    result = sweep.failure_probability(cube, name)
    assert result.failures.values.ravel().tolist() == [1, 2, 1]
    assert result.rate == "corollary_4_8"


def test_capital_lambda_is_refused_where_the_corollary_does_not_apply():
    with pytest.raises(sweep.InputError, match="parallel inputs"):
        sweep.failure_probability(cube_of([[HOLDS]]), "corollary_4_8")


def test_failure_by_step_leaves_open_what_a_stopped_run_did_next():
    cube = cube_of([[FAILS, FAILS, UNDECIDED, HOLDS, ERROR]])
    fill(cube, steps=[10, 20, 50, 5, np.nan], first_violation=[10, *[np.nan] * 4])
    result = sweep.failure_by_step(cube, [0, 9, 10, 20, 21, 51]).squeeze()
    assert result.failures.values.tolist() == [0, 0, 1, 1, 1, 1]
    assert result.undecided.values.tolist() == [0, 1, 1, 1, 2, 3]
    assert result.estimate.values.tolist() == [0, 0, 0.2, 0.2, 0.2, 0.2]
    assert result.upper[-1] == sweep.failure_probability(cube).upper.item()


def test_a_fixed_horizon_misses_most_reference_failures():
    table = pd.read_csv(Path(__file__).parents[1] / "reference/verdicts.csv")
    runs = table.query("width == 32 and eta == 0.3")
    cube = cube_of([np.where(runs.verdict == "fails", FAILS, HOLDS)])
    fill(cube, steps=runs.steps_run, first_violation=runs.first_violation)
    seen = sweep.failure_by_step(cube, [1000, 5000]).estimate.values.ravel()
    assert seen.tolist() == [(runs.first_violation <= step).mean() for step in (1000, 5000)]
    assert seen[0] < sweep.failure_probability(cube).lower.item()


def test_smoothing_pools_neighbours_by_their_runs():
    verdict = failing([90, 10, 0, 20, 0], 100)
    verdict[2], verdict[3, 50:] = 0, 0
    result = sweep.smoothed_failure(cube_of(verdict)).squeeze()
    np.testing.assert_allclose(result.estimate, [0.9, 0.2, np.nan, 0.2, 0])
    assert (result.lower.diff("width") <= 0).all() and (result.upper.diff("width") <= 0).all()
    assert not ((result.lower > result.estimate) | (result.upper < result.estimate)).any()
    assert result.note.startswith("descriptive")


def test_failed_seeds_lists_every_failure_in_order():
    cube = cube_of([[HOLDS, FAILS, UNDECIDED], [0, ERROR, FAILS]])
    fill(cube, stop_reason=3, steps=7, first_violation=7, rate_high=0.9)
    assert sweep.failed_seeds(cube).values.tolist() == [
        ["data0", 16, 0.1, 1, "violated", 7, 7, 0.9],
        ["data0", 32, 0.1, 2, "violated", 7, 7, 0.9],
    ]
    assert sweep.failed_seeds(cube.sel(width=32, seed=2)).seed.tolist() == [2]
