"""Datasets of different sizes cost their own numbers, and not the padded product."""

import shutil
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
import xarray as xr

import sweep
from sweep.cube import read_problem, store_bytes
from sweep.errors import InputError, SweepError
from tests.cube.studies import SPHERE, complete, fill, study

MIXED = {
    "tall": SPHERE | {"samples": 300, "dim": 10},
    "wide": SPHERE | {"dim": 20_000},
    "tiny": SPHERE | {"seed": range(20)},
}


def mixed(**datasets):
    return study(datasets=datasets or MIXED, width=[8], eta=[0.1], seeds=1)


def assert_holds(cube, *specs):
    for data in (data for spec in specs for data in spec.load_datasets()):
        np.testing.assert_array_equal(read_problem(cube, data.name).x, data.x)
        np.testing.assert_array_equal(read_problem(cube, data.name).y, data.y)


def test_memory_and_files_follow_the_data(store):
    spec = mixed()
    tracemalloc.start()
    options = complete(store, spec).options
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert sweep.open_cube(store).x.nbytes > 1e9 > 20 * peak
    assert len(list(store.glob("x/c.*"))) < 50
    stored = sum(path.stat().st_size for path in store.rglob("*") if path.is_file())
    assert 0.5 < stored / store_bytes(22, options, spec.load_datasets()) < 1.3


@pytest.mark.parametrize(
    "opener", [sweep.open_cube, lambda store: xr.open_zarr(store, chunks=None)]
)
def test_x_still_reads_as_padded_with_nan(store, opener):
    spec = mixed(tall=MIXED["tall"], wide=SPHERE | {"dim": 2000})
    complete(store, spec)
    x = opener(store).x
    assert x.sizes == {"dataset": 2, "sample": 300, "feature": 2000}
    for data in spec.load_datasets():
        unpadded = x.sel(dataset=data.name).load().dropna("sample", how="all").dropna("feature")
        np.testing.assert_array_equal(unpadded, data.x)


def test_growth_and_merging_keep_each_datasets_numbers(store, tmp_path):
    specs = [mixed(tall=MIXED["tall"]), mixed(wide=MIXED["wide"]), mixed(a=SPHERE)]
    early = fill(store, specs[0])[0]
    for spec in specs[1:]:
        complete(store, spec)
    assert_holds(early, specs[0])
    assert_holds(sweep.open_cube(store), *specs)
    assert_holds(sweep.merge(store, tmp_path / "out"), *specs)


def test_a_lost_chunk_of_data_is_not_taken_for_padding(store):
    spec = mixed(tall=MIXED["tall"], wide=MIXED["wide"])
    complete(store, spec)
    max(store.glob("x/c.1.*")).unlink()
    with pytest.raises(SweepError, match="damaged or missing"):
        read_problem(sweep.open_cube(store), "wide")
    assert_holds(fill(store, spec)[0], spec)


def test_a_padded_store_of_release_0_1_0_opens_resumes_and_grows(store, tmp_path):
    shutil.unpack_archive(Path(__file__).parent / "released" / "mixed.zip", store)
    plain, before = xr.open_zarr(store, chunks=None).load(), sweep.open_cube(store).load()
    assert all(before[name].equals(plain[name]) for name in plain.variables)
    plain.drop_encoding().to_zarr(tmp_path / "copy", consolidated=False, zarr_format=2)
    assert not sweep.open_cube(tmp_path / "copy").redraw.any()

    old = {"tall": SPHERE | {"samples": 80, "dim": 4}, "wide": SPHERE | {"samples": 2, "dim": 1000}}
    specs = [
        study({"max_steps": 5}, datasets=datasets, width=[8], eta=[0.1], epsilon=[0.05], seeds=2)
        for datasets in (old, {"a": SPHERE | {"dim": 2000}, "b": SPHERE | {"redraw": True}})
    ]
    assert [fill(store, spec)[1] for spec in specs] == [0, 4]
    kept = sweep.open_cube(store).sel(dataset=list(old), feature=slice(1000))
    assert all(kept[name].equals(before[name]) for name in ("x", "y", "verdict", "loss"))


def test_a_family_grows_by_draws_but_never_mixes_two_distributions(store):
    complete(store, mixed(**{"a-seed0": SPHERE}))
    assert fill(store, mixed(a=SPHERE | {"seed": [0]}))[0].family.values.tolist() == ["a"]
    cube, computed, _ = fill(store, mixed(a=SPHERE | {"seed": [0, 1, 10]}))
    assert (cube.family.values.tolist(), computed) == (["a"] * 3, 2)
    with pytest.raises(InputError, match="draws of 'a' from another distribution"):
        complete(store, mixed(a=SPHERE | {"seed": [2], "labels": "teacher"}))
