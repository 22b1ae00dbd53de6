import json
import pickle
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
import xarray as xr
import zarr

from sweep.cube import open_cube
from sweep.cube.storage.folder import SPARE_ROOT
from sweep.errors import InputError, SweepError
from tests.cube.checks import assert_right_or_pending, assert_same, files_of
from tests.cube.studies import SPHERE, complete, fill, study

pytestmark = pytest.mark.usefixtures("small_blocks")


def test_an_open_cube_stays_right_while_the_store_grows(store):
    cube, *_ = fill(store, study())
    plain = xr.open_dataset(store, engine="zarr", cache=False)
    for width in (7, 6, 5, 4):  # Each shifts all widths along, and leaves the chunks' shape alone.
        complete(store, study(width=[width]))
        assert assert_right_or_pending(cube) == 20
        if width % 2:
            assert assert_right_or_pending(plain) == 0
        else:
            for name in ("verdict", "loss", "error"):
                with pytest.raises(RuntimeError, match="Zstd"):
                    plain[name].compute()
    complete(store, study({"max_steps": 200}, datasets={"a": SPHERE | {"dim": 9}}, epsilon=[0.01]))
    assert_same(cube.drop_vars("rerun"), fill(None, study())[0].drop_vars("rerun"))


def test_reading_during_writes_and_growth(store):
    cube, *_ = fill(store, study())
    with ThreadPoolExecutor(1) as pool:
        writes = pool.submit(lambda: [complete(store, study(width=[w])) for w in range(7, 2, -1)])
        counts = [20]
        while not writes.done():
            assert assert_right_or_pending(cube) == 20
            counts.append(assert_right_or_pending(open_cube(store)))
        writes.result()
    assert counts == sorted(counts)


def test_a_replaced_store_is_not_read_as_the_old_one(store):
    cube, *_ = fill(store, study())
    shutil.rmtree(store)
    with pytest.raises(SweepError, match="deleted or replaced"):
        cube.loss.compute()
    complete(store, study(network={"biases": False}))
    with pytest.raises(SweepError, match="deleted or replaced"):
        cube.loss.compute()


def test_a_cube_can_be_pickled_and_chunked(store, monkeypatch):
    monkeypatch.chdir(store.parent)
    cube, *_ = fill(store.name, study())
    monkeypatch.chdir(store)
    copy = pickle.loads(pickle.dumps(cube))
    assert copy.loss.chunk(seed=2).sum().compute() == pytest.approx(cube.loss.sum().item())


def test_a_cube_can_be_masked_and_reindexed(store):
    cube, *_ = fill(store, study())
    masked = cube.where(cube.verdict == 1)
    assert masked.steps.count() == masked.error.count() == 8
    assert cube.where(cube.width > 8, drop=True).width.values.tolist() == [32]
    assert cube.reindex(dataset=["other"]).content_hash.isnull().all()


def test_a_file_url_is_a_path(store):
    complete(f"file://{store}", study())
    assert assert_right_or_pending(open_cube(store)) == 20


def a_file(path):
    path.write_text("notes")


def a_folder(path):
    (path / "loss").mkdir(parents=True)
    (path / "loss" / "0.0").write_text("notes")


def a_zarr_group(path):
    zarr.create_group(path, attributes={"title": "weather", "format_version": 1})


def a_store_without_its_roots(path):
    complete(path, study())
    (path / SPARE_ROOT).unlink()
    (path / "zarr.json").unlink()


def a_store_with_half_a_root(path):
    a_store_without_its_roots(path)
    (path / "zarr.json").write_text('{"zarr_format"')


def a_copy_by_xarray(path):
    fill(None, study())[0][["verdict"]].to_zarr(path, consolidated=False)


def a_newer_store(path):
    complete(path, study())
    root = json.loads((path / "zarr.json").read_text())
    root["attributes"]["format_version"] = 3
    (path / "zarr.json").write_text(json.dumps(root))


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (a_file, "is a file"),
        (a_folder, "something other than a sweep store"),
        (a_zarr_group, "something other than a sweep store"),
        (a_store_without_its_roots, "zarr.json is damaged"),
        (a_store_with_half_a_root, "zarr.json is damaged"),
        (a_copy_by_xarray, "by another program"),
        (a_newer_store, "format version 3, and this release reads versions up to 2. Upgrade"),
    ],
)
def test_anything_else_is_refused_and_left_alone(store, make, cause):
    make(store)
    before = files_of(store.parent)
    with pytest.raises(InputError, match=cause):
        open_cube(store)
    with pytest.raises(InputError, match=cause):
        complete(store, study())
    assert files_of(store.parent) == before


def test_opening_nothing_creates_nothing(store):
    with pytest.raises(InputError, match="no store at"):
        open_cube(store)
    assert not store.exists()


@pytest.mark.parametrize("name", ["", "gs://bucket/study", "s3://"])
def test_other_addresses_are_refused(name):
    with pytest.raises(InputError, match="s3://"):
        open_cube(name)
