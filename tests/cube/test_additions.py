"""Variables that a user saves into the store with xarray."""

import pytest
import xarray as xr

from sweep.cube import open_cube
from sweep.cube.storage.folder import ROOT
from sweep.cube.storage.local import LocalFolder
from sweep.cube.variables import RUN_DIMS, VARIABLES, Variable
from sweep.errors import InputError, SweepError
from tests.cube.checks import assert_right_or_pending, assert_same, files_of
from tests.cube.studies import complete, fill, study

pytestmark = [
    pytest.mark.usefixtures("small_blocks"),
    pytest.mark.filterwarnings("ignore:Consolidated metadata", "ignore:Object at"),
]


def ratio(cube):
    return (cube.loss_final - cube.loss_initial + cube.first_violation).rename("ratio")


WAYS = {
    "array": lambda cube, store: ratio(cube).to_zarr(store, mode="a"),
    "whole cube": lambda cube, store: cube.assign(ratio=ratio(cube)).to_zarr(store, mode="a"),
    "unconsolidated": lambda cube, store: ratio(cube).to_zarr(store, mode="a", consolidated=False),
    "reversed": lambda cube, store: ratio(cube)[:, ::-1].to_zarr(store, mode="a"),
}


@pytest.mark.parametrize("way", WAYS)
def test_a_saved_variable_opens_with_the_cube_and_outlasts_a_resume(store, way):
    cube = fill(store, study())[0].load()
    WAYS[way](open_cube(store), store)
    expected = cube.assign(ratio=ratio(cube))
    assert_same(open_cube(store), expected)
    assert fill(store, study())[1:] == (0, 0)
    assert_same(open_cube(store), expected)
    assert_same(xr.open_zarr(store), expected)


def test_saved_variables_keep_their_labels_as_the_store_grows(store):
    cube = fill(store, study())[0].load()
    mine = xr.Dataset({"ratio": ratio(cube), "held": cube.verdict == 1, "note": ("line", [1, 2])})
    mine.assign_attrs(author="me").to_zarr(store, mode="a")
    mine.to_zarr(store, group="draft", mode="a")
    stale = open_cube(store)
    for edit in ({"width": [16]}, {"seeds": 7}):
        grown, *_ = fill(store, study(**edit))
        for opened in (grown, xr.open_zarr(store)):
            assert opened.ratio.equals(mine.ratio.reindex_like(grown))
            assert (opened.held.sum(), opened.held.count(), opened.note.sum()) == (8, 20, 3)
            assert opened.author == "me"
    assert xr.open_zarr(store, group="draft").ratio.equals(mine.ratio)
    with pytest.raises(SweepError, match="Open it again"):
        stale.ratio.load()

    ratio(grown).to_zarr(store, mode="a")
    assert open_cube(store).ratio.count() == assert_right_or_pending(open_cube(store))


@pytest.mark.parametrize("killed_at", ["verdict/root.json", ROOT, f"ratio/{ROOT}"])
def test_a_saved_variable_outlasts_a_killed_growth(store, monkeypatch, killed_at):
    mine = ratio(fill(store, study())[0]).load()
    mine.to_zarr(store, mode="a")
    write = LocalFolder.write

    def write_or_die(folder, files):
        if killed_at in files:
            raise KeyboardInterrupt
        write(folder, files)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(LocalFolder, "write", write_or_die)
        complete(store, study(width=[16]))
    for cube in (open_cube(store).load(), fill(store, study(width=[4]))[0]):
        assert cube.ratio.equals(mine.reindex_like(cube))


def test_a_saved_variable_whose_name_a_later_release_takes_is_not_overwritten(store, monkeypatch):
    ratio(fill(store, study())[0]).to_zarr(store, mode="a")
    monkeypatch.setitem(VARIABLES, "ratio", Variable("ratio", RUN_DIMS, "a new diagnostic"))
    with pytest.raises(InputError, match=r"`ratio` .* Rename the folder"):
        complete(store, study())


def test_a_variable_saved_under_other_labels_is_not_relabelled(store, caplog):
    ratio(fill(store, study())[0]).assign_coords(width=[1, 2]).to_zarr(store, mode="a")
    assert assert_right_or_pending(open_cube(store)) == 20
    assert "`ratio`" in caplog.text
    before = files_of(store)
    with pytest.raises(InputError, match=r"`ratio` .* labels of `width`"):
        complete(store, study())
    assert files_of(store) == before
