"""What holds for every analysis: any selection, lazy or loaded, and checked arguments."""

import inspect
from functools import partial, wraps

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import sweep
from sweep.analysis import inputs
from sweep.analysis.accessor import ANALYSES
from tests.analysis.cubes import full_cube
from tests.cube.studies import SPHERE, fill, study

CUBE, SEARCHED = full_cube(), full_cube(adaptive=True)
#: The dimensions that an analysis combines, besides the seeds.
COMBINES = {
    "smallest_width": {"width"},
    "smallest_width_quantiles": {"dataset", "width"},
    "smoothed_failure": {"width"},
    "width_slopes": {"width"},
    "rare_width": {"width"},
    "width_laws": {"width"},
    "largest_eta": {"eta"},
    "scaling_exponents": {"dataset", "width", "epsilon"},
}
LABELS = {"dataset": "data1", "width": 32, "eta": 0.2, "epsilon": 0.1, "seed": 3}
LABELS |= {"step": 10, "probe": 10, "result": "theorem_4_3"}
#: The analyses of splitting's estimates, whose intervals are of one kind.
ESTIMATED = ("rare_failure", "rare_width", "width_laws")
ARRAYS = [name for name in ANALYSES if name != "failed_seeds"]


def as_family(cube):
    if not (isinstance(cube, xr.Dataset) and "dataset" in cube.coords):
        return cube
    return cube.assign(family=xr.full_like(cube.dataset, "data", object))


def analysis(name):
    function = getattr(sweep, name)
    if name == "smallest_width_quantiles":
        return wraps(function)(lambda cube, **options: function(as_family(cube), **options))
    if "names" in inspect.signature(function).parameters:
        return partial(function, names=["steps", "drift_g_probe"])
    return function


def assert_same(result, expected):
    expected = expected.sel({dim: result[dim].values for dim in result.dims})
    for name in expected.data_vars:
        np.testing.assert_array_equal(*xr.broadcast(result[name], expected[name]), err_msg=name)


@pytest.mark.parametrize("name", ARRAYS)
def test_a_scalar_selection_gives_that_part_of_the_result(name):
    whole = analysis(name)(CUBE)
    kept = {dim: LABELS[dim] for dim in LABELS.keys() - {"seed"} - COMBINES.get(name, set())}
    expected = whole.sel({dim: label for dim, label in kept.items() if dim in whole.dims})
    assert_same(analysis(name)(CUBE.sel(kept)), expected)
    assert all(variable.attrs.keys() == {"long_name"} for variable in whole.values())


@pytest.mark.parametrize("name", ARRAYS)
def test_a_single_run_is_a_cube(name):
    result = analysis(name)(CUBE.sel(LABELS))
    listed = analysis(name)(CUBE.sel({dim: [label] for dim, label in LABELS.items()}))
    for variable in listed.data_vars:
        np.testing.assert_array_equal(result[variable].squeeze(), listed[variable].squeeze())


@pytest.mark.parametrize("name", ARRAYS)
def test_the_order_of_the_axes_does_not_matter(name):
    unfinished = CUBE.assign(verdict=CUBE.verdict.where(CUBE.seed != 50, 0))
    shuffled = unfinished.isel({dim: slice(None, None, -1) for dim in LABELS}).transpose()
    result, expected = analysis(name)(shuffled), analysis(name)(unfinished)
    xr.testing.assert_allclose(result.reindex_like(expected), expected, check_dim_order=False)


@pytest.mark.parametrize("name", ANALYSES)
def test_an_empty_selection_gives_no_number_that_it_has_not_earned(name):
    for dim in ("dataset", "width", "eta", "seed", "epsilon", "step", "probe"):
        cube = (SEARCHED if dim == "width" else CUBE).isel({dim: []})
        result = analysis(name)(cube)
        if dim in ("dataset", "width", "seed") and name == "failed_seeds":
            assert result.empty
        elif dim in ("dataset", "width", "seed"):
            assert not (np.isfinite(result.estimate) & (result.estimate != 0)).any()


@pytest.mark.parametrize("name", ARRAYS)
def test_a_lazy_cube_read_in_blocks_gives_the_same(name, monkeypatch):
    cube = CUBE.isel(dataset=[0], width=[1, 2])
    expected = analysis(name)(cube)
    monkeypatch.setattr(inputs, "BLOCK_BYTES", 3000 if "proof" not in name else 30_000)
    xr.testing.assert_identical(analysis(name)(cube.chunk(seed=40)), expected)


@pytest.mark.parametrize("name", [name for name in ARRAYS if name not in ESTIMATED])
def test_intervals_are_anytime_unless_fixed_ones_are_asked_for(name):
    cube = CUBE.isel(eta=0)
    fixed, default = analysis(name)(cube, interval="fixed"), analysis(name)(cube)
    assert default.interval == "confidence sequence" != fixed.interval
    assert not ((default.lower > fixed.lower) | (default.upper < fixed.upper)).any()
    assert_same(analysis(name)(SEARCHED.isel(eta=0)), default)
    with pytest.raises(sweep.InputError, match="A search chose these seeds"):
        analysis(name)(SEARCHED, interval="fixed")


@pytest.mark.parametrize(
    "derive",
    [
        lambda plain, searched: searched.sel(dataset="data0", seed=slice(10), drop=True),
        lambda plain, searched: searched[["verdict"]],
        lambda plain, searched: searched.reset_coords(),
        lambda plain, searched: searched[["verdict"]].where(searched.steps > 50, drop=True),
        lambda plain, searched: xr.concat(
            [plain.isel(dataset=[0]), searched.isel(dataset=[1])], "dataset", coords="all"
        ),
    ],
)
def test_the_mark_of_a_search_survives(derive):
    with pytest.raises(sweep.InputError, match="A search chose"):
        sweep.failure_probability(derive(CUBE, SEARCHED), interval="fixed")


@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32"])
def test_the_type_of_the_verdicts_does_not_choose_the_interval(dtype):
    converted = CUBE.assign(verdict=CUBE.verdict.astype(dtype))
    for interval in ("anytime", "fixed"):
        xr.testing.assert_identical(
            sweep.failure_probability(converted, interval=interval),
            sweep.failure_probability(CUBE, interval=interval),
        )


BAD = {
    "rate": [0, -1, np.nan, np.inf, "fast", None, [1, 2]],
    "confidence": [0, 1, 95, np.nan, "high", None],
    "interval": ["exact", True, None, ["fixed"]],
    "quantiles": [0, [0.5, 1], np.nan, "median", None],
    "steps": [-1, [1.5], "all", 1e30],
}


@pytest.mark.parametrize("name", ANALYSES)
def test_bad_arguments_are_refused_by_name(name):
    function = analysis(name)
    for argument in BAD.keys() & inspect.signature(function).parameters.keys():
        for value in BAD[argument]:
            with pytest.raises(sweep.InputError, match=argument):
                function(CUBE, **{argument: value})
    for cube in ("study.zarr", CUBE.verdict, pd.DataFrame(), xr.Dataset()):
        with pytest.raises(sweep.InputError, match="cube"):
            function(cube)


def test_a_seed_selected_twice_is_not_two_runs():
    with pytest.raises(sweep.InputError, match="each seed once"):
        sweep.failure_probability(CUBE.sel(seed=[0, 0, 1]))


@pytest.fixture(scope="module")
def stored():
    return fill(None, study(datasets={"b": SPHERE, "a": SPHERE | {"samples": 6}}))[0]


@pytest.mark.parametrize("name", ANALYSES)
def test_a_store_gives_what_its_loaded_cube_gives(name, stored):
    cube = stored.sel(dataset=["b", "a"], width=[32, 8], seed=[4, 0, 1])
    assert str(analysis(name)(cube)) == str(analysis(name)(cube.compute()))


def test_the_main_analyses_read_no_curves(stored):
    verdicts = stored[
        ["verdict", "stop_reason", "rate_low", "rate_high", "capital_lambda_rate", "epsilon"]
    ]
    for function in (sweep.failure_probability, sweep.smallest_width):
        xr.testing.assert_identical(function(verdicts, "Lambda"), function(stored, "Lambda"))
