import errno
import io
import logging
import threading
from pathlib import Path

import pytest
import xarray as xr

from sweep.cube import open_cube
from sweep.cube.storage.folder import ROOT, SPARE_ROOT
from sweep.cube.writing import buffer
from sweep.errors import SweepError
from tests.cube.checks import assert_right_or_pending, files_of
from tests.cube.studies import SPHERE, complete, made_up_runs, opened, study

pytestmark = pytest.mark.usefixtures("small_blocks")

DAMAGE = {
    "missing": Path.unlink,
    "truncated": lambda file: file.write_bytes(file.read_bytes()[:-9]),
    "empty": lambda file: file.write_bytes(b""),
    "zeroed": lambda file: file.write_bytes(bytes(4)),
}


@pytest.mark.parametrize(
    ("damage", "key", "runs", "starts"),
    [
        *((damage, "rate_low/c.0.1.0.0", 10, 0) for damage in DAMAGE),
        ("missing", "loss/c.0.0.0.0.0", 10, 0),
        ("truncated", "verdict/c.0.0.0.0", 10, 0),
        ("missing", "event_a3/c.0.0.0.0", 0, 10),
        ("truncated", "x/c.0.0.0", 0, 0),
        ("missing", "lambda_min_g/c.0", 0, 0),
    ],
)
def test_damage_is_never_read_and_is_computed_again(store, damage, key, runs, starts):
    complete(store, study())
    undisturbed = files_of(store)
    DAMAGE[damage](store / key)
    with pytest.raises(SweepError, match=f"{key} in .* is damaged or missing"):
        open_cube(store)[key.partition("/")[0]].load()

    missing = complete(store, study()).missing
    assert (missing.runs.sum(), missing.events.sum()) == (runs, starts)
    assert files_of(store) == undisturbed


@pytest.mark.parametrize("damage", DAMAGE)
def test_damaged_labels_are_read_from_the_root_and_restored(store, damage):
    complete(store, study())
    undisturbed = files_of(store)
    DAMAGE[damage](store / "width/c.0")
    assert open_cube(store).width.values.tolist() == [8, 32]
    assert not complete(store, study()).missing.runs.any()
    assert files_of(store) == undisturbed


def test_lost_verdicts_are_pending_and_lost_metadata_is_restored(store):
    complete(store, study())
    undisturbed = files_of(store)
    (store / "verdict/c.0.1.0.0").unlink()
    (store / "loss/zarr.json").write_text("{")
    assert assert_right_or_pending(open_cube(store)) == 10
    assert complete(store, study()).missing.runs.sum() == 10
    assert files_of(store) == undisturbed


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("key", [ROOT, SPARE_ROOT])
def test_a_damaged_root_costs_no_run(store, damage, key):
    complete(store, study(width=[32]))
    complete(store, study())
    undisturbed = files_of(store)
    DAMAGE[damage](store / key)
    assert assert_right_or_pending(open_cube(store)) == 20
    assert not complete(store, study()).missing.runs.any()
    assert files_of(store) == undisturbed


def test_plain_xarray_refuses_a_truncated_chunk(store):
    complete(store, study())
    DAMAGE["truncated"](store / "loss/c.0.0.0.0.0")
    with pytest.raises(ValueError, match="checksum"):
        xr.open_zarr(store, chunks=None).loss.load()


def test_growth_does_not_spread_damage(store, caplog):
    complete(store, study())
    (store / "loss/c.0.1.0.0.0").unlink()
    with caplog.at_level(logging.WARNING, "sweep"):
        writer = complete(store, study(width=[16]))
    assert "damaged or missing" in caplog.text
    assert (writer.cube().verdict != 0).sum(["eta", "seed"]).values.tolist() == [[10, 10, 0]]
    assert_right_or_pending(writer.cube())


def test_damaged_training_data_need_their_spec(store):
    both = study(datasets={"sphere": SPHERE, "other": SPHERE | {"seed": 1}})
    complete(store, both)
    (store / "y/c.0.0").unlink()
    with pytest.raises(SweepError, match="a spec with all of its datasets: other, sphere"):
        complete(store, study())
    assert not complete(store, both).missing.runs.any()
    assert open_cube(store).y.notnull().all()


@pytest.fixture
def disk(monkeypatch):
    """Room for `disk.room` more files. The next one is cut short, as on a full disk."""

    class Disk(io.FileIO):
        room = 10**9

        def write(self, data):
            Disk.room -= 1
            if Disk.room >= 0:
                return super().write(data)
            super().write(data[:5])
            raise OSError(errno.ENOSPC, "No space left on device")

    plain = Path.open
    monkeypatch.setattr(
        Path,
        "open",
        lambda path, mode="r", *rest, **named: (
            Disk(path, mode) if mode == "wb" else plain(path, mode, *rest, **named)
        ),
    )
    return Disk


@pytest.mark.parametrize("room", [0, 1, 20, 60, 125, 160])
def test_a_full_disk_is_one_line_and_the_next_run_finishes(store, disk, room):
    disk.room = room
    with pytest.raises(SweepError, match=r"Cannot write to .*: No space left on device\. "):
        complete(store, study())
    disk.room = 10**9
    assert not list(store.rglob("*.partial"))
    assert assert_right_or_pending(complete(store, study()).cube()) == 20


def test_a_growth_that_fills_the_disk_gives_its_room_back(store, disk):
    complete(store, study())
    before = files_of(store)
    disk.room = 30
    with pytest.raises(SweepError, match="No space left"):
        complete(store, study(width=[16]))
    assert files_of(store) == before


def test_results_outlast_a_disk_that_was_full_for_a_while(store, disk, monkeypatch):
    monkeypatch.setattr(buffer, "FLUSH_SECONDS", 0)
    with opened(store, study()) as writer:
        seeds = writer.cube().seed.values
        runs = made_up_runs("sphere", 8, 0.1, seeds, writer.options)
        disk.room = 3
        writer.write_runs("sphere", 8, 0.1, seeds, runs)
        for timer in threading.enumerate():
            if isinstance(timer, threading.Timer):
                timer.join()
        with pytest.raises(SweepError, match="No space left"):
            writer.write_runs("sphere", 8, 0.1, seeds, runs)
        disk.room = 10**9
    assert assert_right_or_pending(open_cube(store)) == 5
