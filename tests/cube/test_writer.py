import json
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import xarray as xr

from sweep.core.deciding.verdict import StopReason, Verdict
from sweep.core.measuring.outcome import REPORTED
from sweep.cube import (
    open_cube,
    read_options,
    read_problem,
    read_setting,
    store_bytes,
    survey,
)
from sweep.cube.storage.folder import LOCK
from sweep.cube.storage.local import LocalFolder
from sweep.cube.variables import MEASURED
from sweep.cube.writing import buffer
from sweep.errors import InputError, SweepError
from sweep.spec.cluster import Cluster
from sweep.theory.calculator import bounds_of
from tests.cube.checks import assert_right_or_pending, assert_same, files_of
from tests.cube.empty import empty_cube
from tests.cube.studies import SPHERE, complete, fill, made_up_runs, opened, study

HOLD_THE_LOCK = """
import sys
from tests.cube.studies import opened, study
with opened(sys.argv[1], study()):
    print("locked", flush=True)
    sys.stdin.read()
"""


def assert_one_writer_until_killed(store):
    command = [sys.executable, "-c", HOLD_THE_LOCK, str(store)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as first:
        try:
            assert first.stdout.readline() == b"locked\n"
            with pytest.raises(InputError, match="Another sweep is writing"):
                complete(store, study())
        finally:
            first.kill()
    assert assert_right_or_pending(fill(store, study())[0]) == 20


def write_one(writer, seed=0):
    seeds = np.array([seed])
    writer.write_runs(
        "sphere", 8, 0.1, seeds, made_up_runs("sphere", 8, 0.1, seeds, writer.options)
    )


def test_the_table_has_a_row_for_each_field_of_an_outcome():
    assert {each.name for each in REPORTED} == {"verdict", *(each.name for each in MEASURED)}


def test_plain_xarray_opens_the_same_cube(store, small_blocks):
    cube, runs, starts = fill(store, study())
    assert (runs, starts, assert_right_or_pending(cube)) == (20, 10, 20)
    xr.testing.assert_identical(xr.open_zarr(store), cube)
    assert all(variable.attrs["long_name"] for variable in cube.variables.values())
    assert cube.verdict.flag_meanings == "pending holds fails undecided error"
    assert cube.verdict.dtype == np.int8
    assert json.loads(cube.attrs["versions"])["numpy"] == np.__version__
    assert json.loads(cube.attrs["spec"])["grid"]["seeds"] == 5


def test_the_stored_spec_leaves_out_the_cluster():
    job = {"kind": "slurm", "memory": "1GB", "walltime": "01:00:00", "account": "private"}
    cube, *_ = fill(None, study().model_copy(update={"cluster": Cluster(**job)}))
    assert "private" not in str(cube.attrs)


def test_a_new_store_is_the_empty_cube_with_its_tables():
    spec = study()
    with opened(None, spec) as writer:
        cube = writer.cube()
    empty = empty_cube(
        dataset=["sphere"], width=[8, 32], eta=[0.1, 0.3], seed=range(5), plan=spec.options
    )
    assert set(empty.variables) == set(cube.variables)
    for name in ("verdict", "steps", "loss", "drift_g_probe", "event_a1", "error"):
        np.testing.assert_array_equal(cube[name].values.tolist(), empty[name].values.tolist())
    assert cube.steps.isnull().all()


def test_a_finished_study_computes_and_writes_nothing(store):
    complete(store, study())
    before = {
        file: file.stat().st_mtime_ns for file in store.rglob("*.*") if file.suffix != ".lock"
    }
    assert fill(store, study())[1:] == (0, 0)
    assert all(file.stat().st_mtime_ns == time for file, time in before.items())


def test_results_may_come_one_at_a_time_in_any_order(small_blocks):
    with opened(None, study()) as writer:
        for seed in (4, 0, 3):
            write_one(writer, seed)
        assert writer.read("verdict")[0, 0, 0].tolist() == [1, 0, 0, 1, 2]
    assert assert_right_or_pending(writer.cube()) == 3


def test_a_result_reaches_the_store_with_no_further_call(store, monkeypatch):
    monkeypatch.setattr(buffer, "FLUSH_SECONDS", 0.01)
    with opened(store, study()) as writer:
        write_one(writer)
        for _ in range(600):
            if finished := assert_right_or_pending(open_cube(store)):
                break
            time.sleep(0.05)
        assert finished == 1


def test_a_full_buffer_is_written_at_once(store, monkeypatch):
    monkeypatch.setattr(buffer, "FLUSH_BYTES", 1)
    with opened(store, study()) as writer:
        write_one(writer)
        assert assert_right_or_pending(open_cube(store)) == 1


def test_an_interrupt_saves_what_has_arrived(store):
    with pytest.raises(KeyboardInterrupt), opened(store, study()) as writer:
        write_one(writer)
        raise KeyboardInterrupt
    assert fill(store, study())[1] == 19


def test_an_error_is_recorded_and_retried(store):
    with opened(store, study()) as writer:
        writer.write_errors("sphere", 32, 0.3, [1, 2], "MemoryError: très large")
    run = writer.cube().sel(dataset="sphere", width=32, eta=0.3, seed=2)
    assert (run.verdict, run.stop_reason) == (Verdict.ERROR, StopReason.ERROR)
    assert run.error.item() == "MemoryError: très large"
    assert run.loss.isnull().all()

    cube, runs, _ = fill(store, study())
    assert runs == 20
    assert_same(cube, fill(None, study())[0])


def test_a_wrong_label_or_shape_is_refused_before_it_is_buffered():
    with opened(None, study()) as writer:
        with pytest.raises(ValueError, match="no run"):
            writer.write_errors("sphere", 16, 0.3, [1], "")
        with pytest.raises(ValueError, match="loss must have shape"):
            writer.write_runs("sphere", 8, 0.3, [1], {"loss": np.zeros((1, 3))})
    assert not writer.cube().verdict.any()


def test_the_tables_hold_each_datasets_own_constants():
    datasets = {"m16": SPHERE | {"samples": 16}, "m8": SPHERE | {"samples": 8, "dim": 5}}
    spec = study({"eta_unit": "stability"}, datasets=datasets, epsilon=[0.1, 0.02])
    cube, *_ = fill(None, spec)
    assert cube.dataset.values.tolist() == ["m8", "m16"]
    assert (read_options(cube), read_setting(cube)) == (spec.options, spec.setting)
    for data in spec.load_datasets():
        problem, row = read_problem(cube, data.name), cube.sel(dataset=data.name)
        np.testing.assert_array_equal(problem.x, data.x)
        np.testing.assert_array_equal(problem.y, data.y)
        assert row.content_hash.item() == data.content_hash
        assert row.eta_absolute.sel(eta=0.3) == 0.3 * problem.stability_limit
        for name, expected in bounds_of(problem, spec.grid.epsilon).items():
            assert row[name].values.T.tolist() == expected.values.tolist()
    with pytest.raises(InputError, match="no dataset 'm4'"):
        read_problem(cube, "m4")


def test_no_events_are_due_outside_the_papers_setting():
    assert fill(None, study(network={"biases": False}))[1:] == (20, 0)


def test_a_survey_writes_nothing_and_needs_no_lock(store):
    wider = study(width=[8, 16])
    assert survey(store, wider, wider.load_datasets()).runs.all()
    assert not store.exists()
    complete(store, study())
    before = files_of(store)
    with opened(store, study()):
        missing = survey(store, wider, wider.load_datasets())
    assert missing.runs.sum(axis=(0, 2, 3)).tolist() == [0, 10]
    assert missing.events.sum(axis=(0, 2)).tolist() == [0, 5]
    assert files_of(store) == before


def test_the_size_estimate_is_that_of_the_values(store):
    spec = study(seeds=500)
    cube, runs, _ = fill(store, spec)
    values = sum(cube[variable.name].nbytes for variable in MEASURED)
    assert store_bytes(runs, spec.options) == pytest.approx(values, rel=0.15)
    assert store_bytes(runs, spec.options) > sum(map(len, files_of(store).values()))


def test_a_second_writer_in_this_process_is_refused(store):
    with opened(store, study()), pytest.raises(InputError, match="Another sweep is writing"):
        complete(store, study())


@pytest.mark.parametrize("away", [shutil.rmtree, lambda path: path.rename(f"{path}.old")])
def test_a_writer_whose_store_was_replaced_leaves_the_new_one_alone(store, away):
    with pytest.raises(SweepError, match="was moved or deleted"), opened(store, study()) as writer:
        away(store)
        complete(store, study(datasets={"sphere": SPHERE | {"seed": 1}}))
        theirs = files_of(store)
        writer.write_errors("sphere", 8, 0.1, [0], "from the other data")
    assert files_of(store) == theirs
    with pytest.raises(SweepError, match="was moved or deleted"):
        writer.cube()


@pytest.mark.parametrize("change", ["write", "delete"])
def test_a_writer_that_is_suspended_just_before_a_change_cannot_make_it(store, monkeypatch, change):
    complete(store, study())
    folder, theirs = LocalFolder(str(store)), {}

    def replace_after_a_pause(source, target):
        monkeypatch.undo()
        store.rename(f"{store}.old")
        complete(store, study(datasets={"sphere": SPHERE | {"seed": 1}}))
        theirs.update(files_of(store))
        source.replace(target)

    with folder.lock(), pytest.raises(SweepError, match="was moved or deleted"):
        monkeypatch.setattr(Path, "replace", replace_after_a_pause)
        getattr(folder, change)({"verdict/c.0.0.0.0": b"late"})
    assert files_of(store) == theirs


def test_a_writer_whose_lock_file_was_deleted_gives_way_to_the_next(store):
    with pytest.raises(SweepError, match="took over"), opened(store, study()) as writer:
        (store / LOCK).unlink()
        complete(store, study())
        writer.write_errors("sphere", 8, 0.1, [0], "late")
    assert assert_right_or_pending(open_cube(store)) == 20


def test_a_live_writer_blocks_and_a_dead_one_does_not(store):
    assert_one_writer_until_killed(store)
