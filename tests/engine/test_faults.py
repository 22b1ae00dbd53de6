"""After each fault, the finished cube equals an undisturbed one."""

import signal
import time

import pytest

import sweep
from sweep.core.deciding.verdict import Verdict
from tests.engine.studies import assert_same_runs, count, faulty, python, study

#: Prints its progress once a few runs have arrived.
DRIVER = f"""
import resource, sys, sweep
from sweep.engine.signals import Interrupted

def report(progress):
    if "full" in sys.argv and progress.workers:
        resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200))
    if progress.done >= 2:
        print(progress.done, flush=True)

try:
    sweep.run({study()}, sys.argv[1], workers=1, progress=report)
except (Interrupted, sweep.SweepError) as stop:
    sys.exit(f"{{getattr(stop, 'signal', '')}} {{stop}}")
"""


@pytest.fixture
def disturb(monkeypatch, tmp_path):
    def run(**faults):
        with monkeypatch.context() as patch:
            for name, value in faulty(**faults).items():
                patch.setenv(name, value)
            return sweep.run(study(), tmp_path / "s", workers=2, progress=False).load()

    return run


@pytest.fixture
def finish(client, undisturbed, tmp_path):
    def run():
        assert_same_runs(sweep.run(study(), tmp_path / "s", client, progress=False), undisturbed)

    return run


@pytest.fixture
def stuck(tmp_path):
    """A driver in the middle of a study, and the number of runs that it has received."""
    with python("-c", DRIVER, tmp_path / "s", env=faulty(hangs=(32, 11))) as driver:
        try:
            yield driver, int(driver.stdout.readline())
        finally:
            driver.kill()


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("raises", "ArithmeticError: scripted"),
        pytest.param("kills", "worker died", marks=pytest.mark.slow),
    ],
)
@pytest.mark.slow
def test_a_bad_run_is_isolated_and_tried_again(fault, message, disturb, finish, undisturbed):
    cube = disturb(**{fault: (32, 5)})
    bad = cube.sel(dataset="ball", width=32, seed=5)
    assert count(cube, Verdict.ERROR) == count(bad, Verdict.ERROR) == 2
    assert all(message in text for text in bad.error.values)
    assert_same_runs(cube.drop_sel(seed=5), undisturbed.drop_sel(seed=5))
    finish()


def test_a_worker_killed_once_costs_no_run(disturb, undisturbed, tmp_path):
    cube = disturb(kills_once=(4, 0), mark=str(tmp_path / "mark"))
    assert (tmp_path / "mark").exists()
    assert_same_runs(cube, undisturbed)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_saves_what_has_arrived(number, stuck, finish, tmp_path):
    driver, arrived = stuck
    driver.send_signal(number)
    _, said = driver.communicate(timeout=60)
    assert said.startswith(f"{number.value} Interrupted.")
    assert said.endswith("Run the same command to continue.\n")
    assert said.count("\n") == 1
    assert arrived <= 48 - count(sweep.open_cube(tmp_path / "s")) < 48
    finish()


def test_a_killed_driver_leaves_no_lock_and_no_worker(stuck, finish, tmp_path):
    driver, _ = stuck
    with pytest.raises(sweep.SweepError, match="writ"):
        sweep.run(study(), tmp_path / "s")
    while count(sweep.open_cube(tmp_path / "s")) == 48:
        time.sleep(0.2)
    driver.kill()
    driver.communicate(timeout=60)  # This ends only when the worker has let go of the same pipe.
    finish()


def test_a_full_disk_is_one_line_and_harms_nothing(finish, tmp_path):
    driver = python("-c", DRIVER, tmp_path / "s", "full")
    _, said = driver.communicate(timeout=120)
    assert driver.returncode == 1
    assert "File too large" in said
    assert said.count("\n") == 1
    finish()


@pytest.mark.parametrize("keep", [0.5, None])
def test_a_damaged_chunk_is_computed_again(keep, finish, tmp_path):
    finish()
    chunks = [path for path in (tmp_path / "s" / "loss").rglob("*") if path.is_file()]
    [chunk] = [path for path in chunks if path.name != "zarr.json"]
    if keep:
        chunk.write_bytes(chunk.read_bytes()[: int(keep * chunk.stat().st_size)])
    else:
        chunk.unlink()
    finish()


def test_a_worker_that_cannot_start_ends_the_study(monkeypatch):
    monkeypatch.setenv("DASK_DISTRIBUTED__WORKER__PRELOAD", "['no_such_module']")
    with pytest.raises(sweep.SweepError, match="could not start"):
        sweep.run(study(), workers=1, progress=False)
