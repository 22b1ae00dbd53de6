"""A kill after every single write and deletion, as readers and the next writer see it."""

import random

import pytest
import xarray as xr

from sweep.cube import open_cube
from sweep.cube.storage.folder import ROOT, SPARE_ROOT, MemoryFolder
from sweep.cube.storage.local import LocalFolder
from sweep.cube.writing import writer as writer_module
from sweep.errors import InputError
from tests.cube.checks import WATCHED, assert_right_or_pending
from tests.cube.studies import complete, study

FIRST = study(width=[32], seeds=3)
WIDER = study(width=[8, 32], epsilon=[0.02, 0.1], train={"max_steps": 1000}, seeds=3)


class Recorder(MemoryFolder):
    """Notes each change. Those of one call come in any order, as on an object store."""

    def __init__(self, files):
        self.files, self.changes, self.random = dict(files), [], random.Random(0)

    def write(self, files):
        self.changes += self.random.sample(list(files.items()), len(files))
        super().write(files)

    def delete(self, keys):
        keys = list(keys)
        self.changes += [(key, None) for key in self.random.sample(keys, len(keys))]
        super().delete(keys)


@pytest.fixture(autouse=True)
def folders_as_stores(monkeypatch, small_blocks):
    monkeypatch.setattr(writer_module, "folder_at", lambda folder: folder)


def completed(files, spec):
    folder = Recorder(files)
    runs = complete(folder, spec).missing.runs.sum()
    return folder, runs


def apply(folder, key, data):
    folder.delete([key]) if data is None else folder.write({key: data})


def before(stage):
    files = completed({}, FIRST)[0].files if stage != "creation" else {}
    if stage == "repair":
        files["loss/c.0.0.0.0.0"] = files["width/c.0"] = b""
    return files, WIDER if stage == "growth" else FIRST


@pytest.mark.parametrize("stage", ["creation", "growth", "repair"])
def test_the_next_run_ends_with_the_same_bytes(stage):
    files, spec = before(stage)
    undisturbed, most_runs = completed(files, spec)
    killed = Recorder(files)
    for key, data in undisturbed.changes:
        apply(killed, key, data)
        resumed, runs = completed(killed.files, spec)
        assert resumed.files == undisturbed.files, key
        assert runs <= most_runs, key
    assert runs == 0


def test_another_edit_may_follow_a_killed_growth():
    files, _ = before("growth")
    other = study(width=[16, 32], seeds=3)
    expected, killed = completed(files, other)[0], Recorder(files)
    for key, data in completed(files, study(width=[32, 64], eta=[0.2], seeds=3))[0].changes:
        if key == SPARE_ROOT:
            break
        apply(killed, key, data)
    assert killed.files != files
    assert completed(killed.files, other)[0].files == expected.files


@pytest.fixture
def locked_folder(store):
    folder = LocalFolder(str(store))
    with folder.lock():
        yield folder


@pytest.mark.parametrize("stage", ["creation", "growth"])
def test_readers_old_and_new_see_right_values_or_pending_runs(store, locked_folder, stage):
    files, spec = before(stage)
    folder, readers = locked_folder, []
    folder.write(files)
    changes = ([(ROOT, files[ROOT])] if files else []) + completed(files, spec)[0].changes
    for key, data in changes:
        apply(folder, key, data)
        if key == ROOT and b"verdict" not in data:
            assert not xr.open_zarr(store).variables
            with pytest.raises(InputError, match="no store"):
                open_cube(store)
        elif key == ROOT:
            readers.append(xr.open_dataset(store, engine="zarr", cache=False))
            checked = open_cube(store)
        if readers and key.startswith(WATCHED):
            finished = [assert_right_or_pending(reader) for reader in readers]
            assert_right_or_pending(open_cube(store))
    assert finished[-1] == checked.verdict.size
