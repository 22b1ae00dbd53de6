from itertools import product

import numpy as np
import pytest
import xarray as xr
from scipy.stats import binom

import sweep
from tests.analysis.cubes import FAILS, HOLDS, cube_of, failing, fill
from tests.analysis.searches import CURVES, true_width
from tests.cube.studies import SPHERE, opened, study
from tests.cube.studies import fill as fill_store

INF = np.inf


def answer(verdict, interval="anytime", **options):
    return sweep.smallest_width(cube_of(verdict, **options), interval=interval).squeeze()


@pytest.mark.parametrize(
    ("failures", "expected"),
    [
        ([90, 30, 8, 0], (64, 64, 128)),
        ([0, 0, 0, 0], (16, 16, 16)),
        ([0, 0, 50, 0], (128, 128, 128)),
        ([90, 10, 10, 10], (32, 32, INF)),
        ([90, 0, 0, 12], (INF, 32, INF)),
        ([0, 0, 0, 90], (INF, INF, INF)),
    ],
)
def test_every_wider_width_must_do_as_well(failures, expected):
    found = answer(failing(failures, 100))
    assert (found.estimate, found.lower, found.upper) == expected


def test_the_bracket_is_the_designs_procedure():
    failures = np.random.default_rng(0).integers(0, [60, 30, 22, 12, 7], (300, 5))
    result = sweep.smallest_width(
        cube_of(failing(failures.T[None], 100)), interval="fixed"
    ).squeeze()
    widths = [16, 32, 64, 128, 256, INF]
    for counts, lower, upper in zip(
        failures, result.lower.values, result.upper.values, strict=True
    ):
        passes = binom.cdf(counts, 100, 0.1) <= 0.025
        exceeds = binom.sf(counts - 1, 100, 0.1) <= 0.025 / 5
        assert upper == widths[min(i for i in range(6) if passes[i:].all())]
        assert lower == widths[min(i for i in range(6) if not exceeds[i:].any())]


@pytest.mark.parametrize("name", CURVES)
def test_the_bracket_covers_the_truth(name):
    curve, widths = CURVES[name], 16 * 2 ** np.arange(8)
    fails = np.random.default_rng(0).random((1, 8, 1000, 150)) < curve[:, None, None]
    cube = cube_of(np.where(fails, FAILS, HOLDS))
    result, truth = sweep.smallest_width(cube), true_width(curve, widths, 0.1)
    assert ((result.lower <= truth) & (truth <= result.upper)).mean() >= 0.95
    assert ((result.lower <= result.estimate) & (result.estimate <= result.upper)).all()


@pytest.mark.parametrize(
    ("failures", "above"), [([90, 40, 0, 0], 32), ([0, 0], 0), ([90, 90], 32), ([90, 10, 0], 16)]
)
def test_the_bracket_starts_above_the_widest_width_shown_to_fail(failures, above):
    assert answer(failing(failures, 100)).above == above


@pytest.mark.parametrize(("interval", "seeds"), [("anytime", 84), ("fixed", 72)])
def test_there_is_no_estimate_for_an_epsilon_that_the_seeds_cannot_resolve(interval, seeds):
    found = answer(failing([60, 0], seeds), interval, epsilon=[1e-6, 0.05])
    np.testing.assert_array_equal(found.estimate, [np.nan, 32])
    assert found.above.values.tolist() == [16, 16]
    assert np.isnan(answer(failing([60, 0], seeds - 1), interval, epsilon=[0.05]).estimate)


def test_a_width_that_a_search_barely_tried_is_not_the_estimate():
    verdict = failing([90, 0, 0], 100)
    verdict[1, 16:] = 0
    assert answer(verdict, adaptive=True).estimate == 64


def test_there_is_no_largest_eta_for_an_epsilon_that_the_seeds_cannot_resolve():
    cube = cube_of(failing([[[0, 60]]], 80), epsilon=[1e-6])
    assert np.isnan(sweep.largest_eta(cube).estimate.item())


def test_a_width_with_no_runs_cannot_be_certified():
    verdict = failing([90, 0, 0, 0, 0], 100)
    verdict[[1, 3]] = 0
    found = answer(verdict)
    assert (found.estimate, found.lower, found.upper) == (64, 32, 256)
    assert answer(0 * verdict).estimate == INF


@pytest.mark.parametrize("interval", ["anytime", "fixed"])
@pytest.mark.parametrize("failures", [0, 1])
def test_the_seeds_asked_for_suffice(interval, failures):
    found = answer(failing([20, failures], 20), interval)
    seeds = int(found.seeds_needed)
    assert found.advice == f"needs about {seeds} seeds at width 32"
    enough = answer(failing([seeds, seeds * failures // 20], seeds), interval)
    assert (enough.upper, enough.advice) == (32, "") and np.isnan(enough.seeds_needed)


@pytest.mark.parametrize(
    ("widest", "advice"),
    [
        ([FAILS] * 50, "wider than 32"),
        ([FAILS] * 5 + [HOLDS] * 45, "wider than 32"),
        ([0] * 50, "41 seeds"),
    ],
)
def test_advice_names_what_is_missing(widest, advice):
    assert advice in answer([[FAILS] * 50, widest]).advice.item()


def test_wider_networks_are_not_advised_beyond_the_stability_limit():
    cube = fill(cube_of(np.full((1, 1, 2, 50), FAILS)), rate_infinite_width=[2, -3])
    stable, unstable = sweep.smallest_width(cube).advice.values.ravel()
    assert "wider than 16" in stable and "smaller η" in unstable


def test_a_new_epsilon_needs_no_runs():
    cube = cube_of(failing([90, 30, 0], 100))[["verdict"]].assign_coords(epsilon=[0.5, 0.1])
    assert sweep.smallest_width(cube).upper.values.ravel().tolist() == [32, 64]


def test_largest_eta_mirrors_the_smallest_width():
    failures = [[0, 8, 30, 90], [50, 0, 0, 0], [0, 0, 0, 0], [0, 0, 15, 0]]
    result = sweep.largest_eta(cube_of(failing([failures], 100))).squeeze()
    assert result.estimate.values.tolist() == [0.2, 0, 0.4, 0.2]
    assert result.lower.values.tolist() == [0.1, 0, 0.4, 0.2]
    assert result.upper.values.tolist() == [0.2, 0, 0.4, 0.4]
    assert result.below.values.tolist() == [0.3, 0.1, INF, INF]


OWN = {"width": [8, 32, 128], "seeds": list(range(100, 300, 2))}
OTHER = {"width": [4, 16, 256], "seeds": 3}


def run_own(store, failures, **grid):
    """A study whose runs hold, but for the first `failures` at each width."""
    spec = study(**OWN | grid)
    with opened(store, spec) as writer:
        for (width, count), eta in product(
            zip(spec.grid.width, failures, strict=False), [0.1, 0.3]
        ):
            runs = {"verdict": failing(count, 100), "steps": np.ones(100)}
            writer.write_runs("sphere", width, eta, spec.grid.seeds, runs)
    return writer.cube()


@pytest.mark.parametrize("other", [{"datasets": {"other": SPHERE}}, {"eta": [0.2]}], ids=str)
@pytest.mark.parametrize("failures", [[90, 0, 0], [0, 0, 0], [90, 18, 1], [90, 50, 8], [90, 0]])
def test_cells_that_no_spec_asked_for_change_no_answer(tmp_path, other, failures):
    before = sweep.smallest_width(run_own(tmp_path / "s", failures))
    grown = fill_store(tmp_path / "s", study(**OTHER | other))[0]
    own = {"dataset": ["sphere"], "eta": [0.1, 0.3]}
    xr.testing.assert_equal(sweep.smallest_width(grown).sel(own), before)
    single = {"dataset": "sphere", "eta": 0.1}
    xr.testing.assert_equal(sweep.smallest_width(grown.sel(single)), before.sel(single))
    assert grown.sweep.verdicts().sel(single).sel(width=4, seed=0) == "pending"


def test_nothing_is_claimed_of_widths_that_were_not_asked_for(tmp_path):
    run_own(tmp_path / "s", [90, 90, 90])
    grown = fill_store(tmp_path / "s", study(**OTHER, eta=[0.2], datasets={"other": SPHERE}))[0]
    found = sweep.smallest_width(grown).sel(dataset="sphere", epsilon=0.1)
    assert found.lower.values.tolist() == [256, 4, 256]
    assert (found.upper == INF).all()
    assert found.advice[0] == "needs networks wider than 128"


def test_merged_stores_answer_as_each_did(tmp_path):
    own = run_own(tmp_path / "a", [90, 0, 0])
    other = fill_store(tmp_path / "b", study(**OTHER, datasets={"other": SPHERE}))[0]
    merged = sweep.merge([tmp_path / "a", tmp_path / "b"], tmp_path / "both")
    for analysis in (sweep.smallest_width, sweep.failure_probability, sweep.event_frequencies):
        for part in (analysis(own), analysis(other)):
            xr.testing.assert_equal(analysis(merged).sel(part.indexes), part)
