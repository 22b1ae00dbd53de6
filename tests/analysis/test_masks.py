"""Runs that xarray has masked are no part of the sample. Pending runs are, and are waited for."""

import numpy as np
import pytest
import xarray as xr

import sweep
from sweep.figures import plot_failure
from sweep.tables.answer import answer
from tests.analysis.cubes import FAILS, HOLDS, cube_of, failing, full_cube
from tests.analysis.test_every_analysis import ARRAYS, analysis
from tests.cube.studies import SPHERE, fill, study

CUBE = full_cube()


@pytest.mark.parametrize("drop", [False, True])
@pytest.mark.parametrize("rate", [1, 1.05])
def test_a_condition_gives_the_conditional_probability(rate, drop):
    condition = CUBE.loss_initial > 0.5
    cube = CUBE[["verdict", "rate_low", "rate_high"]].where(condition, drop=drop)
    result = sweep.failure_probability(cube, rate)
    np.testing.assert_array_equal(result.runs, condition.sum("seed"))
    expected = (CUBE.verdict == FAILS).where(condition).mean("seed")
    np.testing.assert_allclose(result.estimate, expected)
    assert not result.uncounted.any()


@pytest.mark.parametrize("name", ARRAYS)
def test_masking_seeds_is_selecting_the_others(name):
    cube = CUBE.isel(eta=[0])
    condition = cube.seed % 4 != 0
    result = analysis(name)(cube.where(condition))
    xr.testing.assert_allclose(result, analysis(name)(cube.sel(seed=condition)))


def test_a_pending_run_that_meets_the_condition_still_ends_the_count():
    cube = cube_of([[FAILS, HOLDS, HOLDS, 0, FAILS]])[["verdict"]]
    cell = sweep.failure_probability(cube.where(cube.seed != 1)).squeeze()
    assert (cell.runs, cell.failures, cell.uncounted) == (2, 1, 1)


def test_an_outer_join_answers_as_its_parts_did():
    first = cube_of(failing([90, 0, 0], 100), width=[16, 64, 256])[["verdict", "epsilon"]]
    second = cube_of(failing([50, 0], 50), width=[32, 512])[["verdict", "epsilon"]]
    second = second.assign_coords(dataset=["other"], seed=second.seed + 200)
    joined = xr.concat([first, second], "dataset", join="outer")
    for part in (first, second):
        expected = sweep.smallest_width(part)
        xr.testing.assert_equal(sweep.smallest_width(joined).sel(expected.indexes), expected)


def test_a_condition_on_an_event_of_the_proof_is_one_for_each_epsilon():
    condition = CUBE.event_a1 == 1
    result = sweep.smallest_width(CUBE.where(condition))
    one = CUBE.sel(epsilon=[0.25])
    expected = sweep.smallest_width(one.where(condition.sel(epsilon=0.25, drop=True)))
    xr.testing.assert_equal(result.sel(epsilon=[0.25]), expected)


def test_a_masked_run_has_no_verdict_in_words():
    cube = cube_of([[0, HOLDS, FAILS]])[["verdict", "stop_reason"]].squeeze()
    cube = cube.where(cube.seed != 1)
    assert cube.sweep.verdicts().fillna("-").values.tolist() == ["pending", "-", "fails"]
    assert cube.sweep.stop_reasons().isnull().values.tolist() == [False, True, False]


def test_words_and_figures_take_a_masked_cube():
    cube = CUBE.isel(dataset=[0])
    cube = cube.where(cube.loss_initial > 0.3)
    assert "data0: 4 samples" in answer(cube)
    assert "Not yet computed" not in answer(cube)
    assert "(m = 4 samples in 3 dimensions)" in plot_failure(cube).caption


def test_a_dataset_that_is_masked_whole_is_left_out_of_the_answer():
    text = answer(CUBE.where(CUBE.samples > 4))
    assert "data1" in text and "data0" not in text


@pytest.mark.parametrize("drop", [False, True])
def test_an_opened_store_can_be_masked_whole(drop):
    cube = fill(None, study(datasets={"a": SPHERE}))[0]
    condition = (cube.seed != 1) & (cube.verdict > 0)
    for function in (sweep.failure_probability, sweep.smallest_width):
        expected = function(cube.drop_sel(seed=1), 0.5)
        xr.testing.assert_equal(function(cube.where(condition, drop=drop), 0.5), expected)
