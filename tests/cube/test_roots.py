"""Roots that were edited or restored from a backup: results are found, or else left alone."""

import json
import shutil

import pytest
import xarray as xr

from sweep.cube import open_cube
from sweep.cube.storage.folder import ROOT, SPARE_ROOT
from sweep.errors import SweepError
from tests.cube.checks import assert_right_or_pending, files_of
from tests.cube.studies import complete, study

pytestmark = pytest.mark.usefixtures("small_blocks")

#: Series of edits that move the chunks once or twice, add chunks, or fill those at the edge.
GROWTHS = {
    "moved": [{}, {"width": [4, 8, 32]}],
    "moved twice": [{}, {"width": [4, 8, 32]}, {"width": [2, 4, 8, 32]}],
    "appended": [{}, {"width": [8, 32, 64]}],
    "edge filled": [{"seeds": 6}, {"seeds": 9}],
}


def edit(file, change):
    content = json.loads(file.read_text())
    change(content)
    file.write_text(json.dumps(content))


def lose_the_study(root):
    del root["attributes"]["study"]


def quote_the_numbers(root):
    root.update(json.loads(json.dumps(root), parse_int=str))


def change_a_chunk_shape(root):
    root["consolidated_metadata"]["metadata"]["loss"]["chunk_grid"]["configuration"] = {
        "chunk_shape": [1, 1, 1, 1, 18]
    }


def grown(store, growth, backed_up):
    """Grow a store, and put back the files that match `backed_up` as they were at first."""
    first, *later = (study(**grid) for grid in GROWTHS[growth])
    complete(store, first)
    backup = {file: file.read_bytes() for pattern in backed_up for file in store.glob(pattern)}
    for spec in later:
        complete(store, spec)
    whole = files_of(store)
    for file, data in backup.items():
        file.write_bytes(data)
    return later[-1], whole


def assert_refused_and_left_alone(store, spec, cause):
    before = files_of(store)
    with pytest.raises(SweepError, match=cause):
        complete(store, spec)
    assert files_of(store) == before


@pytest.mark.parametrize("key", [ROOT, SPARE_ROOT])
@pytest.mark.parametrize("change", [lose_the_study, quote_the_numbers, change_a_chunk_shape])
def test_an_edited_root_is_restored_from_the_other(store, key, change):
    complete(store, study())
    whole = files_of(store)
    edit(store / key, change)
    assert assert_right_or_pending(open_cube(store)) == 20
    assert not complete(store, study()).missing.runs.any()
    assert files_of(store) == whole


@pytest.mark.parametrize("change", [lose_the_study, change_a_chunk_shape])
def test_two_edited_roots_are_refused(store, change):
    complete(store, study())
    for key in (ROOT, SPARE_ROOT):
        edit(store / key, change)
    assert_refused_and_left_alone(store, study(), "changed by another program")


@pytest.mark.parametrize("key", [ROOT, SPARE_ROOT])
@pytest.mark.parametrize("growth", GROWTHS)
def test_an_older_root_gives_way_to_the_newer(store, key, growth):
    spec, whole = grown(store, growth, [key])
    cube = open_cube(store)
    assert assert_right_or_pending(cube) == cube.verdict.size > 24
    assert not complete(store, spec).missing.runs.any()
    assert files_of(store) == whole


@pytest.mark.parametrize("growth", GROWTHS)
def test_two_older_roots_are_refused(store, growth):
    spec, _ = grown(store, growth, [ROOT, SPARE_ROOT])
    with pytest.raises(SweepError, match="from another time"):
        open_cube(store)
    assert_refused_and_left_alone(store, spec, "from another time")


@pytest.mark.parametrize("growth", GROWTHS)
def test_results_that_no_metadata_describes_are_not_deleted(store, growth):
    spec, _ = grown(store, growth, ["**/*.json"])
    assert_refused_and_left_alone(store, spec, "Restore the whole store")


def test_an_array_that_another_program_has_rechunked_costs_no_other(store):
    complete(store, study())
    loss = open_cube(store).loss.load().drop_encoding()
    loss.to_zarr(store.parent / "other", consolidated=False)
    shutil.rmtree(store / "loss")
    shutil.move(store.parent / "other/loss", store)
    assert_refused_and_left_alone(store, study(), "`loss` in .* another program rewrote it")
    assert xr.open_zarr(store).verdict.all()
