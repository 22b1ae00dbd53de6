import math

import numpy as np
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st

from sweep.cube import open_cube, read_options
from sweep.cube.format.layout import lay_out
from sweep.cube.writing.writer import manifest_of
from sweep.errors import InputError
from tests.cube.checks import assert_right_or_pending, assert_same, files_of
from tests.cube.studies import SPHERE, complete, fill, opened, study

pytestmark = pytest.mark.usefixtures("small_blocks")


@pytest.mark.parametrize(
    ("edit", "runs", "starts"),
    [
        ({"seeds": 8}, 12, 6),
        ({"width": [8, 16, 32]}, 10, 5),
        ({"width": [8, 32, 64]}, 10, 5),
        ({"eta": [0.1, 0.2, 0.3]}, 10, 0),
        ({"epsilon": [0.02, 0.1]}, 0, 10),
        ({"datasets": {"sphere": SPHERE, "big": SPHERE | {"samples": 7}}}, 20, 10),
        ({"train": {"max_steps": 1000}}, 4, 0),
        ({"train": {"rates": [1.0, 2.2]}}, 12, 0),
    ],
    ids=str,
)
def test_growth_computes_only_what_is_new_and_only_once(store, edit, runs, starts):
    complete(store, study())
    cube, *computed = fill(store, study(**edit))
    assert computed == [runs, starts]
    assert_same(cube, fill(None, study(**edit))[0])
    for spec in (study(**edit), study()):
        missing = complete(store, spec).missing
        assert not missing.runs.any() and not missing.events.any()


def subsets(*labels):
    return st.lists(st.sampled_from(labels), min_size=1, max_size=3, unique=True)


GRIDS = st.fixed_dictionaries(
    {
        "width": subsets(8, 16, 24, 32),
        "eta": subsets(1e-9, 0.1, 0.3),
        "seeds": subsets(0, 1, 2, 3, 7, 2**63 - 9),
        "epsilon": subsets(0.01, 0.02, 0.1),
    }
)


@settings(max_examples=10, derandomize=True, deadline=None, database=None)
@given(st.lists(GRIDS, min_size=2, max_size=4))
def test_any_series_of_edits_keeps_each_run_under_its_labels(tmp_path_factory, grids):
    store, asked, computed = tmp_path_factory.mktemp("grown"), set(), 0
    for grid in grids:
        computed += complete(store, study(**grid)).missing.runs.sum()
        asked |= {(w, e, s) for w in grid["width"] for e in grid["eta"] for s in grid["seeds"]}
    cube = open_cube(store)
    assert assert_right_or_pending(cube) == computed == len(asked)
    assert all((np.diff(cube[dim]) > 0).all() for dim in ("width", "eta", "seed", "epsilon"))


def test_appending_leaves_the_chunks_where_they_are(store):
    complete(store, study())
    before = files_of(store / "loss")
    with opened(store, study(seeds=50, width=[8, 32, 64], epsilon=[0.1, 0.02])):
        pass
    del before[store / "loss" / "zarr.json"]
    assert before.items() < files_of(store / "loss").items()


def test_a_smaller_spec_deletes_nothing_and_a_new_epsilon_reaches_every_dataset(store):
    both = {"sphere": SPHERE, "other": SPHERE | {"seed": 1}}
    complete(store, study(datasets=both))
    cube, runs, starts = fill(store, study(width=[8], seeds=2, epsilon=[0.02]))
    assert (runs, starts, assert_right_or_pending(cube)) == (0, 2, 40)
    assert cube.log10_width_min.notnull().all()
    assert fill(store, study(datasets=both))[1:] == (0, 18)


def test_undecided_runs_outside_the_spec_are_kept_and_rerun_when_asked_for(store):
    complete(store, study())
    cube, runs, _ = fill(store, study({"max_steps": 1000, "rates": [0.7]}, width=[8]))
    assert runs == 2
    assert cube.verdict.sel(eta=0.1, seed=2).values.tolist() == [[1, 3]]

    cube, runs, _ = fill(store, study({"max_steps": 1000}))
    assert runs == 2
    assert (cube.verdict != 3).all() and not cube.rerun.any()
    assert (read_options(cube).rates, read_options(cube).max_steps) == ((0.7, 1.0), 1000)


def test_a_lower_limit_holds_for_the_runs_still_to_do_until_it_is_raised(store):
    longer = {"max_steps": 1000}
    complete(store, study(longer, width=[8]))
    writer = complete(store, study())
    assert (writer.options.max_steps, writer.missing.runs.sum()) == (100, 10)
    assert writer.cube().verdict.sel(eta=0.1, seed=2).values.tolist() == [[1, 3]]
    assert fill(store, study())[1] == fill(store, study({"max_steps": 50}))[1] == 0

    cube, runs, _ = fill(store, study(longer))
    assert runs == 2
    assert_same(cube, fill(None, study(longer))[0])


def test_taking_back_a_raised_limit_computes_nothing(store):
    complete(store, study())
    with opened(store, study({"max_steps": 10**9})) as writer:
        assert writer.missing.runs.sum() == 4
    assert fill(store, study())[1] == 0


def test_a_new_rate_under_a_lower_limit_undoes_no_verdict(store):
    before, *_ = fill(store, study({"max_steps": 1000}))
    cube, runs, _ = fill(store, study({"rates": [1.25]}))
    assert runs == 0
    assert cube.verdict.equals(before.verdict)
    assert fill(store, study({"max_steps": 1000}))[1] == 4


def test_floats_that_differ_by_rounding_are_one_label(store):
    complete(store, study(eta=[0.3, 1e-9]))
    cube, runs, _ = fill(store, study(eta=[0.1 + 0.2, 2e-9]))
    assert (cube.eta.values.tolist(), runs) == ([1e-9, 2e-9, 0.3], 10)


def test_a_searched_store_stays_adaptive(store):
    assert not fill(store, study())[0].adaptive
    complete(store, study(), adaptive=True)
    verdict = fill(store, study(width=[16]))[0].sel(width=8).verdict
    assert verdict.adaptive
    assert verdict.dtype == xr.open_zarr(store).verdict.dtype == np.int8


@pytest.mark.parametrize(
    ("edit", "difference"),
    [
        ({"network": {"biases": False}}, "biases = true, not false"),
        ({"network": {"hidden_scale": 2}}, "hidden_scale = 1.0, not 2.0"),
        ({"train": {"eta_unit": "stability"}}, 'eta_unit = "absolute", not "stability"'),
        ({"train": {"stop_early": False}}, "stop_early = true, not false"),
        ({"train": {"probes_per_decade": 2}}, "probes_per_decade = 1, not 2"),
        ({"datasets": {"sphere": SPHERE | {"seed": 1}}}, r"'sphere' = 4 × 3 with hash \w+, not 4"),
        ({"width": range(100, 5100), "eta": [0.5], "seeds": 10**4}, "past the limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_edit_that_cannot_be_honoured_is_refused_with_nothing_written(store, edit, difference):
    complete(store, study())
    before = files_of(store)
    with pytest.raises(InputError, match=difference):
        complete(store, study(**edit))
    assert files_of(store) == before


@pytest.mark.parametrize(
    ("widths", "etas", "seeds"),
    [
        (1, 1, 10**6),
        (122, 1, 8193),
        (244, 1, 4097),
        (1000, 1000, 1),
        (122, 8193, 1),
        (122, 2731, 3),
    ],
)
def test_a_million_runs_make_under_20_000_files_in_any_shape(monkeypatch, widths, etas, seeds):
    monkeypatch.undo()
    spec = study(width=range(1, widths + 1), eta=np.arange(1.0, etas + 1), seeds=seeds)
    arrays = lay_out(manifest_of(spec, spec.load_datasets(), False), None)
    assert sum(math.prod(array.grid) + 1 for array in arrays.values()) < 10_000
